"""An audit's `cells.csv`, written and read back as a spreadsheet saves it, and each cell's picture."""

import codecs
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.agronomy.audit.cells import Cells
from tobaccostream.agronomy.audit.drawing import Drawn
from tobaccostream.agronomy.audit.framing import Framed
from tobaccostream.errors import InputError
from tobaccostream.mapping import earth
from tobaccostream.outputs import tables, wording
from tobaccostream.records import FieldMap
from tobaccostream.records.listed import numbers
from tobaccostream.support import spreadsheets
from tobaccostream.support.storage import replacing

FOLDER, NAME = "audit", "cells.csv"
COLUMNS = (
    *("cell", "source", "frame", "outline_px", "lat", "lon", "counted", "checked", "picture", "plot", "where"),
    "centres",
)
TOTALS = ("total", "totals", "sum")
WHOLE_NUMBER = re.compile(r"([0-9]{1,4})([.,]0*)?")
NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
BETWEEN_NUMBERS = re.compile(r"[\s,;/|()\[\]]*")
PICTURE_PX = 360
SLACK_PX = 20  # by which a centre may be outside its outline
CONTEXT = 1.7  # a picture's side, in lengths of its cell
OUTSIDE = 0.55  # brightness of the ground round the cell
LINE = (0, 230, 255)


def row(number: int, drawn: Drawn, framed: Framed, cells: Cells, field_map: FieldMap) -> dict[str, Any]:
    source, outline = field_map.shots[framed.look].source, framed.outline
    if field_map.orthomosaic:
        source, outline = _in_raster(field_map.orthomosaic.windows[framed.look].files, outline)
    degrees = np.full(2, np.nan)
    if field_map.views.placed[framed.look]:
        degrees = earth.to_degrees(field_map, framed.xy[None])[0]
    places = cells.places[framed.sites[framed.sites < len(cells.places)]]
    places = places[places.row > 0]
    return {
        "cell": number,
        "source": source,
        "frame": field_map.shots[framed.look].index,
        "outline_px": shapely.to_wkt(outline, rounding_precision=1),
        **dict(zip(("lat", "lon"), numbers(degrees, 8))),
        "counted": drawn.counted,
        "picture": f"cell-{number:04}.jpg",
        "plot": drawn.plot,
        "where": "; ".join(wording.whereabouts(places[np.argsort(places.place)])),
    }


def _in_raster(files: Sequence[tuple[str, list[int], Any]], outline: shapely.Geometry) -> tuple[str, shapely.Geometry]:
    """Return the file that holds most of a window's outline, and the outline in its pixels."""
    moved = [shapely.transform(outline, lambda xy, to=to: geometry.project(np.array(to), xy)) for *_, to in files]
    held = [each.intersection(shapely.box(0, 0, *size)).area for each, (_, size, _) in zip(moved, files)]
    best = held.index(max(held))
    return files[best][0], moved[best]


def read(path: Path) -> dict[int, dict[str, Any]]:
    """Return the rows by their cell, in whatever order and dialect they were saved. `checked` is a number or None."""
    rows: dict[int, dict[str, Any]] = {}
    for given in _records(path):
        if not given.get("cell") or given["cell"].casefold().rstrip(":") in TOTALS:
            continue  # a blank line, or a total
        cell = _whole(given["cell"], f"{path} has the cell")
        for column in ("counted", "checked"):
            said = given.get(column)
            given[column] = _whole(said, f"In {path}, `{column}` of cell {cell} is") if said else None
        if listed := len(centres(given.get("centres"), f"In {path}, `centres` of cell {cell}")):
            if given["checked"] not in (None, listed):
                raise InputError(
                    f"In {path}, cell {cell} has {given['checked']} under `checked`, but {listed} centres."
                    " Give the centre of every plant in it, or empty its `centres`."
                )
            given["checked"] = listed
        if cell in rows:
            raise InputError(f"{path} lists cell {cell} twice.")
        rows[cell] = given
    return rows


def _records(path: Path) -> Iterator[dict[str, Any]]:
    """Yield each line below the header, as text by its column."""
    data = path.read_bytes()
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")
    header, records, delimiter = spreadsheets.table(path, text, {"cell", "checked"})
    header = [name.strip().casefold() if name.strip().casefold() in COLUMNS else name for name in header]
    if twice := [name for name in ("cell", "checked", "centres") if header.count(name) > 1]:
        raise InputError(f"{path} has two columns named `{twice[0]}`. Give one of them another name.")
    for record in records:
        if any(map(str.strip, record[len(header) :])):
            # In a text editor, nobody puts quotes round the commas or semicolons between centres.
            if header[-1] != "centres":
                raise InputError(f"In {path}, the line that starts {record[0][:30]!r} has more values than columns.")
            record[len(header) - 1 :] = [delimiter.join(record[len(header) - 1 :])]
        yield dict(zip(header, map(str.strip, record)))


def as_csv(rows: list[dict[str, Any]]) -> bytes:
    """Return the sheet, with any columns that the user has added."""
    return tables.records_as_csv(rows, _header(rows))


def _header(rows: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys([*COLUMNS, *(key for row in rows for key in row if key)]))


def answer(path: Path, answers: Mapping[int, np.ndarray | int]) -> None:
    """Put in the sheet, for some cells, their plants' centres in their pictures, or only how many there are."""
    rows = read(path)
    for cell, said in answers.items():
        rows.setdefault(cell, {"cell": cell})  # its line may have been deleted
        if isinstance(said, int):
            rows[cell] |= {"checked": said, "centres": ""}
        else:
            rows[cell] |= {"checked": len(said), "centres": as_centres(said)}
    header = _header(list(rows.values()))
    with replacing(path) as partial:  # the other columns go back as they were read: -8.1 is a latitude, not a formula
        partial.write_bytes(tables.as_csv(header, ([row.get(key) for key in header] for row in rows.values())))


def _whole(text: str, what: str) -> int:
    if not (number := WHOLE_NUMBER.fullmatch(text)):
        raise InputError(f"{what} {text[:30]!r}, which is not a whole number from 0 to 9999.")
    return int(number[1])


def centres(text: str | None, what: str = "A list of centres") -> np.ndarray:
    """Read "x y; x y": the plants' centres, in the pixels of the cell's picture."""
    values = np.array(NUMBER.findall(text or ""), float)
    if len(values) % 2 or (values > PICTURE_PX).any() or not BETWEEN_NUMBERS.fullmatch(NUMBER.sub("", text or "")):
        raise InputError(
            f"{what} is {str(text)[:30]!r}. Give each plant's x and y in the cell's picture, from 0 to {PICTURE_PX},"
            " as in 150 120; 190 230."
        )
    return values.reshape(-1, 2)


def as_centres(points: np.ndarray) -> str:
    """Each ends in a semicolon: where a space parts thousands, a spreadsheet would take "150 120" for one number."""
    return " ".join(f"{x:.0f} {y:.0f};" for x, y in points.clip(0, PICTURE_PX))


def to_picture(outline: shapely.Geometry) -> np.ndarray:
    """Return the transform from a look's pixels to those of the cell's picture."""
    bounds = np.reshape(outline.bounds, (2, 2))
    zoom = PICTURE_PX / (CONTEXT * np.ptp(bounds, axis=0).max())
    return geometry.similarity(zoom, 0, PICTURE_PX / 2 - zoom * bounds.mean(0))


def picture(image: np.ndarray, outline: shapely.Geometry, number: int) -> np.ndarray:
    """Return the cell, outlined on dimmed ground. What was counted is not drawn, so as not to lead the checker."""
    view = to_picture(outline)
    by_centres = geometry.similarity(shift=(-0.5, -0.5)) @ view @ geometry.similarity(shift=(0.5, 0.5))
    shown = cv2.warpAffine(image, by_centres[:2], (PICTURE_PX,) * 2, flags=cv2.INTER_CUBIC)
    rings = [
        geometry.project(view, shapely.get_coordinates(part.exterior)).astype(np.int32)
        for part in shapely.get_parts(outline)
        if part.area
    ]
    inside = cv2.fillPoly(np.zeros(shown.shape[:2], np.uint8), rings, 1)
    shown = cv2.copyTo(shown, inside, cv2.convertScaleAbs(shown, alpha=OUTSIDE))
    cv2.polylines(shown, rings, True, LINE, 1, cv2.LINE_AA)
    return cv2.putText(shown, str(number), (8, 28), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (255, 255, 255), 2, cv2.LINE_AA)
