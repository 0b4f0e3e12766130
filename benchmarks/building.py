"""Render or script the benchmarks' inputs: `python benchmarks/building.py NAME...`."""

import json
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import raster
import shapely
from inputs import built, place

import tobaccostream
from tobaccostream import geometry
from tobaccostream.geometry import boxes
from tobaccostream.outputs import audit_sheet, folder, gallery
from tobaccostream.outputs.album import Album
from tobaccostream.pipeline import auditing, checking
from tobaccostream.simulation import camera, drawing, field, sample, seasons
from tobaccostream.simulation.flight import HOME, METRES_PER_DEGREE, Flight, legs
from tobaccostream.simulation.scripted import Script
from tobaccostream.support.storage import bundled
from tobaccostream.training.teaching import checker

SAMPLE = bundled("samples") / "sample.mp4"
PX_PER_M = 110
PLANTING = field.plant((70, 70), seed=21, bend_m=1)
FLIGHT = Flight(legs((14, 10), 6, 8, 50, 12), 5, (1920, 1080), seed=21)  # a little over a minute
MISSION = Flight(legs((19, 11), 4, 11, 48, 25), 5, (4000, 2500), rate=1, seed=22)  # a photo of 10 MP each second
SEASON_SEED = 8000
CLICKS = 60


def scripted_days(seed: int = SEASON_SEED) -> seasons.Pair:
    """Return two flights over one field of 70,000 plants."""
    rng = np.random.default_rng(seed)
    season = seasons.grown(field.plant((213, 213), seed, bend_m=1, diameter_m=0.25), rng, 0.1, in_patches=0.3)
    first = Flight(legs((4, 2), 30, 7.07, 209, 12), 5, (1920, 1080), rate=3, slope_deg=0.5, bumps_m=0.3)
    second = replace(first, route=legs((2, 208), 25, 8.45, 209, 14, heading_deg=90), gps_shift_m=(3, 0), seed=1)
    scripts = (Script(2, missed=0.03, false_boxes=3, telemetry=True, source=name) for name in ("earlier", "later"))
    return seasons.Pair(season, (first, second), tuple(scripts), "large")


def _drawn() -> field.Field:
    return field.draw(PLANTING, PX_PER_M, seed=21, weed_m=0.15)


def _woods() -> field.Field:
    """Return the same ground with no crop: tree crowns and bushes."""
    bare, rng = field.draw(PLANTING.only(lambda xy: xy[:, 0] < 0), PX_PER_M, seed=21), np.random.default_rng(21)
    size = bare.soil.shape[1::-1]
    is_wooded = drawing.noise(rng, size, 8 * PX_PER_M) > -0.5
    cv2.copyTo(drawing.foliage(rng, size, drawing.GREENS[1] * 0.7, 5), is_wooded.astype(np.uint8), bare.soil)
    bushes = [drawing.bush(rng, drawing.GREENS[0]) for _ in range(12)]
    for spot in rng.uniform(0, size, (2000, 2)):
        bush = drawing.posed(bushes[rng.integers(12)], PX_PER_M * rng.uniform(0.3, 2), rng.uniform(0, 360))
        drawing.paste(bare.soil, bush, spot)
    return bare


def _true_boxes(planting: field.Planting, flight: Flight, frame: int) -> np.ndarray:
    centres, px_per_m = flight.to_picture(frame, planting.plants, flight.canopy_m)
    found = boxes.from_centres(centres, (0.9 * planting.diameters * px_per_m)[:, None])
    return boxes.clip(found[geometry.margin(centres, flight.size) > 0], flight.size)


def _video(ground: Callable[[], field.Field], path: Path) -> None:
    camera.film(ground(), FLIGHT, path, preset="superfast")
    path.with_suffix(".SRT").write_text(camera.subtitles(FLIGHT), encoding="utf-8")


def _photos(ground: Callable[[], field.Field], path: Path) -> None:
    path.mkdir()
    drawn = ground()
    for frame in range(len(MISSION)):
        camera.photograph(drawn, MISSION, frame, path / f"DJI_{frame:04}.JPG")


def _labelled(pictures: int, path: Path) -> None:
    drawn, flight = _drawn(), replace(FLIGHT, size=(1280, 720))
    for part in ("images", "labels"):
        (path / part).mkdir(parents=True)
    for frame in np.linspace(0, len(flight) - 1, pictures).astype(int):
        cv2.imwrite(str(path / "images" / f"{frame}.jpg"), camera.picture(drawn, flight, frame))
        shares = _true_boxes(PLANTING, flight, frame) / np.tile(flight.size, 2)
        rows = np.c_[np.zeros(len(shares)), boxes.centres(shares), boxes.sides(shares)]
        np.savetxt(path / "labels" / f"{frame}.txt", rows, "%g")


def _boundary(west: float, south: float, side_m: float, across: int, path: Path) -> None:
    """Write a square of `across` by `across` plots."""
    features, step = [], side_m / across
    for row, column in np.ndindex(across, across):
        corner = np.array([west + column * step, south + row * step])
        degrees = np.array([corner, corner + step]) / METRES_PER_DEGREE[::-1] + HOME[::-1]
        outline = shapely.geometry.mapping(shapely.box(*degrees.ravel()))
        features.append({"type": "Feature", "properties": {"name": f"{row}-{column}"}, "geometry": outline})
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}), encoding="utf-8")


def _season(video: Callable[[], Path], flight: Flight, fields: int, path: Path) -> None:
    """Write one video as so many fields, a kilometre and a day apart."""
    for number in range(fields):
        (copy := path / f"field-{number}" / f"DJI_{number:04}.MP4").parent.mkdir(parents=True)
        empty_box = (8 + number).to_bytes(4) + b"free" + bytes(number)  # or it would be known as a copy
        copy.write_bytes(video().read_bytes() + empty_box)
        moved, start = replace(flight, gps_shift_m=(1000 * number, 0)), camera.TAKE_OFF + timedelta(days=number)
        copy.with_suffix(".SRT").write_text(camera.subtitles(moved, start=start), encoding="utf-8")


def _telemetry(path: Path) -> None:
    """Write three hours of cues, which are as many as an hour has at 30 frames/s."""
    path.write_text(camera.subtitles(Flight(legs((0, 0), 54, 8, 1000, 12), 5, rate=10)), encoding="utf-8")


def _checked(result: str, planting: Callable[[], field.Planting], flight: Flight, path: Path) -> None:
    """Copy a result, and answer its audit as a user would."""
    survey, truth = tobaccostream.audit(shutil.copytree(built(result), path)), planting()
    shots = survey.field_map.shots
    cells = checking.cells(survey.run.audit)
    answers, _ = checker.answers(cells, lambda look: _true_boxes(truth, flight, shots[look].index), CLICKS)
    audit_sheet.answer(auditing.sheet_of(path), answers)


def _scripted(day: int, path: Path) -> None:
    """Write a scripted count with pictures of noise, which cost as much as real ones."""
    survey = scripted_days().surveyed(day)
    album, picture = Album(), np.random.default_rng(0).integers(90, 150, (180, 320, 1), np.uint8).repeat(3, 2)
    for _ in survey.field_map.shots:
        album.add(picture, picture)
    path.mkdir()
    folder.write(replace(survey, gallery=gallery.make(survey, album)), path)


BUILDERS: dict[str, Callable[[Path], object]] = {
    "sample.mp4": lambda path: [shutil.copy(each, path.parent) for each in (SAMPLE, SAMPLE.with_suffix(".SRT"))],
    "sample.SRT": partial(shutil.copy, SAMPLE.with_suffix(".SRT")),
    "flight.mp4": partial(_video, _drawn),
    "woods.mp4": partial(_video, _woods),
    "hour.SRT": _telemetry,
    "photo.jpg": lambda path: camera.photograph(_drawn(), MISSION, 5, path),
    "tile.jpg": lambda path: camera.photograph(_drawn(), replace(FLIGHT, size=(1280, 720)), 0, path),
    "photos": partial(_photos, _drawn),
    "photos-of-woods": partial(_photos, _woods),
    "plot.tif": lambda path: raster.render(path, 17),
    "farm.tif": lambda path: raster.render(path, 270),
    "labels-5": partial(_labelled, 5),
    "labels-200": partial(_labelled, 200),
    "plot.geojson": partial(_boundary, 3.5, 1.5, 14, 1),
    "plots-25.geojson": partial(_boundary, 10, 10, 50, 5),
    "plots-400.geojson": partial(_boundary, 0, 0, 213, 20),
    "season-2": partial(_season, lambda: SAMPLE, sample.FLIGHT, 2),
    "season-6": partial(_season, lambda: built("flight.mp4"), FLIGHT, 6),
    "sample-result": lambda path: tobaccostream.count(built("sample.mp4"), path),
    "flight-result": lambda path: tobaccostream.count(built("flight.mp4"), path),
    "sample-checked": partial(_checked, "sample-result", sample.planting, sample.FLIGHT),
    "flight-checked": partial(_checked, "flight-result", lambda: PLANTING, FLIGHT),
    "earlier-70000": partial(_scripted, 0),
    "later-70000": partial(_scripted, 1),
}


if __name__ == "__main__":
    for wanted in sys.argv[1:]:
        shutil.rmtree(place(wanted).parent, ignore_errors=True)  # what an interrupted build left
        place(wanted).parent.mkdir(parents=True)
        BUILDERS[wanted](place(wanted))
        place(wanted).with_name(".built").touch()
