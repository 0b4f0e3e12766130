"""From a placed map to a survey: gaps, bare areas, plots and the figures of the summary."""

from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from tobaccostream.agronomy import census, conditions, cover, figures, ground, listing, plot_checks, trust, unseen
from tobaccostream.agronomy.audit import estimating
from tobaccostream.agronomy.census import Census
from tobaccostream.agronomy.layout import NOWHERE, Layout, lay_out
from tobaccostream.agronomy.plot_checks import Checked
from tobaccostream.mapping import cameras
from tobaccostream.records import FORMAT_VERSION, FieldMap, Gallery, Listed, Mark, Run, Survey
from tobaccostream.records.survey import Cover, Shape

NOTHING_FOUND = "No tobacco plants were found. If there are some, teach the model this field (`tobaccostream train`)."
NOTHING_TO_GO_BY = Mark(
    "No plant was found in the whole flight, so nothing shows that the detector works on this footage. Check on the"
    " map that the ground is bare.",
    ("count", "stand"),
)
WORTH_A_NOTE = 1  # points of stand that hang on the areas in doubt


def assess(counted: FieldMap, run: Run, gallery: Gallery | None = None) -> Survey:
    return describe(lay_out(counted, run), run, gallery or Gallery())


def describe(layout: Layout, run: Run, gallery: Gallery) -> Survey:
    # A result is handed to its grower, so it keeps none of the other growers' details.
    surveyed = {plot.name for plot in layout.plots}
    run = replace(run, plot_attributes={name: own for name, own in run.plot_attributes.items() if name in surveyed})
    taken = census.take(layout, run.corrections, gallery.cover)
    is_plant, inside = taken.state == census.PLANTED, taken.spots.part >= 0
    field_map = replace(layout.field_map, plants=taken.places[is_plant])

    # Figures, for each plot or block and for the whole.
    checked = plot_checks.of_plots(layout, taken)
    marks, notes = plot_checks.of_the_unplaced(taken)
    skipped, skipped_marks, skipped_notes = unseen.among_rows(layout)
    marks, notes = marks + skipped_marks, notes + skipped_notes
    outlines = [plot.outline for plot in layout.plots]
    marks = [*trust.marks(field_map, run, bool(len(layout.crop.rows)), outlines), *layout.marks, *marks]
    marks += [NOTHING_TO_GO_BY] if layout.plots and not is_plant.any() else []
    not_flown = skipped + sum(each.unseen for each in checked)
    whole = figures.of(layout, taken, inside, taken.bare, not_flown, run.contract_m)
    if layout.plots:
        parts, own_marks = _plots(layout, taken, run, checked, marks, gallery.cover)
    else:
        parts, own_marks = _blocks(layout, taken, run), _green_marks(taken, inside, taken.bare, run, gallery.cover, "")
    audit, audit_marks, audit_notes = _audit(run, whole["count"])
    own_marks, notes = own_marks + audit_marks, notes + audit_notes
    marks += own_marks
    if whole["bare_places_in_doubt"] and whole["stand_percent"] - whole["stand_if_lost_percent"] >= WORTH_A_NOTE:
        notes.append(
            "Bare ground with room for {bare_places_in_doubt:,} plants may be a track or a loss. The stand is"
            " {stand_percent}% if it is a track, and {stand_if_lost_percent}% if it is a loss. Say which on the"
            " dashboard's map{remedy}.".format(**whole, remedy="" if layout.plots else ", or give the boundary")
        )

    # Lists.
    names = [part["name"] for part in parts]
    listed = listing.places(layout, taken, names, [index for each in checked for index in each.in_doubt])
    plants, gaps = listed[inside & is_plant], listed[inside & (taken.state == census.MISSING)]
    rows, areas = listing.rows(field_map, plants, gaps), listing.bare_areas(layout, taken, names)
    error = (whole["count"] - run.expected) / run.expected if run.expected else None
    notes = [*run.warnings, *run.boundary_notes, *layout.notes, *notes, *field_map.notes]
    summary = {
        "format_version": FORMAT_VERSION,
        "count": whole["count"],
        "complete": run.complete,
        **trust.verdict(marks),
        "audit": audit,
        "possible_doubles": field_map.possible_doubles,
        "stretches": trust.stretches(field_map),
        "warnings": [*(mark.reason for mark in marks), *notes, *([] if is_plant.any() else [NOTHING_FOUND])],
        **whole,
        "area_covered_ha": round(layout.seen.area / 1e4, 4) if field_map.scale_from else None,
        "scale_from": field_map.scale_from,
        "scale_error": field_map.scale_error,
        "on_earth": field_map.origin is not None,
        **listing.position(field_map, np.median(plants.xy, axis=0) if len(plants) else np.zeros(2)),
        "position_error_m": field_map.position_error_m,
        "plants_outside": int((is_plant & ~inside & (taken.spots.part != NOWHERE)).sum()) if layout.plots else None,
        "plants_in_doubt": int(listed.in_doubt.sum()) if layout.plots else None,
        "expected": run.expected,
        "relative_error": None if error is None else round(error, 4),
        "accuracy": None if error is None else round(max(1 - abs(error), 0), 4),
        "plots": parts if layout.plots else [],
        "blocks": [] if layout.plots else parts,
        "bare_areas": [each.facts for each in areas],
        "rows": listing.row_totals(plants, gaps),
        "conditions": _conditions(layout, plants),
        "corrections": [{key: each[key] for key in ("action", "id", "at")} for each in run.corrections],
        "flown_at": run.flown_at,
        "counted_at": run.counted_at,
        "sources": run.sources,
        "looks": len(field_map.shots),
        "model": run.model,
        "device": run.device,
        "seconds": run.seconds,
    }
    plots = tuple(Shape(plot.outline, facts, bool(field_map.origin)) for plot, facts in zip(layout.plots, parts))
    outside, green = listed[is_plant & ~inside], listed[inside & (taken.state == census.GREEN)]
    return Survey(layout.field_map, run, plants, gaps, outside, green, plots, rows, areas, summary, gallery)


def is_audited_ground(run: Run) -> bool:
    """Whether the boundary is the one within which the audit's cells were drawn."""
    then = run.audit.get("drawn_on", {}).get("plots", run.plots)
    return sorted(map(tuple, then)) == sorted(map(tuple, run.plots))


def _audit(run: Run, count: int) -> tuple[dict[str, Any] | None, list[Mark], list[str]]:
    """Return the audit's figures, marks and notes. Those of other ground are not this count's, but still warn."""
    audited = run.audit.get("figures")
    if not audited or is_audited_ground(run):
        return audited, estimating.marks(audited, count), []
    then, where = run.audit["drawn_on"]["count"], " on the ground as it was before the boundary was changed"
    marks = estimating.marks(audited, then, where)
    found = "{estimate:,} plants ({low:,} to {high:,})".format(**audited)
    return None, marks, [] if marks else [f"The audit finds {found}{where}, where {then:,} were counted."]


def _blocks(layout: Layout, taken: Census, run: Run) -> list[dict[str, Any]]:
    parts = []
    for number in range(taken.spots.part.max(initial=-1) + 1):
        bare = [each for each in taken.bare if each.area.part == number and each.kind != census.IN_DOUBT]
        own = figures.of(layout, taken, taken.spots.part == number, bare, 0, run.contract_m)
        parts.append({"name": f"Block {number + 1}", **own})
    return parts


def _plots(
    layout: Layout, taken: Census, run: Run, checked: list[Checked], shared: list[Mark], seen: Cover
) -> tuple[list[dict[str, Any]], list[Mark]]:
    """Return each plot's figures, and the marks that are one plot's alone."""
    parts, marks = [], []
    for number, (plot, check) in enumerate(zip(layout.plots, checked)):
        is_own, bare = taken.spots.part == number, [each for each in taken.bare if each.area.part == number]
        own_marks = check.marks + _green_marks(taken, is_own, bare, run, seen, f" in {plot.name}")
        own = figures.of(layout, taken, is_own, bare, check.unseen, run.contract_m)
        audited = run.audit.get("plots", {}).get(plot.name) if is_audited_ground(run) else None
        own_marks += estimating.marks(audited, own["count"], f" in {plot.name}")
        if own["stand_percent"] is None and own["count"] and not plot.is_farm:
            reason = f"The plants of {plot.name} show no rows, so its losses are not known."
            own_marks.append(Mark(f"{reason} If few are left, give the row and plant spacings.", ("stand",)))
        own_marks += plot_checks.of_the_spacing(plot, own["row_spacing_m"], run.contract_m)
        middle = shapely.get_coordinates(plot.outline.representative_point())[0] - plot.fit.shift
        parts.append(
            {"name": plot.name, "attributes": run.plot_attributes.get(plot.name, {"name": plot.name})}
            | listing.position(layout.field_map, middle)
            | own
            | check.facts
            | {"audit": audited}
            | trust.verdict(shared + own_marks)
        )
        marks += [] if plot.is_farm and not own["count"] else own_marks  # its fields may be flown one at a time
    return parts, marks


def _green_marks(
    taken: Census, is_own: np.ndarray, bare: list[census.Bare], run: Run, seen: Cover, where: str
) -> list[Mark]:
    count, gaps, green, _ = np.bincount(taken.state[is_own], minlength=4).tolist()
    overgrown = sum(each.places or 0 for each in bare if each.kind == census.OVERGROWN)
    losses = (each for each in bare if run.has_later_boundary and each.kind == census.LOSS and not each.is_reviewed)
    unchecked = sum(each.places or 0 for each in losses if not cover.was_looked_at(seen, each.area))
    return cover.marks(seen, count, gaps, green, overgrown, where) + cover.unchecked_marks(unchecked, count, where)


def _conditions(layout: Layout, plants: Listed) -> list[dict[str, Any]]:
    """Return the conditions of the counted plants, leaving out the looks that show only a neighbour's."""
    field_map = replace(layout.field_map, plants=plants)
    if layout.plots:
        plots = shapely.union_all([plot.outline for plot in layout.plots])
        shown = shapely.intersects(ground.outlines_of(cameras.footprints(field_map)), plots)
        shown[plants.look] = True
        shots = tuple(shot for shot, is_shown in zip(field_map.shots, shown) if is_shown)
        plants = replace(plants, look=np.cumsum(shown)[plants.look] - 1)
        field_map = replace(field_map, shots=shots, views=field_map.views[shown], plants=plants)
    return [row for row in conditions.table(field_map) if row["plants"]] if len(plants) else []
