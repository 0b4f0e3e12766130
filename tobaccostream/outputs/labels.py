"""Where the words go on a map: plots' names, rows' numbers and bare areas' numbers. None touches another."""

import unicodedata
from dataclasses import dataclass, replace

import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.records import Survey
from tobaccostream.records.survey import Shape

CLEAR = 0.027  # share of the map's long side that a row's number of two digits needs
EVERY = (1, 2, 5, 10, 20, 50, 100, 200, 500)
TYPE = {"plot": 1 / 40, "bare": 1 / 40, "row": 0.75 / 40}  # of the long side: the largest that a page or picture sets
LETTER, LINE, SPACE = (
    0.72,
    1.25,
    0.5,
)  # in sizes of type: a bold letter's width, a line's height, and room beside a word
DIGIT = 0.64  # likewise, in a row's number
LONGEST_NAME = 40
SHIFTS = (0, 1, -1, 2, -2, 3, -3)  # lines by which a name may be moved to be clear of the others


@dataclass(frozen=True)
class Label:
    kind: str  # "plot", "row" or "bare"
    text: str
    xy: np.ndarray  # its middle, in the map's pixels

    def box(self, long_side: int) -> shapely.Geometry:
        """Return the room that it takes. A Chinese character is as wide as it is high."""
        shown, size = self.text[:LONGEST_NAME], TYPE[self.kind] * long_side
        letters = sum(1 if unicodedata.east_asian_width(each) in "WF" else LETTER for each in shown)
        half = np.array([DIGIT * len(shown) if self.kind == "row" else letters + SPACE, LINE]) * size / 2
        return shapely.box(*(self.xy - half), *(self.xy + half))


def of(survey: Survey, view: np.ndarray, size: tuple[int, int]) -> list[Label]:
    """A row's number gives way to a name, as the rows beside it say what it would."""
    placed = names(survey, view, size)
    taken = [each.box(max(size)) for each in placed]
    for number in _row_numbers(survey, view, CLEAR * max(size)):
        if not shapely.intersects(taken, box := number.box(max(size))).any():
            placed.append(number)
            taken.append(box)
    return placed


def is_numbered(survey: Survey, row: Shape) -> bool:
    """Without a boundary, a row that runs through two blocks is counted from the first."""
    return bool(survey.plots) or row.facts["first_place"] == 1


def names(survey: Survey, view: np.ndarray, size: tuple[int, int]) -> list[Label]:
    """Return those of the plots or blocks and of the bare areas, as far as there is room for them."""
    placed: list[Label] = []
    taken: list[shapely.Geometry] = []
    for label in _at_their_middles(survey, view, size):
        line = np.array([0, 1.01 * LINE * TYPE[label.kind] * max(size)])
        for shifted in (replace(label, xy=label.xy + shift * line) for shift in SHIFTS):
            if not shapely.intersects(taken, box := shifted.box(max(size))).any():
                placed.append(shifted)
                taken.append(box)
                break
    return placed


def _at_their_middles(survey: Survey, view: np.ndarray, size: tuple[int, int]) -> list[Label]:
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
    return labels + [Label("bare", f"B{area.facts['id']}", middle(area.geometry)) for area in survey.bare_areas]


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
    wanted &= [is_numbered(survey, each) for each in survey.rows]
    return [Label("row", str(number), at) for number, at in zip(numbers[wanted], xy[wanted])]
