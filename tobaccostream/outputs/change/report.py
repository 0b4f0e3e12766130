"""The report of the changes, and the crew's sheet of what is empty now."""

from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from tobaccostream.geometry import neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.outputs import labels, report
from tobaccostream.outputs import wording as count_wording
from tobaccostream.outputs.album import jpeg
from tobaccostream.outputs.change import pictures, wording
from tobaccostream.records.comparison import DIED, NOT_SEEN, STILL_EMPTY, SURVIVED, Comparison
from tobaccostream.records.survey import Shape


def files(comparison: Comparison) -> dict[str, bytes]:
    changes, later, sheet = comparison.changes, comparison.later, pictures.Sheet.of(comparison)
    size, everything = sheet.background.shape[1::-1], pictures.kinds(changes)
    empty_now = {
        SURVIVED: changes.later_id > 0,
        STILL_EMPTY: (changes.change == STILL_EMPTY) | ((changes.later_gap > 0) & (changes.change == NOT_SEEN)),
        DIED: everything[DIED] & (changes.later_id == 0),
    }
    shared = {
        "summary": comparison.summary | {"sources": comparison.summary["results"]},
        "wording": wording,
        "map_shape": size[0] / size[1],
        "labels": [(each.kind, each.text, *(100 * each.xy / size)) for each in labels.of(later, sheet.view, size)],
    }
    of_changes = jpeg(sheet.drawn(everything), 88)
    renamed = {SURVIVED: "plant", STILL_EMPTY: "other empty place"}
    pages = {
        "report.html": {
            "plant_map": of_changes,
            "legend": pictures.legend(everything),
            "close_ups": pictures.close_ups(comparison, report.CROPS),
        },
        "crew.html": {
            "plant_map": jpeg(sheet.drawn(empty_now), 88),
            "legend": [(renamed.get(kind, kind), *sign) for kind, *sign in pictures.legend(empty_now)],
            **work(comparison),
        },
    }
    made = {"map.jpg": of_changes}
    for name, own in pages.items():
        template = report.templates()["report.html"].environment.get_template(f"change/{name}")
        made[name] = template.render(shared | own).encode(errors="replace")
    return made


def _bare_areas(comparison: Comparison) -> list[Shape]:
    """Return those of the later count's that reach the plots compared: it may have had other plots, or none."""
    later, xy = comparison.later, comparison.changes.later_xy
    if not comparison.summary["plots"] or not later.bare_areas:
        return list(later.bare_areas)
    places = shapely.STRtree(shapely.points(xy[np.isfinite(xy[:, 0])]))
    reach = np.median(neighbours.spacing((later.plants + later.outside).xy))
    return [area for area in later.bare_areas if len(places.query(area.geometry, "dwithin", reach))]


def work(comparison: Comparison) -> dict[str, Any]:
    """Share out the empty places: the later count's gaps, its bare areas, and those beyond the rows that are left."""
    changes, later = comparison.changes, comparison.later
    later = replace(later, gaps=later.gaps[np.isin(later.gaps.id, changes.later_gap)])  # not those outside the plots
    empty = changes[((changes.change == DIED) | (changes.change == STILL_EMPTY)) & (changes.later_id == 0)]
    unlisted, areas = empty[empty.later_gap == 0], []
    for area in _bare_areas(comparison):
        is_inside = shapely.contains_xy(area.geometry, unlisted.later_xy)
        if is_inside.any() or area.facts["kind"] == "loss":
            died = (unlisted.change[is_inside] == DIED).sum()
            areas.append((f"B{area.facts['id']}", count_wording.beside_rows(area.facts), area.facts["places"], died))
        unlisted = unlisted[~is_inside]

    in_rows = later.plants[later.plants.row > 0]
    nearest = Neighbours(in_rows.xy).nearest(unlisted.later_xy)[1][:, 0] if len(in_rows) else np.empty(0, int)
    numbers, counts = np.unique(nearest, return_counts=True)
    landmarks = in_rows[numbers]
    beside = sorted(zip(landmarks.row, landmarks.place, count_wording.whereabouts(landmarks), counts))
    return {
        "walks": report.walks(later),
        "gaps": len(later.gaps),
        "died_in": set(empty.later_gap[empty.change == DIED].tolist()),
        "areas": areas,
        "beside": [(where, count) for *_, where, count in beside],
        "elsewhere": len(unlisted),
        "has_metres": bool(later.field_map.scale_from),
    }
