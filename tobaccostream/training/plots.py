"""Pictures of a training: what the labels are like, and how it went."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tobaccostream.geometry import boxes
from tobaccostream.training.labelled import Labelled


def labels(pictures: list[Labelled], path: Path) -> None:
    shares = np.vstack([picture.boxes / np.tile(picture.size, 2) for picture in pictures])
    sides = np.vstack([boxes.sides(picture.boxes) for picture in pictures])
    figure = Figure((12, 3.6), layout="constrained")
    counts, places, shapes = figure.subplots(1, 3)
    counts.hist([len(picture.boxes) for picture in pictures], 20)
    counts.set(xlabel="plants in a picture", ylabel="pictures")
    places.hist2d(*boxes.centres(shares).T, 25, [(0, 1), (0, 1)], cmap="Blues")
    places.set(xlabel="centre x", ylabel="centre y", ylim=(1, 0))
    shapes.hist2d(*sides.T, 25, cmap="Blues")
    shapes.set(xlabel="width, px", ylabel="height, px")
    figure.savefig(path)


def curves(history: list[dict[str, float]], path: Path) -> None:
    figure = Figure((10, 3.6), layout="constrained")
    for axes, keys in zip(figure.subplots(1, 2), (["loss"], ["precision", "recall", "map50", "map50_95"])):
        for key in keys:
            axes.plot([each["step"] for each in history], [each.get(key) for each in history], marker=".", label=key)
        axes.set(xlabel="step")
        axes.legend()
    figure.savefig(path)
