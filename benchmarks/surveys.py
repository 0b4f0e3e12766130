"""Count rendered surveys whose every plant is known: `python benchmarks/surveys.py [NAME...] [--seed N]`.

With `--cutouts FOLDER` (pictures and labels, with masks in `plants` beside them) the plants are real ones.
Renders are kept in the temp folder.
"""

import argparse
import tempfile
import time
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import cv2
import numpy as np

import tobaccostream
from tobaccostream.simulation import camera, field, scoring
from tobaccostream.simulation.flight import Flight, legs


@dataclass(frozen=True)
class Case:
    size_m: tuple[float, float]
    flights: tuple[Flight, ...]  # a second one is flown later, in other light
    px_per_m: float = 110
    irregularity: float = 1
    photo_every: int = 0  # frames; 0 is video
    telemetry: bool = True


MISSION = Flight(legs((30, 18), 7, 8.65, 64.8, 30), 3.6, (5280, 3956), rate=1.5, barrel=0.1)
CASES = {
    "80% overlap, 2 m/s": Case((34, 30), (Flight(legs((11, 12), 6, 2.3, 9, 8, heading_deg=20), 2),), 130),
    "30% overlap, 8 m/s": Case((64, 64), (Flight(legs((14, 14), 6, 10, 34, 10, heading_deg=-12), 8),), telemetry=False),
    "turning, 20° hill": Case(
        (52, 48),
        (Flight(legs((14, 36), 6, 5, 16, 17.5, heading_deg=90, turning=1), 4, slope_deg=20, bumps_m=0.4),),
    ),
    "machine rows": Case((50, 40), (Flight(legs((9, 9), 6, 6, 20, 9), 5),), irregularity=0, telemetry=False),
    "tilted 30°, both ways": Case((46, 44), (Flight(legs((12, 14), 6, 4.5, 15, 7, turning=1, tilt_deg=30), 3),), 130),
    "tall plants at 4 m": Case((20, 16), (Flight(legs((4, 4), 6, 2.4, 8, 4), 2, canopy_m=0.8),), 260),
    "battery change": Case(
        (50, 40),
        (
            Flight(legs((9, 9), 3, 6, 20, 9), 4),
            Flight(legs((21, 9), 4, 6, 20, 10.5, turning=1), 4, take_off_m=2, gps_shift_m=(3, 0)),
        ),
    ),
    "photo mission": Case((112, 102), (MISSION,), 100, photo_every=3),
}


def cutouts(folder: Path) -> list[np.ndarray]:
    from tobaccostream.training import cutouts, labels

    masks = (folder.parent / "plants" / f"{Path(each.name).stem}.png" for each in labels.read_folder(folder))
    pairs = zip(labels.read_folder(folder), masks)
    return [sprite for picture, mask in pairs for sprite in cutouts.plants(picture, cv2.imread(str(mask), 0))]


def count(name: str, seed: int, source: Path | None) -> str:
    case = CASES[name]
    rng = np.random.default_rng(seed)
    missing = 0.05 if case.irregularity else 0
    planting = field.plant(
        case.size_m, seed, heading_deg=rng.uniform(0, 180), irregularity=case.irregularity, missing=missing
    )
    folder = Path(tempfile.gettempdir()) / "tobaccostream-surveys" / f"{list(CASES).index(name)}-{seed}-{bool(source)}"
    rendered = (folder / ".done").exists()
    folder.mkdir(parents=True, exist_ok=True)
    flights, due = {}, np.zeros(len(planting.plants), bool)
    for number, flight in enumerate(case.flights):
        flight = replace(flight, seed=seed + 100 * number)
        frames = range(0, len(flight), case.photo_every) if case.photo_every else None
        due |= scoring.owed(flight, planting.plants, planting.diameters, frames)
        flights |= {f"{n:04}.jpg": (flight, n) for n in frames} if frames else {f"{number}.mp4": flight}
        if rendered:
            continue
        shadow = ((0.06, 0.04), (-0.12, -0.02))[number]
        drawn = field.draw(planting, case.px_per_m, seed, shadow, cutouts(source) if source else None)
        if number:
            drawn = replace(drawn, soil=cv2.convertScaleAbs(drawn.soil, alpha=0.75))
        for frame in frames or ():
            camera.photograph(drawn, flight, frame, folder / f"{frame:04}.jpg")
        if not frames:
            camera.film(drawn, flight, folder / f"{number}.mp4", wind_m=0.015, preset="ultrafast", crf="24")
        if case.telemetry and not frames:
            start = camera.TAKE_OFF + timedelta(minutes=25 * number)
            (folder / f"{number}.SRT").write_text(camera.subtitles(flight, start=start), encoding="utf-8")
    (folder / ".done").touch()

    start = time.perf_counter()
    survey = tobaccostream.count(folder)
    seconds = time.perf_counter() - start
    score = scoring.score(survey.field_map, survey.plants, flights, planting.plants, due)
    return (
        f"| {name} | {score.owed:,} | {score.error:+.2%} | {score.missed} | {score.doubled} | {score.false} |"
        f" {survey.summary['looks']} | {'yes' if survey.reliable else 'no'} | {seconds:.1f} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="a word from each survey's name")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cutouts", type=Path)
    arguments = parser.parse_args()
    print("| Survey | Plants | Error | Missed | Doubled | False | Looks | Reliable | Seconds |\n" + "|---" * 9 + "|")
    for each in CASES:
        if not arguments.names or any(word in each for word in arguments.names):
            print(count(each, arguments.seed, arguments.cutouts), flush=True)
