"""Where the words go on a map: plots' names, rows' numbers and bare areas' numbers."""

from dataclasses import dataclass

import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.records import Survey

CLEAR = 0.027  # share of the map's long side that a row's number of two digits needs
EVERY = (1, 2, 5, 10, 20, 50, 100, 200, 500)


@dataclass(frozen=True)
class Label:
    kind: str  # "plot", "row" or "bare"
    text: str
    xy: np.ndarray  # its middle, in the map's pixels


def of(survey: Survey, view: np.ndarray, size: tuple[int, int]) -> list[Label]:
    clear, labels = CLEAR * max(size), []
    frame = shapely.box(2 * clear, clear, size[0] - 2 * clear, size[1] - clear)

    def middle(shape: shapely.Geometry) -> np.ndarray:
        shown = shapely.transform(shape, lambda xy: geometry.project(view, xy))
        return shapely.get_coordinates((shown.intersection(frame) or shown).representative_point())[0]

    for plot in survey.plots:
        if not plot.facts["holds_other_plots"]:
            labels.append(Label("plot", plot.facts["name"], middle(plot.geometry)))
    if len(survey.summary["blocks"]) > 1:
        for name in dict.fromkeys(survey.plants.plot):
            xy = survey.plants.xy[survey.plants.plot == name]
            nearest = np.linalg.norm(xy - xy.mean(0), axis=1).argmin()
            labels.append(Label("plot", name, geometry.project(view, xy[nearest])))
    for area in survey.bare_areas:
        xy = middle(area.geometry)
        is_covered = any((abs(xy - each.xy) < (3 * clear, clear)).all() for each in labels)
        labels.append(Label("bare", f"B{area.facts['id']}", xy + np.array([0, 1.2 * clear * is_covered])))
    return labels + _row_numbers(survey, view, clear)


def _row_numbers(survey: Survey, view: np.ndarray, clear: float) -> list[Label]:
    """Number every row that there is room for, or every second or fifth, just off the end that places count from."""
    if not survey.rows:
        return []
    lines = [each.geometry for each in survey.rows]
    start, second = (geometry.project(view, shapely.get_coordinates(shapely.get_point(lines, n))) for n in (0, 1))
    outward = (start - second) / np.linalg.norm(start - second, axis=1, keepdims=True).clip(1e-9)
    xy, numbers = start + 0.7 * clear * outward, np.array([each.facts["row"] for each in survey.rows])
    first = np.unique(numbers, return_index=True)[1]
    apart = np.median(np.linalg.norm(np.diff(xy[first], axis=0), axis=1)) if len(first) > 1 else clear
    room = clear * max(len(str(numbers.max())), 2) / 2
    every = next((each for each in EVERY if each * apart >= room), EVERY[-1])
    wanted = (numbers % every == 0) | (numbers == numbers.min())
    if not survey.plots:  # a row that runs through two blocks is counted from the first
        wanted &= np.array([each.facts["first_place"] for each in survey.rows]) == 1
    placed: list[int] = []
    for index in np.flatnonzero(wanted).tolist():
        if not placed or abs(xy[placed] - xy[index]).max(1).min() > 0.8 * room:
            placed.append(index)
    return [Label("row", str(numbers[index]), xy[index]) for index in placed]
