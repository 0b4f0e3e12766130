"""Say more of the field after its count: the boundary, a ground count or the scale. Corrections and checks are kept."""

from collections.abc import Collection
from dataclasses import astuple, replace
from itertools import count, product
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.agronomy import boundary, plots
from tobaccostream.agronomy.assessment import assess, is_audited_ground
from tobaccostream.errors import InputError
from tobaccostream.options import NO_ROW_SPACING, Options
from tobaccostream.pipeline import stored
from tobaccostream.records import FieldMap, Run, Stated, Survey

NOT_ON_EARTH = "A boundary file needs a flight with GPS, and this one has no place on the earth. Draw the plot instead."
NO_SCALE = "A plot needs a scale. Give the row spacing or the height first."
NARROWEST_M = 0.5  # of a drawn plot: less than any row's ground
UNNAMED = "Drawn plot {}"  # unlike any that a file's plots are given, as a batch knows its plots by name
SAME_GROUND = 0.5  # share of the smaller, from which two outlines of one name are of one plot
SLIVER = 0.05  # share of the smaller that neighbours may have in common, as no hand draws one line twice
NO_EVIDENCE = "This result was counted before looks and links were kept, so its scale cannot change. Count it again."


def with_ground_count(survey: Survey, expected: int | None) -> Run:
    Options(expected=expected)  # refuses what a count would
    return replace(survey.run, expected=expected)


def with_drawn_plot(survey: Survey, name: str, xy: np.ndarray) -> Run:
    """Return the run with a plot whose corners are places on the map. It needs no GPS."""
    if not survey.field_map.scale_from:
        raise InputError(NO_SCALE)
    if len(xy) < 3 or not np.isfinite(xy).all():
        raise InputError("A plot needs three corners or more.")
    if not (outline := shapely.Polygon(xy)).is_valid:
        raise InputError("The outline crosses itself. Click its corners in order, round the plot.")
    if outline.buffer(-NARROWEST_M / 2).is_empty:
        raise InputError(f"That plot is under {NARROWEST_M} m wide. Zoom out, and draw it round its plants.")
    run, taken = _for_other_plots(survey), dict(survey.run.plots)
    name = name.strip() or next(each for n in count(1) if (each := UNNAMED.format(n)) not in taken)
    if name in taken:
        raise InputError(f"There is already a plot named {name}. Give another name, or remove that plot first.")
    return replace(run, plots=[*run.plots, (name, outline.wkt)], drawn=run.drawn | {name: np.eye(3).tolist()})


def with_plots(survey: Survey, given: boundary.Boundary) -> Run:
    """Return the run with these plots too. One takes the place of its namesake, unless that is counted elsewhere."""
    if not survey.field_map.origin:
        raise InputError(NOT_ON_EARTH)
    run, given = _for_other_plots(survey), replace(given, plots=_named_apart(survey, given.plots))
    return replace(
        run,
        plots=list((dict(run.plots) | {plot.name: plot.shape.wkt for plot in given.plots}).items()),
        plot_attributes=run.plot_attributes | {plot.name: plot.attributes for plot in given.plots},
        boundary_notes=given.notes,
        drawn=_without(run.drawn, *(plot.name for plot in given.plots)),
    )


def _named_apart(survey: Survey, given: list[boundary.Plot]) -> list[boundary.Plot]:
    """Files of different fields often agree in their names, such as Plot 1 or Untitled Polygon."""
    counted = {plot.facts["name"]: plot.geometry for plot in survey.plots}
    shapes = plots.on_map(survey.field_map, [(plot.name, plot.shape.wkt) for plot in given])
    taken, named = {plot.name for plot in given}, []
    for plot in given:
        shape, name, number = shapes.get(plot.name), plot.name, 1
        while (name in counted and _overlap(shape, counted[name]) < SAME_GROUND) or (number > 1 and name in taken):
            number += 1
            name = f"{plot.name} ({number})"
        taken.add(name)
        named.append(replace(plot, name=name))
    return named


def _overlap(one: shapely.Geometry | None, other: shapely.Geometry) -> float:
    """Return the share of the smaller that the two have in common."""
    return float(one.intersection(other).area / min(one.area, other.area)) if one else 0


def require_apart(before: Survey, after: Survey, added: Collection[str]) -> None:
    """Refuse a plot that takes another's plants, or whose own are taken. A farm's outline may hold plots."""
    fields = [each for each in before.plots if not each.facts["holds_other_plots"]]
    kept = {each.facts["name"] for each in fields}.difference(added)
    now = {each.facts["name"]: each for each in after.plots}
    for name, other in product(sorted(now.keys() & added), sorted(now.keys() & kept)):
        if not now[name].facts["holds_other_plots"] and _overlap(now[name].geometry, now[other].geometry) > SLIVER:
            raise InputError(
                f"Nothing was changed, as {name} overlaps {other}, and a plant is counted in only one plot."
                f" Keep clear of {other}, or remove it first."
            )


def with_drawn_plots_of(earlier: Survey, survey: Survey) -> Run:
    """Return the run with the plots that were drawn on another count of the same footage."""
    before, after = _landmarks(earlier.field_map), _landmarks(survey.field_map)
    common = sorted(before.keys() & after.keys())
    guides = (np.vstack([each[look] for look in common]) for each in (before, after))
    run, outlines = _for_other_plots(survey), [plot for plot in earlier.run.plots if plot[0] in earlier.run.drawn]
    return replace(run, plots=[*run.plots, *outlines], drawn=stored.drawn_carried(earlier.run, *guides))


def _landmarks(field_map: FieldMap) -> dict[tuple[str, int], np.ndarray]:
    """Return, by picture, where some of its pixels lie on the map. A raster's map is the same in every count."""
    if field_map.orthomosaic:
        return {("", 0): np.eye(2)}
    return {
        (Path(shot.source).name, shot.index): geometry.project(to_map, geometry.grid(shot.size, 3, 3))
        for shot, to_map in zip(field_map.shots, field_map.views.to_map)
    }


def without_plot(survey: Survey, name: str | None) -> Run:
    """Return the run without that plot, or without any. The plots that were not flown go with the last that was."""
    if name is not None and name not in dict(survey.run.plots):
        raise InputError(f"There is no plot named {name}.")
    run = _for_other_plots(survey)
    if name is None or all(plot.facts["name"] == name for plot in survey.plots):
        return replace(run, plots=[], plot_attributes={}, boundary_notes=[], drawn={})
    return replace(run, plots=[plot for plot in run.plots if plot[0] != name], drawn=_without(run.drawn, name))


def _without(named: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: each for name, each in named.items() if name not in names}


def rescaled(survey: Survey, height: float | None, row_spacing: float | None, plant_spacing: float | None) -> Survey:
    """Return the survey as if it had been counted with these, and with no others. The values are in metres."""
    Options(height=height, row_spacing=row_spacing, plant_spacing=plant_spacing)  # refuses what a count would
    if plant_spacing and not row_spacing:
        raise InputError(NO_ROW_SPACING)
    evidence, stated = survey.field_map.evidence, Stated(height, row_spacing)
    if not evidence:
        raise InputError(NO_EVIDENCE)
    contract_m = (row_spacing, plant_spacing) if row_spacing and plant_spacing else None
    run = replace(_keeping_the_audit(survey), contract_m=contract_m)
    if stated == evidence.stated:
        return assess(survey.field_map, run, survey.gallery)
    return stored.mapped_again(survey.field_map, run, survey.gallery, stated)


def as_audited(survey: Survey) -> Survey:
    """Return the survey with the boundary and scale that its audit's cells were drawn under, so that they can be
    drawn again. Its map is then the one that the audit's own places are on."""
    if not (then := survey.run.audit.get("drawn_on")):
        return survey
    evidence, stated = survey.field_map.evidence, Stated(*then["stated"])
    if evidence and evidence.stated != stated:
        survey = stored.mapped_again(survey.field_map, replace(survey.run, plots=[]), survey.gallery, stated)
    run = replace(survey.run, plots=then["plots"], drawn=then["drawn"], contract_m=then["contract_m"])
    return assess(survey.field_map, run, survey.gallery)


def _for_other_plots(survey: Survey) -> Run:
    return replace(_keeping_the_audit(survey), has_later_boundary=True)


def _keeping_the_audit(survey: Survey) -> Run:
    """Return the run, with a note in its audit of what the cells were drawn on, before that first changes."""
    run, evidence = survey.run, survey.field_map.evidence
    if not run.audit:
        return run
    now: dict[str, Any] = {"plots": run.plots, "drawn": run.drawn, "contract_m": run.contract_m}
    now |= {"stated": astuple(evidence.stated if evidence else Stated())}
    then = run.audit.get("drawn_on", now)
    if is_audited_ground(run):
        then = then | {"count": survey.count}
    return replace(run, audit=run.audit | {"drawn_on": then})
