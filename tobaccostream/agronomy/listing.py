"""Places, rows and bare areas as the result files list them."""

import numpy as np
import shapely

from tobaccostream.agronomy import census
from tobaccostream.agronomy.census import Census
from tobaccostream.agronomy.layout import Layout
from tobaccostream.agronomy.rows import ends_of
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping import earth
from tobaccostream.records import FieldMap, Listed
from tobaccostream.records.survey import Shape

SMOOTHED = 0.3  # plant widths by which a row's line may pass a plant


def places(layout: Layout, taken: Census, names: list[str], in_doubt: list[int]) -> Listed:
    return Listed(
        **vars(taken.places),
        **census.whereabouts(layout, taken),
        degrees=earth.degrees_of(layout.field_map, taken.places),
        plot=np.array([*names, "", ""], object)[taken.spots.part],
        ground=np.append(layout.crop.rows.ground, 0)[taken.spots.slot],
        in_doubt=np.isin(np.arange(len(taken.places)), in_doubt),
    )


def position(field_map: FieldMap, xy: np.ndarray) -> dict[str, float | None]:
    degrees = earth.to_degrees(field_map, xy[None])[0].round(6).tolist() if field_map.origin else (None, None)
    return dict(zip(("lat", "lon"), degrees))


def row_totals(plants: Listed, gaps: Listed) -> list[dict[str, int]]:
    last = max(plants.row.max(initial=0), gaps.row.max(initial=0))
    counts, missing = (np.bincount(each.row, minlength=last + 1).tolist() for each in (plants, gaps))
    return [
        {"row": row, "count": counts[row], "missing_plants": missing[row]}
        for row in range(1, last + 1)
        if counts[row] or missing[row]
    ]


def rows(field_map: FieldMap, plants: Listed, gaps: Listed) -> tuple[Shape, ...]:
    """Return a line for each row in each plot or block, drawn from the end that its places are counted from."""
    both = plants + gaps
    part = np.unique(both.plot.astype(str), return_inverse=True)[1]
    order = np.lexsort((both.place, part, both.row))
    order = order[both.row[order] > 0]
    lines = []
    for first, last in zip(*ends_of((both.row * (part.max(initial=0) + 1) + part)[order])):
        members = order[first : last + 1]
        line = shapely.linestrings(both.xy[np.r_[members, members[-1]]])
        line = line.simplify(SMOOTHED * both.diameter[members].mean(), preserve_topology=False)
        start, missing = members[0], int((members >= len(plants)).sum())
        facts = {
            "row": int(both.row[start]),
            "plot": both.plot[start],
            "from_end": both.end[start],
            "first_place": int(both.place[start]),
            "last_place": int(both.place[members[-1]]),
            "count": len(members) - missing,
            "missing_plants": missing,
            "length_m": round(line.length, 1) if field_map.scale_from else None,
        }
        lines.append(Shape(line, facts, bool(field_map.views.placed[both.look[members]].all())))
    return tuple(lines)


def bare_areas(layout: Layout, taken: Census, names: list[str]) -> tuple[Shape, ...]:
    field_map, found = layout.field_map, layout.crop.rows
    standing, areas = Neighbours(found.xy if taken.bare else found.xy[:0]), []
    for bare in taken.bare:
        shape = bare.area.shape
        edge = shapely.get_coordinates(shape.exterior.segmentize(shape.length / 200))
        distance, nearest = (each[:, 0] for each in standing.nearest(edge))
        beside = nearest[distance < np.append(found.apart, 0)[nearest]]
        is_placed = (
            bool(layout.plots and field_map.origin)
            or field_map.views.placed[field_map.plants.look[found.plant[beside]]].all()
        )
        middle = position(field_map, shapely.get_coordinates(shape.representative_point())[0])
        facts = {
            "id": bare.id,
            "plot": names[bare.area.part],
            "kind": bare.kind,
            "places": bare.places,
            "area_m2": round(shape.area, 1) if field_map.scale_from else None,
            "first_row": int(found.row[beside].min()) + 1 if len(beside) else None,
            "last_row": int(found.row[beside].max()) + 1 if len(beside) else None,
            **(middle if is_placed else dict.fromkeys(middle)),
        }
        areas.append(Shape(shape, facts, bool(is_placed)))
    return tuple(areas)
