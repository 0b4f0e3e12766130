"""Render the bundled sample: `python -m tobaccostream.simulation.sample FOLDER`."""

import json
import sys
from pathlib import Path

import numpy as np

from tobaccostream.simulation import camera, field, scoring
from tobaccostream.simulation.flight import Flight, legs

MARGIN_M = np.array([4.0, 2.0])
FLIGHT = Flight(legs((7.5, 3.2), 2, 5, 11, 9), speed=3, seed=11)


def planting() -> field.Planting:
    """A plot with bare ground all round, so that the flight sees every plant whole."""
    plot = field.plant((12.5, 13.5), seed=11)
    return field.Planting((21, 18), plot.plants + MARGIN_M, plot.diameters, plot.gaps + MARGIN_M)


def render(folder: Path) -> None:
    truth = planting()
    assert scoring.owed(FLIGHT, truth.plants, truth.diameters).all()
    camera.film(
        field.draw(truth, 130, seed=11, weed_m=0.15),
        FLIGHT,
        folder / "sample.mp4",
        wind_m=0.008,
        crf="27",
        preset="slow",
    )
    (folder / "sample.SRT").write_text(camera.subtitles(FLIGHT), encoding="utf-8")
    facts = {"footage": "rendered", "plants": len(truth.plants), "empty_places": len(truth.gaps)}
    (folder / "sample.json").write_text(json.dumps(facts, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    render(Path(sys.argv[1]))
