"""Say where the metres and positions came from, what was set aside, and what is in doubt."""

import numpy as np

from tobaccostream.mapping.earth import scale
from tobaccostream.mapping.earth.recordings import Recordings
from tobaccostream.mapping.earth.scale import Scale, Source
from tobaccostream.mapping.earth.settings import LIMITS
from tobaccostream.mapping.earth.stretches import Stretch
from tobaccostream.records import Mark

CONFIRM = "Give the row spacing, or count footage with a GPS track that turns."
LIKELY_CAUSE = {
    scale.RECORDED: " It is measured from take-off, and a zoom also misleads it.",
    scale.GIVEN: " It must be in metres above the crop, with no zoom.",
}


def scale_from(scaled: list[Stretch]) -> str | None:
    """Name the sources of the largest stretch's scale."""
    if not scaled or not scaled[0].scale:
        return None
    names = [each.name for each in scaled[0].scale.used]
    if scale.GIVEN in names and scale.RECORDED in names:
        names.remove(scale.RECORDED)
    return " and ".join(names).replace(f"{scale.TRACK} and {scale.RECORDED}", "the GPS track and height")


def marks(parts: list[Stretch], scaled: list[Stretch], placed: list[Stretch]) -> list[Mark]:
    """Mark the figures that are stated and may be wrong. All three lists have the largest stretch first."""

    def matters(some: list[Stretch]) -> bool:
        return sum(part.plants for part in some) > LIMITS.doubtful_share * sum(part.plants for part in parts)

    found = []
    if matters(unmatched := [part for part in scaled if part.unmatched]):
        metres = not all(part.scale and part.scale.vouched_for for part in unmatched)
        reason = (
            f"{unmatched[0].unmatched[0]} and its telemetry do not cover the same flying, and the path cannot prove"
            " how they line up, or that they belong together. Count the video as the drone wrote it, with its own .SRT."
        )
        if figures := ("metres",) * metres + ("position",) * bool(placed):
            found.append(Mark(reason, figures))
    unsure = [part for part in parts if not (part.scale and part.scale.sure)]
    if scaled and matters(unsure):
        found.append(Mark(_scale_doubt(unsure[0]), ("metres",)))
    if matters(loose := [part for part in placed if (part.position_error_m or 0) > LIMITS.position_m]):
        reason = (
            "The GPS track is too short, too coarse or too unlike the path in the pictures, so positions may be"
            f" {2 * (loose[0].position_error_m or 0):.0f} m off."
            " Fly further, with a turn, once the drone has a good fix."
        )
        found.append(Mark(reason, ("position",)))
    return found


def _scale_doubt(part: Stretch) -> str:
    if not (part.scale and part.scale.usable):
        return f"Part of the flight has no scale of its own, and was sized by its plants. {CONFIRM}"
    used, set_aside = part.scale.used, part.scale.set_aside
    if part.scale.height_alone:
        height = next(each.name for each in used if each.name in scale.HEIGHTS)
        return f"The metres rest on {height} alone, and nothing confirms it.{LIKELY_CAUSE[height]} {CONFIRM}"
    if set_aside and part.scale.error > LIMITS.scale:
        return (
            f"The metres come from {used[0].name}, but {set_aside[0].name} {_difference(set_aside[0], part.scale)},"
            f" and either may be wrong. {CONFIRM}"
        )
    return f"Lengths may be {2 * part.scale.error:.0%} off, and plants a hectare twice that. {CONFIRM}"


def notes(parts: list[Stretch], scaled: list[Stretch], placed: list[Stretch], recorded: Recordings) -> list[str]:
    """Say what was left out or set aside, and why."""
    if not scaled:
        return [_no_metres(parts[0])]
    found, main = [], scaled[0].scale
    assert main is not None
    for source in main.set_aside:
        found.append(
            f"{_capital(source.name)} {_difference(source, main)} than {main.used[0].name} does, and was set aside."
            + LIKELY_CAUSE.get(source.name, "")
        )
    unplaced = sum(part.plants for part in parts) - sum(part.plants for part in placed)
    if placed and unplaced:
        found.append(
            f"{unplaced:,} of the plants have no latitude or longitude: their pictures are not tied to the others,"
            " and their own telemetry cannot place them."
        )
    elif not placed and any(np.isfinite(shot.fix.lat) for shot in recorded.shots):
        found.append("The telemetry is too short, too coarse or too patchy to place the plants on the earth.")
    return found


def _no_metres(main: Stretch) -> str:
    if main.scale is None or main.scale.usable:
        return "Nothing gives a scale, so there are no metres. Give the flying height or the row spacing."
    if main.unmatched:
        return (
            f"The telemetry of {main.unmatched[0]} does not line up with its pictures, so there are no"
            " metres. Check that the .SRT is this video's, or give the row spacing."
        )
    sources = [*main.scale.used, *main.scale.set_aside]
    if main.rows and not any(scale.plausible(main.rows * each.metres) for each in sources):
        least, most = LIMITS.rows_m
        return (
            f"By {sources[0].name}, the rows would be {main.rows * sources[0].metres:.2f} m apart, and those of tobacco"
            f" are {least} to {most} m. So there are no metres.{LIKELY_CAUSE.get(sources[0].name, '')}"
            " Give the row spacing."
        )
    named = _capital(" and ".join(each.name for each in sources))
    return f"{named} cannot settle the scale, so there are no metres. {CONFIRM}"


def _difference(source: Source, chosen: Scale) -> str:
    ratio = source.metres / chosen.metres
    return f"makes lengths {abs(ratio - 1):.0%} {'longer' if ratio > 1 else 'shorter'}"


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
