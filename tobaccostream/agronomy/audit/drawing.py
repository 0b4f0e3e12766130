"""Draw cells by priority sampling (Duffield, Lund and Thorup), in which the first so many are always a fair sample.

A cell's priority is its weight over a random number, and cells are drawn from the highest down. Given the priority of
the first cell left out, each cell's chance of being in is its weight over that, or else 1.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from tobaccostream.agronomy.audit.cells import Cells
from tobaccostream.agronomy.audit.framing import Framed, Framer
from tobaccostream.agronomy.audit.settings import AUDIT


@dataclass(frozen=True)
class Drawn:
    """What the estimate needs of a cell. It is plain JSON."""

    weight: float
    next_priority: float  # of the cell after it, or 0 if there is none
    counted: int
    is_spare: bool  # it holds no planting place that the count knows of
    plot: str
    with_edge: float = 1  # the plot's plants over those that can be checked; the rest are at the edge of every picture


def draw(cells: Cells, frame: Framer, seed: int | list[int], rounds: int = 1) -> tuple[list[Drawn], list[Framed]]:
    """Each further round goes on from where the last ended."""
    priority = cells.weight / (1 - np.random.default_rng(seed).random(len(cells.weight)))
    allowed = rounds * np.array([AUDIT.places, AUDIT.cells, AUDIT.open_cells])
    spent, chosen, framed, left_out = np.zeros(3, int), [], [], 0.0
    met, shown = Counter[str](), Counter[str]()  # counted plants, by plot: in the cells drawn, and in their outlines
    plants = np.bincount(cells.cell[: cells.plants], minlength=len(priority)).tolist()
    for cell in np.argsort(-priority, kind="stable").tolist():
        if view := frame(cell):
            spent += cells.room[cell], 1, cells.is_open[cell]
            if (spent > allowed).any():
                left_out = float(priority[cell])
                break
            chosen.append(cell)
            framed.append(view)
            shown[cells.plot[cell]] += view.counted
        met[cells.plot[cell]] += plants[cell]
    drawn = [
        Drawn(
            weight=float(cells.weight[cell]),
            next_priority=after,
            counted=view.counted,
            is_spare=bool(view.sites.min() >= len(cells.places)),
            plot=cells.plot[cell],
            with_edge=max(met[cells.plot[cell]], 1) / max(shown[cells.plot[cell]], 1),
        )
        for cell, view, after in zip(chosen, framed, [*priority[chosen[1:]].tolist(), left_out])
    ]
    return drawn, framed
