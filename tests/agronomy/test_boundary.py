import contextlib
import json
import zipfile

import numpy as np
import pytest

from tobaccostream.agronomy import boundary
from tobaccostream.errors import InputError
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
    return boundary.read(tmp_path / "plots")


@pytest.mark.parametrize(
    "data",
    [FEATURES, FEATURES.encode("utf-8-sig"), FEATURES.encode("utf-16"), KML, KML.encode("utf-8-sig"),
     KML.replace(",", ", "), "\n" + KML, PATH],
)  # fmt: skip
def test_forms_of_one_plot(tmp_path, data):
    (plot,) = read(tmp_path, data)
    assert plot.name == "东田" and plot.shape.area == pytest.approx(1e-6)


def test_kmz_and_a_kmz_that_unpacks_too_large(tmp_path):
    for name, text in (("good.kmz", KML), ("bomb.kmz", " " * (limits.BOUNDARY_BYTES + 1))):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("wpmz/template.kml", text)
    assert boundary.read(tmp_path / "good.kmz")[0].name == "东田"
    with pytest.raises(InputError, match="over the limit"):
        boundary.read(tmp_path / "bomb.kmz")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "cannot be read"),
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
