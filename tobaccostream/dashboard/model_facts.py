"""Which model to choose, worked out from the scores kept beside each. No figure here is written by hand."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tobaccostream.detection import catalogue
from tobaccostream.records import SENSOR_WIDTH_MM, USUAL_FOCAL_MM
from tobaccostream.training import shelf

Scores = dict[str, dict[str, Any]]  # what `evaluate` gave, by the name of the set
Z_95 = 1.96
CLEARLY_FASTER = 1.25  # timings of one model differ by less than this from run to run
ADVISED_PLANT_PX = 26  # in compressed video, the smallest plants of a crop are missed below about 25
CAMERAS_PX = {"1080p video": 1920, "4K video": 3840, "20 MP photos": 5280}  # the picture's long side
PLANTS_M = {"Fresh transplants": 0.125, "Young plants": 0.25, "Knee-high plants": 0.5}
AS_TAKEN = "As photographed"
PLAIN_CONDITIONS = {
    "flat": "flat (log) colour", "lettering": "text on the picture", "compression": "heavy compression",
    "cloud": "cloud shadows", "backlight": "sun ahead",
}  # fmt: skip


@dataclass(frozen=True)
class Tally:
    plants: int
    missed: int
    false: int

    @classmethod
    def of(cls, results: Iterable[dict[str, Any]]) -> "Tally":
        rows = list(results)
        return cls(*(sum(row[key] for row in rows) for key in ("plants", "missed", "false")))

    @property
    def found(self) -> float:
        return 1 - self.missed / max(self.plants, 1)

    @property
    def false_share(self) -> float:
        return self.false / max(self.plants, 1)

    @property
    def margin(self) -> float:
        """How far another sample of as many plants could move `found`."""
        smoothed = (self.plants - self.missed + 2) / (self.plants + 4)  # Agresti and Coull's: sound near 100% too
        return Z_95 * math.sqrt(smoothed * (1 - smoothed) / (self.plants + 4))

    def beats(self, other: "Tally") -> bool:
        """Whether it makes fewer mistakes a plant, by more than chance."""
        rates = [(each.missed + each.false) / max(each.plants, 1) for each in (self, other)]
        variance = sum(rate / max(each.plants, 1) for rate, each in zip(rates, (self, other)))
        return rates[1] - rates[0] > Z_95 * math.sqrt(variance)


def choices(home: Path) -> dict[str, str]:
    """Return a title for each model that can count: the default, those taught in `home`, and the other shipped."""
    default, *others = catalogue.shipped()
    taught = {str(each.folder): each.title for each in shelf.kept(home)}
    return {default: f"{default} (the default)", **taught, **{name: name for name in others}}


def speed(scores: Scores) -> float:
    """Return pictures a second, over all the sets."""
    seconds = sum(each["images"] / max(each["frames_per_s"], 0.05) for each in scores.values())
    return float(sum(each["images"] for each in scores.values()) / seconds)


def advice(scored: dict[str, Scores]) -> list[str]:
    """Say which to choose and why. Of the models that no other clearly beats, that is the one with the least to
    compute, as a timing depends on what else the computer was doing."""
    tallies = {name: Tally.of(scores.values()) for name, scores in scored.items()}
    unbeaten = [name for name, own in tallies.items() if not any(other.beats(own) for other in tallies.values())]
    speeds = {name: speed(scores) for name, scores in scored.items()}
    best = min(unbeaten, key=lambda name: (_gflops(scored[name]), tallies[name].missed + tallies[name].false))
    own, others = tallies[best], [name for name in scored if name != best]
    lines = [
        f"Choose {best}.",
        f"Of 100 plants in real photos it finds {100 * own.found:.0f}, and counts {100 * own.false_share:.0f}"
        " things that are not plants.",
    ]
    if beaten := [name for name in others if own.beats(tallies[name])]:
        lines.append(f"It makes clearly fewer mistakes than {' and '.join(beaten)}.")
    if level := [name for name in others if name not in beaten]:
        lines.append(f"These {own.plants:,} plants show no real difference between it and {' or '.join(level)}.")
    if others and (times := speeds[best] / max(speeds[name] for name in others)) > CLEARLY_FASTER:
        lines.append(f"It is {times:.1f} times as fast as the next fastest.")
    for title, result in scored[best].items():
        for name in (name for name in others if title in scored[name]):
            if Tally.of([scored[name][title]]).beats(Tally.of([result])):
                lines.append(f"On {plain_set(title)}, {name} makes clearly fewer mistakes.")
    return lines


def _gflops(scores: Scores) -> float:
    return float(next(iter(scores.values()))["gflops"] or math.inf)


def plain_set(title: str) -> str:
    """Leave out the data set's own name, which follows in brackets."""
    return re.sub(r" \(.*\)$", "", title)


def by_condition(scores: Scores) -> dict[str, Tally]:
    """Pool the sets, as each alone is too small to tell a difference from chance."""
    results: dict[str, list[dict[str, Any]]] = defaultdict(list, {AS_TAKEN: list(scores.values())})
    for each in scores.values():
        for row in each["conditions"]:
            results[_condition(row)].append(row)
    whole = Tally.of(scores.values())
    tallies = {name: Tally.of(rows) for name, rows in results.items()}
    return {name: tally for name, tally in tallies.items() if name == AS_TAKEN or tally != whole or "real" not in name}


def height_m(plant_m: float, plant_px: float, long_side_px: int) -> float:
    """Return the height from which a drone's usual lens shows a plant that wide."""
    return plant_m * long_side_px * USUAL_FOCAL_MM / SENSOR_WIDTH_MM / plant_px


def _condition(row: dict[str, Any]) -> str:
    name = str(row["condition"])
    if row["pictures"] == "real":
        return f"{row['kind'].capitalize()}: {name} (real)"
    if width := re.fullmatch(r"plants (\d+) px wide", name):
        low, high = (
            height_m(PLANTS_M["Young plants"], int(width[1]), CAMERAS_PX[each])
            for each in CAMERAS_PX
            if "video" in each
        )
        caution = " (higher than advised)" * (int(width[1]) < ADVISED_PLANT_PX)
        return f"Young plants from {low:.0f} m at 1080p, or {high:.0f} m at 4K{caution}"
    name = PLAIN_CONDITIONS.get(name, name.replace("tilted", "camera tilted"))
    return name[0].upper() + name[1:]
