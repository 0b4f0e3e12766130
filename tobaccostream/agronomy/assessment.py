"""From a placed map to a survey: gaps, plots and the figures of the summary."""

from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.agronomy import conditions, corrections, plots, rows, trust
from tobaccostream.geometry import boxes
from tobaccostream.geometry.lattice import NONE
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping import earth
from tobaccostream.records import FORMAT_VERSION, FieldMap, Gallery, Listed, Mark, Places, Run, Survey

NOTHING_FOUND = "No tobacco plants were found. If there are some, fly lower, with the camera pointing down."
SQUARE_METRES = {"ha": 10_000, "mu": 10_000 / 15, "acre": 4046.8564}


def assess(counted: FieldMap, run: Run, gallery: Gallery | None = None) -> Survey:
    field_map = replace(counted, plants=corrections.applied(counted.plants, run.corrections))
    plants, found = field_map.plants, rows.find(field_map.plants.xy)
    gaps, in_view = _gaps(field_map, found.gaps if found else np.empty((0, 2)))
    places, is_plant = plants + gaps, np.arange(len(plants) + len(gaps)) < len(plants)
    unknown = np.full(len(places), np.nan)
    found = found or rows.Rows(gaps.xy, np.full(len(places), NONE), np.zeros(len(places), int), unknown, unknown)

    marks, shapes = trust.marks(field_map, run, has_rows=bool((found.row != NONE).any())), []
    if run.plots and field_map.origin:
        shapes = plots.on_map(field_map, run.plots)
        plot, names = plots.membership(shapes, places.xy), [name for name, _ in run.plots]
    else:
        plot, names = found.block, [f"Block {n}" for n in range(1, found.block.max(initial=-1) + 2)]
        if run.plots:
            marks.append(Mark("The boundary was not applied, because the flight could not be placed on the earth."))
    valid = np.r_[np.ones(len(plants), bool), in_view]
    inside = valid & (plot != plots.OUTSIDE)
    row = np.zeros(len(places), int)
    row[inside] = np.unique(np.r_[NONE, found.row[inside]], return_inverse=True)[1][1:]
    degrees = earth.degrees_of(field_map, places)
    ground = np.where(found.row != NONE, found.step * found.apart, 0)
    listed = Listed(**vars(places), degrees=degrees, row=row, plot=np.array([*names, ""], object)[plot], ground=ground)

    in_metres = field_map.scale_from is not None
    seen = plots.ground_seen(field_map) if in_metres else None
    parts = []
    for number, name in enumerate(names):
        parts.append({"name": name, **_figures(places, is_plant, found, inside & (plot == number), in_metres)})
        if shapes:
            missed = 1 - shapes[number].intersection(seen).area / shapes[number].area
            parts[-1] |= {"area_ha": round(shapes[number].area / 1e4, 4), "missed_share": round(max(missed, 0), 3)}
            lat, lon = (
                earth.to_degrees(field_map, shapely.get_coordinates(shapes[number].centroid))[0].round(6).tolist()
            )
            parts[-1] |= {"lat": lat, "lon": lon, "attributes": run.plot_attributes.get(name, {"name": name})}
            parts[-1] |= trust.verdict(trust.marks(field_map, run, True)) if missed <= 0.02 else {"reliable": False}
            if missed > 0.02:
                marks.append(Mark(f"The flight missed {missed:.0%} of the plot {name}. Fly all of it."))
    whole = _figures(places, is_plant, found, inside, in_metres)
    per_row = [np.bincount(row[inside & kind], minlength=row.max(initial=0) + 1)[1:] for kind in (is_plant, ~is_plant)]
    error = (whole["count"] - run.expected) / run.expected if run.expected else None
    summary = {
        "format_version": FORMAT_VERSION,
        "count": whole["count"],
        "complete": run.complete,
        **trust.verdict(marks),
        "possible_doubles": field_map.possible_doubles,
        "stretches": trust.stretches(field_map),
        "warnings": [*(mark.reason for mark in marks), *run.warnings, *run.boundary_notes, *field_map.notes]
        + ([] if len(plants) else [NOTHING_FOUND]),
        **whole,
        "area_covered_ha": round(seen.area / 1e4, 4) if seen else None,
        "scale_from": field_map.scale_from,
        "scale_error": field_map.scale_error,
        "on_earth": field_map.origin is not None,
        "position_error_m": field_map.position_error_m,
        "plants_outside": int((is_plant & ~inside).sum()) if shapes else None,
        "expected": run.expected,
        "relative_error": None if error is None else round(error, 4),
        "accuracy": None if error is None else round(1 - abs(error), 4),
        "plots": parts if shapes else [],
        "blocks": [] if shapes else parts,
        "rows": [{"row": n, "count": int(c), "missing_plants": int(m)} for n, (c, m) in enumerate(zip(*per_row), 1)],
        "conditions": conditions.table(field_map),
        "corrections": [{key: each[key] for key in ("action", "id", "at")} for each in run.corrections],
        "flown_at": run.flown_at,
        "counted_at": run.counted_at,
        "sources": run.sources,
        "looks": len(field_map.shots),
        "model": run.model,
        "device": run.device,
        "seconds": run.seconds,
    }
    kept, empty, beyond = listed[inside & is_plant], listed[inside & ~is_plant], listed[is_plant & ~inside]
    return Survey(counted, run, kept, empty, beyond, plots.outlines(shapes), summary, gallery or Gallery())


def _figures(
    places: Places, is_plant: np.ndarray, found: rows.Rows, own: np.ndarray, in_metres: bool
) -> dict[str, Any]:
    """Describe some of the places. The planted area is their rows' ground alone, a step by a row's width each."""
    count, missing, inline = int((own & is_plant).sum()), int((own & ~is_plant).sum()), own & (found.row != NONE)
    has_rows = bool(inline.any())
    area = float((found.step * found.apart)[inline].sum()) if has_rows and in_metres else None
    widths = places.diameter[own & is_plant]

    def metres(values: np.ndarray, statistic: Any = np.mean) -> float | None:
        return round(float(statistic(values)), 3) if in_metres and len(values) else None

    return {
        "count": count,
        "missing_plants": missing if has_rows else None,
        "stand_percent": round(100 * count / (count + missing), 1) if has_rows else None,
        "row_count": len(np.unique(found.row[inline])) if has_rows else None,
        **{f"plants_per_{unit}": round(count / area * m2) if area else None for unit, m2 in SQUARE_METRES.items()},
        "planted_area_ha": round(area / 1e4, 4) if area else None,
        "row_spacing_m": metres(found.apart[inline]),
        "plant_spacing_m": metres(found.step[inline]),
        "plant_width_m": metres(widths),
        "plant_width_sd_m": metres(widths, np.std),
        "plant_width_cv": round(float(widths.std() / widths.mean()), 3) if len(widths) else None,
    }


def _gaps(field_map: FieldMap, xy: np.ndarray) -> tuple[Places, np.ndarray]:
    """Return the empty places, each in the look that shows it best, and whether any look shows it at all."""
    plants, count = field_map.plants, len(xy)
    near = Neighbours(plants.xy).nearest(xy, 8)[1]
    diameter = np.median(plants.diameter[near], axis=1) if count else np.empty(0)
    looks, from_map = plants.look[near], np.linalg.inv(field_map.views.to_map)

    def in_looks(places: np.ndarray) -> np.ndarray:
        lifted = np.einsum("nkij,nkj->nki", from_map[looks][..., :2], places) + from_map[looks][..., 2]
        return lifted[..., :2] / lifted[..., 2:].clip(1e-9)

    # Measured from a neighbour's own box, so that the bends of hill and lens cancel.
    pixels = boxes.centres(plants.box)[near] + in_looks(np.repeat(xy[:, None], 8, 1)) - in_looks(plants.xy[near])
    sizes = field_map.sizes[looks]
    depth = geometry.margin(pixels, np.moveaxis(sizes, -1, 0))
    best = np.arange(count), np.minimum(depth, 40).argmax(1)
    side = np.median(boxes.diameters(plants.box)[near], axis=1) if count else np.empty(0)
    box = boxes.from_centres(pixels[best], side[:, None])
    gaps = Places(np.arange(1, count + 1), looks[best], box, np.zeros(count), np.zeros(count, int), xy, diameter)
    return gaps, depth[best] > 0
