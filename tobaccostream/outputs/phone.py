"""The gaps for a phone's map, as KML and GPX. GPS leads to the row; the place is found by counting along it."""

import html
import re

import numpy as np
import shapely

from tobaccostream.outputs import layers, wording
from tobaccostream.records import Survey

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
HEADER = '<?xml version="1.0" encoding="UTF-8"?>\n'
STYLES = {"Plots": ("ffffffff", "00000000"), "Rows": ("ffc85a00", "00000000"), "Bare areas": ("ff3c14dc", "553c14dc")}


def files(survey: Survey) -> dict[str, bytes]:
    gaps = survey.gaps[np.isfinite(survey.gaps.degrees).all(1)]
    named = [
        (f"Gap {number}: {where}", plot, lat, lon)
        for number, where, plot, (lat, lon) in zip(gaps.id, wording.whereabouts(gaps), gaps.plot, gaps.degrees.tolist())
    ]
    return {"gaps.kml": _kml(survey, named).encode(), "gaps.gpx": _gpx(named).encode()}


def _text(words: str) -> str:
    return html.escape(NOT_IN_XML.sub("?", words))


def _gpx(gaps: list[tuple[str, str, float, float]]) -> str:
    points = "".join(
        f'<wpt lat="{lat:.8f}" lon="{lon:.8f}"><name>{name}</name><type>{_text(plot)}</type></wpt>\n'
        for name, plot, lat, lon in gaps
    )
    return f'{HEADER}<gpx version="1.1" creator="tobaccostream" xmlns="http://www.topografix.com/GPX/1/1">\n{points}</gpx>\n'


def _kml(survey: Survey, gaps: list[tuple[str, str, float, float]]) -> str:
    """A viewer shows a description as HTML, so users' text goes only in names."""
    folders = {
        "Gaps": "".join(
            f"<Placemark><name>{name}</name><Point><coordinates>{lon:.8f},{lat:.8f}</coordinates></Point></Placemark>\n"
            for name, _, lat, lon in gaps
        )
    }
    titles = (lambda facts: facts["name"], lambda facts: f"Row {facts['row']}", wording.bare_area)
    for number, (folder, listed, title) in enumerate(
        zip(STYLES, (survey.plots, survey.rows, survey.bare_areas), titles)
    ):
        folders[folder] = "".join(
            f"<Placemark><name>{_text(title(shape.facts))}</name><styleUrl>#s{number}</styleUrl>"
            f"{_geometry(outline)}</Placemark>\n"
            for shape, outline in zip(listed, layers.in_degrees(survey.field_map, listed))
            if outline
        )
    styles = "".join(
        f'<Style id="s{number}"><LineStyle><color>{line}</color></LineStyle>'
        f"<PolyStyle><color>{fill}</color></PolyStyle></Style>\n"
        for number, (line, fill) in enumerate(STYLES.values())
    )
    body = "".join(f"<Folder><name>{name}</name>\n{marks}</Folder>\n" for name, marks in folders.items() if marks)
    return f'{HEADER}<kml xmlns="http://www.opengis.net/kml/2.2"><Document>\n{styles}{body}</Document></kml>\n'


def _geometry(shape: shapely.Geometry) -> str:
    def coordinates(line: shapely.Geometry) -> str:
        pairs = " ".join(f"{lon:.8f},{lat:.8f}" for lon, lat in shapely.get_coordinates(line).tolist())
        return f"<coordinates>{pairs}</coordinates>"

    def ring(kind: str, line: shapely.Geometry) -> str:
        return f"<{kind}BoundaryIs><LinearRing>{coordinates(line)}</LinearRing></{kind}BoundaryIs>"

    if isinstance(shape, shapely.LineString):
        return f"<LineString>{coordinates(shape)}</LineString>"
    polygons = (
        f"<Polygon>{ring('outer', part.exterior)}{''.join(ring('inner', hole) for hole in part.interiors)}</Polygon>"
        for part in shapely.get_parts(shape)
    )
    return f"<MultiGeometry>{''.join(polygons)}</MultiGeometry>"
