"""How far a plot's own figures can be trusted: what was not flown, and where its line is in doubt."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from tobaccostream.agronomy import bare, census, misplaced, outline_fit, plots, regions
from tobaccostream.agronomy.census import Census
from tobaccostream.agronomy.layout import NOWHERE, Layout
from tobaccostream.agronomy.misplaced import PLOT_FIGURES
from tobaccostream.agronomy.plots import Laid
from tobaccostream.records import Mark

MISSED_ALLOWED = 0.02  # share of a plot
COUNT_ERROR_ALLOWED = 0.03  # the standard error that a doubtful line gives a count, as a share of it
STAND_ERROR_ALLOWED = 0.04  # and that it gives a stand
WIDEST_ROWS_M = 1.8  # tobacco is set out at 0.8 to 1.4
WIDER_THAN_OWED = 1.6  # times the contract's row spacing
UNPLACED_ALLOWED = 0.005  # share of the count


@dataclass(frozen=True)
class Checked:
    facts: dict[str, Any]
    marks: list[Mark]
    unseen: float  # the area that was meant to be planted and not flown
    in_doubt: np.ndarray  # indices of the plants that may be on the other side of the line


def of_plots(layout: Layout, taken: Census) -> list[Checked]:
    claimed = regions.union(plot.outline for plot in layout.plots if not plot.is_farm)
    return [_of_plot(layout, taken, number, claimed) for number in range(len(layout.plots))]


def _of_plot(layout: Layout, taken: Census, number: int, claimed: shapely.Geometry) -> Checked:
    plot, is_plant = layout.plots[number], taken.state == census.PLANTED
    spots, marks = taken.spots[is_plant], []
    count, plantable = int((spots.part == number).sum()), bare.plantable_ground(plot, plot.fit.reading)
    unseen = plantable.difference(layout.seen).area
    missed = 1 - plot.outline.intersection(layout.seen).area / plot.outline.area
    if unseen > MISSED_ALLOWED * plantable.area:
        what, remedy = ("raster", "Export") if layout.field_map.orthomosaic else ("flight", "Fly")
        marks.append(Mark(f"The {what} missed {missed:.0%} of the plot {plot.name}. {remedy} all of it.", PLOT_FIGURES))

    in_doubt, error = plots.doubt(plot, taken.places.xy[is_plant], spots.part == number, spots.block, layout.reach)
    if error > COUNT_ERROR_ALLOWED * max(count, 100):
        reason = (
            f"Another crop adjoins {plot.name}, and GPS cannot say on which side of the line {len(in_doubt):,} plants"
        )
        marks.append(Mark(f"{reason} stand. They are ringed on the map: check the line on the ground."))

    lost = [each.area.shape for each in taken.bare if each.area.part == number and each.kind == census.LOSS]
    if lost and plantable.area:
        standing = 1 - sum(each.area for each in lost) / plantable.area
        area_error = outline_fit.area_error(plantable, regions.union(lost), plot.fit)
        if standing * area_error > STAND_ERROR_ALLOWED * plantable.area:
            reason = (
                f"The loss in {plot.name} reaches its edge, and too little crop is left to show just where that is."
            )
            marks.append(Mark(f"{reason} Measure the bare area on the ground.", ("stand",)))
    if (
        not plot.is_farm
        and not plot.is_exact
        and (mark := misplaced.beside_its_crop(plot, layout.crop.planted, claimed))
    ):
        marks.append(mark)

    areas = [each.area.shape for each in taken.bare if each.area.part == number]
    headland = regions.less(regions.overlap(plot.own, layout.seen), regions.union([layout.crop.planted, *areas]))
    facts = {
        "area_ha": round(plot.outline.area / 1e4, 4),
        "headland_ha": None if plot.is_farm else round(headland.area / 1e4, 4),
        "missed_share": round(max(missed, 0), 3),
        "moved_m": round(float(np.hypot(*plot.fit.shift)), 1),
        "moved_east_north_m": (plot.fit.shift * (1, -1) + 0.0).round(2).tolist(),
        "plants_in_doubt": len(in_doubt),
        "holds_other_plots": plot.is_farm,
    }
    return Checked(facts, marks + _edge_marks(plot, taken, number), 0 if plot.is_farm else unseen, in_doubt)


def _edge_marks(plot: Laid, taken: Census, number: int) -> list[Mark]:
    """A narrow loss along one side looks just like a headland on two sides and an error of GPS."""
    count, missing = np.bincount(taken.state[taken.spots.part == number], minlength=2)[:2]
    areas = [each for each in taken.bare if each.area.part == number and each.kind in (census.LOSS, census.IN_DOUBT)]
    places = count + missing + sum(each.places or 0 for each in areas)
    either = sum((each.places or 0) * each.area.headland_share for each in areas if not each.is_reviewed)
    lowest, highest = count / max(places, 1), count / max(places - either, 1)
    if highest - lowest <= bare.STAND_ALLOWED:
        return []
    reason = (
        f"Bare ground along the edge of {plot.name} may be headland or a loss, and GPS cannot say which. The stand is"
        f" {highest:.0%} if it is headland, and {lowest:.0%} if it was planted."
    )
    return [Mark(f"{reason} Mark it as a track or a loss on the dashboard's map.", ("stand",))]


def of_the_spacing(plot: Laid, apart_m: float | None, contract_m: tuple[float, float] | None) -> list[Mark]:
    """Where few rows are left, the distance between them passes for the spacing, and the dead ones are not missed."""
    widest = WIDER_THAN_OWED * contract_m[0] if contract_m else WIDEST_ROWS_M
    if not apart_m or apart_m <= widest:
        return []
    reason = f"The rows of {plot.name} are {apart_m:.1f} m apart, so whole rows between them may be lost."
    return [Mark(f"{reason} Give the row and plant spacings, and go by the contract's stand.", ("stand",))]


def of_the_unplaced(taken: Census) -> tuple[list[Mark], list[str]]:
    """Return a mark or a note on the plants that could be in any plot or in none."""
    part = taken.spots.part[taken.state == census.PLANTED]
    unplaced = int((part == NOWHERE).sum())
    said = (
        f"{unplaced:,} plants have no position, so they are in no plot's count. They are in outside.csv, without a"
        " latitude. Record the telemetry for the whole flight."
    )
    if unplaced > UNPLACED_ALLOWED * (part >= 0).sum():
        return [Mark(said, PLOT_FIGURES)], []
    return [], [said] if unplaced else []
