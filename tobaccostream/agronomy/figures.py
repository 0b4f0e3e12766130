"""The figures of a plot, a block or the whole survey."""

from typing import Any

import numpy as np

from tobaccostream.agronomy import census
from tobaccostream.agronomy.census import Bare, Census
from tobaccostream.agronomy.layout import Layout
from tobaccostream.geometry.lattice import NONE

SQUARE_METRES = {"ha": 10_000, "mu": 10_000 / 15, "acre": 4046.8564}
MOSTLY_DEAD = 0.3  # plants for each bare place, under which the survivors need not show rows


def of(
    layout: Layout,
    taken: Census,
    own: np.ndarray,
    bare: list[Bare],
    unseen: float,
    contract_m: tuple[float, float] | None,
) -> dict[str, Any]:
    """Describe some of the places, with their bare areas and the area of their ground that was not seen.

    The planted area is a step by a row's width for each place, and the bare areas that are a loss.
    """
    in_metres = layout.field_map.scale_from is not None
    count, missing, green, out_of_view = np.bincount(taken.state[own], minlength=4).tolist()
    slots = taken.spots.slot[own & (taken.state <= census.MISSING)]
    inline = layout.crop.rows[slots[slots != NONE]]
    widths = taken.places.diameter[own & (taken.state == census.PLANTED)]

    def places_in(kind: str) -> int:
        return sum(each.places or 0 for each in bare if each.kind == kind)

    def area_of(kind: str) -> float:
        return sum(each.size for each in bare if each.kind == kind)

    def metres(values: np.ndarray, statistic: Any = np.mean) -> float | None:
        return round(float(statistic(values)), 3) if in_metres and len(values) else None

    lost, in_doubt, lost_area = places_in(census.LOSS), places_in(census.IN_DOUBT), area_of(census.LOSS)
    has_rows = 0 < count <= 2 * (len(inline) - missing)
    has_stand = has_rows or count < MOSTLY_DEAD * lost or (not count and bool(missing or lost_area))
    place = float(inline.ground.mean()) if len(inline) else None
    # A plant that no row took, as at the ragged rim of the ground seen, has its place like the others.
    area = len(slots) * (place or 0) + lost_area if has_stand and in_metres else None

    def stand(losses: int) -> float:
        return round(100 * count / max(count + losses, 1), 1)

    owed = None
    if contract_m and area:
        whole = area + area_of(census.OVERGROWN) + unseen + (green + out_of_view) * (place or 0)
        owed = round(whole / (contract_m[0] * contract_m[1]))
    return {
        "count": count,
        "missing_plants": missing if has_stand else None,
        "bare_places": lost if has_stand and (lost or not lost_area) else None,
        "bare_ha": round(lost_area / 1e4, 4) if area else None,
        "stand_percent": stand(missing + lost) if has_stand else None,
        "bare_places_in_doubt": in_doubt if has_stand else None,
        "stand_if_lost_percent": stand(missing + lost + in_doubt) if has_stand and in_doubt else None,
        "green_places": green + places_in(census.OVERGROWN) if has_stand or area_of(census.OVERGROWN) else None,
        "places_not_seen": out_of_view + round(unseen / place) if place else None,
        "contract_places": owed,
        "contract_stand_percent": round(100 * count / owed, 1) if owed else None,
        "row_count": len(np.unique(inline.row)) if len(inline) else None,
        **{f"plants_per_{unit}": round(count / area * m2) if area else None for unit, m2 in SQUARE_METRES.items()},
        "planted_area_ha": round(area / 1e4, 4) if area else None,
        "row_spacing_m": metres(inline.apart, np.median),
        "plant_spacing_m": metres(inline.step, np.median),
        "plant_width_m": metres(widths),
        "plant_width_sd_m": metres(widths, np.std),
        "plant_width_cv": round(float(widths.std() / widths.mean()), 3) if len(widths) else None,
    }
