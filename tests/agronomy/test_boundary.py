import contextlib
import json
import sqlite3
import zipfile
from pathlib import Path

import numpy as np
import pytest
import shapely
from pyogrio import raw
from pyproj import Transformer

from tobaccostream.agronomy import boundary
from tobaccostream.errors import InputError
from tobaccostream.outputs import tables
from tobaccostream.support import limits

RING = [[102.9, 25.3], [102.901, 25.3], [102.901, 25.301], [102.9, 25.301], [102.9, 25.3]]
POLYGON = {"type": "Polygon", "coordinates": [RING]}
FEATURES = json.dumps(
    {
        "type": "FeatureCollection",
        "features": [{"type": "Feature", "properties": {"Name": "东田"}, "geometry": POLYGON}],
    }
)
POINTS = "\n\t".join(f"{lon},{lat},0" for lon, lat in RING)
KML = f"""<?xml version="1.0" encoding="UTF-8"?><kml xmlns="http://www.opengis.net/kml/2.2"><Document><Folder>
<Placemark><name>gate</name><Point><coordinates>102.9,25.3</coordinates></Point></Placemark>
<Placemark><name>东田</name><Polygon><outerBoundaryIs><LinearRing><coordinates>{POINTS}</coordinates></LinearRing>
</outerBoundaryIs></Polygon></Placemark></Folder></Document></kml>"""
PATH = (
    f"<kml><Placemark><name>东田</name><LineString><coordinates>{POINTS}</coordinates></LineString></Placemark></kml>"
)


def read(tmp_path, data):
    (tmp_path / "plots").write_bytes(data if isinstance(data, bytes) else data.encode())
    return boundary.read(tmp_path / "plots").plots


@pytest.mark.parametrize(
    "data",
    [FEATURES, FEATURES.encode("utf-8-sig"), FEATURES.encode("utf-16"), KML, KML.encode("utf-8-sig"),
     KML.replace(",", ", "), "\n" + KML, PATH, KML.replace("UTF-8", "GBK").encode("gbk"),
     KML.replace("UTF-8", "gb2312").encode("gbk"), KML.replace("UTF-8", "UTF-16").encode("utf-16")],
    ids=range(11),
)  # fmt: skip
def test_forms_of_one_plot(tmp_path, data):
    (plot,) = read(tmp_path, data)
    assert plot.name == "东田" and plot.shape.area == pytest.approx(1e-6)


def test_kmz_and_a_kmz_that_unpacks_too_large(tmp_path):
    for name, text in (("good.kmz", KML), ("bomb.kmz", " " * (limits.BOUNDARY_BYTES + 1))):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("wpmz/template.kml", text)
    assert boundary.read(tmp_path / "good.kmz").plots[0].name == "东田"
    with pytest.raises(InputError, match="over the limit"):
        boundary.read(tmp_path / "bomb.kmz")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "is empty"),
        ('{"type": "Point", "coordinates": [1, 2]}', "holds no polygon"),
        (json.dumps({"type": "Polygon", "coordinates": [[each[::-1] for each in RING]]}), "in that order"),
        (json.dumps({"type": "Polygon", "coordinates": [[RING[0], RING[1], RING[1], RING[0]]]}), "no area"),
        ("[" * 100_000, "cannot be read"),
    ],
    ids=["empty", "a point", "swapped", "a line", "deep"],
)
def test_what_is_no_boundary_says_why(tmp_path, data, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, data)


@pytest.mark.parametrize("clean", [FEATURES, KML], ids=["geojson", "kml"])
def test_mangled_files_give_valid_plots_or_a_message(tmp_path, clean):
    for seed in range(300):
        rng, text = np.random.default_rng(seed), list(clean)
        for place in rng.integers(len(text), size=rng.integers(1, 4)):
            text[place] = rng.choice(["", "9", "-", "e999", ",", "]", "<", " ", "null", "nan"])
        with contextlib.suppress(InputError):
            assert all(plot.shape.is_valid and plot.shape.area for plot in read(tmp_path, "".join(text)))


def saved(path, crs="EPSG:32648", **options):
    """Write two growers' plots as a GIS does."""
    rings = [np.array(RING), np.add(RING, (0.002, 0))]
    carry = Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform
    shapes = shapely.to_wkb([shapely.Polygon(np.transpose(carry(*ring.T))) for ring in rings])
    columns = [np.array(["东田", "=1+1"], object), np.array(["007", None], object), np.array([5200, 0])]
    blanks = [None, None, np.array([False, True])]
    raw.write(path, shapes, columns, ["grower", "deal", "owed"], blanks, geometry_type="Polygon", crs=crs, **options)
    return Path(path)


def assert_both_growers(path):
    first, second = boundary.read(path).plots
    assert shapely.hausdorff_distance(first.shape, shapely.Polygon(RING)) < 1e-7
    assert first.name == "东田" and json.dumps([*first.attributes.values()][1:]) == '["007", 5200]'
    assert second.attributes == {"grower": "=1+1", "deal": None, "owed": None}


@pytest.mark.parametrize("name", ["plots.gpkg", "plots.shp", "plots.geojson"])
@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:32648", "EPSG:4543", "EPSG:3857"])
def test_any_stated_coordinate_system_gives_the_same_plots(name, crs):
    assert_both_growers(saved(name, crs))


@pytest.mark.parametrize("encoding", ["UTF-8", "GBK"])
@pytest.mark.parametrize("stated", [True, False])
def test_a_shapefile_zipped_on_a_mac_in_either_encoding(encoding, stated):
    saved("plots.shp", encoding=encoding)
    with zipfile.ZipFile("sent.zip", "w") as archive:
        for part in Path().glob("plots.*"):
            if stated or part.suffix != ".cpg":
                archive.write(part, f"地块/{part.name.upper()}")
                archive.writestr(f"__MACOSX/地块/._{part.name}", "resource fork")
    assert_both_growers(Path("sent.zip"))


def test_a_shapefile_without_its_other_parts_says_which():
    path = saved("plots.shp")
    for lost, cause in ((".prj", r"in its \.prj"), (".shx", r"needs its \.shp and \.shx")):
        path.with_suffix(lost).unlink()
        with pytest.raises(InputError, match=cause):
            boundary.read(path)


def test_what_cannot_be_used_is_named_and_namesakes_are_kept_apart():
    plot = KML[KML.index("<Placemark><name>东田") : KML.index("</Folder>")]
    extra = '<ExtendedData><Data name="grower"><value>Li</value></Data></ExtendedData><Polygon>'
    path = "<Placemark><name>west</name><LineString><coordinates>1,1 1,2 2,2 2,1</coordinates></LineString></Placemark>"
    Path("a.kml").write_bytes(KML.replace("</Folder>", f"{plot.replace('<Polygon>', extra)}{path}</Folder>").encode())
    read = boundary.read(Path("a.kml"))
    assert [plot.name for plot in read.plots] == ["东田", "东田 (2)"]
    assert read.plots[1].attributes == {"name": "东田", "grower": "Li"}
    assert "'west' is an open path" in read.notes[0] and "'gate' is only a point" in read.notes[0]


@pytest.mark.parametrize("name", ["a.vrt", "a.kml", "a.shp", "a.gpkg", "a.geojson"])
def test_a_file_that_points_at_another_is_not_followed(name):
    source = f"<SrcDataSource>{saved('plots.gpkg').resolve()}</SrcDataSource>"
    Path(name).write_text(f'<OGRVRTDataSource><OGRVRTLayer name="plots">{source}</OGRVRTLayer></OGRVRTDataSource>')
    with pytest.raises(InputError):
        boundary.read(Path(name))


def test_a_linked_coordinate_system_and_a_virtual_table_are_refused(tmp_path):
    with pytest.raises(InputError, match="no EPSG code"):
        read(tmp_path, json.dumps(POLYGON | {"crs": {"type": "link", "properties": {"href": "other.prj"}}}))
    with contextlib.closing(sqlite3.connect(saved("plots.gpkg"))) as database:
        database.execute("CREATE VIRTUAL TABLE other USING fts5(words)")
    with pytest.raises(InputError, match="virtual table"):
        boundary.read(Path("plots.gpkg"))


def test_attributes_named_like_figures_are_all_kept():
    plot = {"name": "Li", "attributes": {"count": 5, "count_given": 6}, "count": 7}
    (row,) = tables.plot_rows({"plots": [plot], "flown_at": None})
    assert (row["count_given_given"], row["count_given"], row["count"]) == (5, 6, 7)
