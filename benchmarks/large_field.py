"""Track 70,000 scripted plants, and write their report: `python benchmarks/large_field.py [FOLDER]`.

Given a folder, the result is kept in it.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from tobaccostream.agronomy import assessment
from tobaccostream.mapping.derive import derive
from tobaccostream.mapping.mapper import Mapper
from tobaccostream.outputs import folder, gallery
from tobaccostream.outputs.album import Album
from tobaccostream.records import Run
from tobaccostream.simulation import field, scoring, scripted
from tobaccostream.simulation.flight import Flight, legs

planting = field.plant((213, 213), seed=1, bend_m=1)
flight = Flight(legs((4, 2), 30, 7.07, 209, 12), 5, (1920, 1080), rate=3, slope_deg=0.5, bumps_m=0.3)
mapper, album, seconds = Mapper(), Album(), []
picture = np.full((360, 640, 3), 120, np.uint8)
for look in scripted.looks(planting, flight, scripted.Script(2, missed=0.03, false_boxes=3, telemetry=True)):
    start = time.perf_counter()
    mapper.add(look)
    seconds.append(time.perf_counter() - start)
    album.add(picture, picture)

start = time.perf_counter()
field_map = derive(mapper.evidence())
settled = time.perf_counter()
survey = assessment.assess(field_map, Run(["scripted"], model={"name": "scripted"}))
survey = replace(survey, gallery=gallery.make(survey, album))
with tempfile.TemporaryDirectory() as scratch:
    out = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
    out.mkdir(parents=True, exist_ok=True)
    folder.write(survey, out)
    written, report_mb = time.perf_counter(), (out / "report.html").stat().st_size / 1e6
memory_mb = psutil.Process().memory_info().rss / 1e6

due = np.ones(len(planting.plants), bool)
score = scoring.score(field_map, survey.plants, {"flight": flight}, planting.plants, due)
tenths = [each.sum() for each in np.array_split(np.array(seconds), 10)]
print(
    f"{len(flight) / flight.rate / 60:.0f} minutes of flight, {len(seconds)} looks: {score}, error {score.error:+.2%}"
)
print(
    f"tracking {sum(seconds):.1f} s; last tenth / first tenth {tenths[-1] / tenths[0]:.2f}; memory {memory_mb:.0f} MB"
)
print(f"map {settled - start:.1f} s; report and files {written - settled:.1f} s; report.html {report_mb:.1f} MB")
print({key: survey.summary[key] for key in ("row_spacing_m", "plant_spacing_m", "missing_plants", "row_count")})
print(f"true: 1.1 m, 0.55 m, {len(planting.gaps)} empty places")
