"""Plant cut-outs and drawn rosettes on many kinds of ground, for the variety that the real pictures lack."""

import cv2
import numpy as np

from tobaccostream.simulation import drawing
from tobaccostream.training.crops import LEAST_SHOWN, Pyramid, log_uniform, plant_size
from tobaccostream.training.labelled import Labelled
from tobaccostream.training.scenery import SCENE_PX, Scenery, one

# The shares of scenes that have each thing.
WILD, FILM, LITTER, VERGE, AILING = 0.08, 0.25, 0.3, 0.2, 0.3
CLOSED, TOUCHING, LOW_SUN = 0.3, 0.35, 0.3
SHORT_SHADOW, LONG_SHADOW = 0.16, 0.5  # plant widths. A long one lies apart from its plant, in the same shape
# Under these widths, not even a person could part such plants.
LEAST_CLOSED_PX, LEAST_TOUCHING_PX = 23, 16
YELLOWED = np.array([0.9, 1.15, 1.45])  # gains on a leaf's blue, green and red


class Nursery:
    """Makes labelled scenes from families of sprites, squares of real ground and pictures without tobacco."""

    def __init__(
        self,
        families: list[list[np.ndarray]],
        ground: list[list[np.ndarray]],
        backdrops: list[Pyramid],
        rng: np.random.Generator,
    ) -> None:
        self.rng, self.scenery = rng, Scenery(ground, backdrops, rng)
        self.real = [family for family in families if family]
        self.drawn = [
            [drawing.rosette(rng, colour, int(rng.integers(*leaves))) for _ in range(16)]
            for colour in [*drawing.GREENS, drawing.YELLOW]
            for leaves in ((4, 8), (8, 14), (14, 24))
        ]

    def scene(self) -> Labelled:
        rng, scenery = self.rng, self.scenery
        plant_px = plant_size(rng)
        canvas = scenery.ground(plant_px)
        if rng.random() < WILD:
            scenery.wilderness(canvas)
            return Labelled(canvas, np.empty((0, 4)))

        step, row_step = plant_px * self._spacing(plant_px)
        field_edge = SCENE_PX * (rng.uniform(0.4, 0.7) if rng.random() < VERGE else 1)
        rows = np.arange(rng.uniform(0, plant_px), field_edge, row_step)
        places = np.array([(x, y) for x in rows for y in np.arange(rng.uniform(-step, 0), SCENE_PX + step, step)])
        places += rng.normal(0, step * rng.uniform(0.03, 0.1), places.shape)
        cast = rng.normal(0, plant_px * (LONG_SHADOW if rng.random() < LOW_SUN else SHORT_SHADOW), 2)

        if rng.random() < FILM:
            scenery.film(canvas, rows, places, plant_px)
        if rng.random() < LITTER:
            scenery.litter(canvas, rows, plant_px)
        scenery.weeds(canvas, plant_px)
        if field_edge < SCENE_PX:
            scenery.verge(canvas, min(field_edge + plant_px, SCENE_PX), plant_px, cast)
        alive = rng.random(len(places)) > rng.uniform(0, 0.3 if step > plant_px else 0.15)
        return self._plant(canvas, rng.permutation(places[alive]), plant_px, cast)

    def _spacing(self, plant_px: float) -> np.ndarray:
        """Return the steps along a row and between rows, in plant widths."""
        rng = self.rng
        if plant_px > LEAST_CLOSED_PX and rng.random() < CLOSED:
            return rng.uniform((0.5, 0.95), (0.75, 1.7))
        if plant_px > LEAST_TOUCHING_PX and rng.random() < TOUCHING:
            return rng.uniform((0.62, 1.4), (1.05, 4.5))
        return np.array([log_uniform(rng, 1.05, 3.2), rng.uniform(1.4, 4.5)])

    def _plant(self, canvas: np.ndarray, places: np.ndarray, plant_px: float, cast: np.ndarray) -> Labelled:
        sprites, depth = self._sprites(len(places), plant_px), self.rng.uniform(0.05, 0.85)
        for sprite, place in zip(sprites, places):
            drawing.paste(canvas, sprite, place + cast, shadow=depth)
        found = []
        for sprite, place in zip(sprites, places):
            drawing.paste(canvas, sprite, place + cast / 3, shadow=depth / 2)  # on its neighbours' leaves
            found.append(drawing.outline(sprite) + np.tile(drawing.paste(canvas, sprite, place), 2))
        return Labelled(canvas, np.reshape(found, (-1, 4))).trimmed(self.rng.uniform(*LEAST_SHOWN))

    def _sprites(self, count: int, plant_px: float) -> list[np.ndarray]:
        """Return one field's plants: of one family and colour, with some yellowed and some stunted."""
        rng = self.rng
        real = self.real and rng.random() < 0.75
        family = one(rng, [*self.real, max(self.real, key=len)] if real else self.drawn)
        tint = np.ones(3)
        if real and rng.random() < 0.5:
            solid = np.concatenate([sprite[sprite[..., 3] > 250, :3] for sprite in family[:8]])
            tint = one(rng, list(drawing.GREENS)) / solid.mean(0)
        contrast, spread = log_uniform(rng, 0.9, 1.7), rng.uniform(0.06, 0.25)
        ailing = 0.18 if rng.random() < AILING else 0.03
        sprites = []
        for _ in range(count):
            colour = tint * rng.normal(1, 0.06) * YELLOWED ** (rng.uniform(0.5, 1.2) * (rng.random() < ailing))
            size = plant_px * (1 if real else 1.2) * min(np.exp(rng.normal(0, spread)), 1.35)
            size *= rng.uniform(0.4, 0.7) if rng.random() < ailing else 1
            sprite = drawing.posed(one(rng, family), max(size, 8), rng.uniform(0, 360), rng.uniform(0.82, 1))
            mix = np.diag([*(colour * contrast), 1])
            mix[:3, 3] = (1 - contrast) * colour * sprite[..., :3].sum((0, 1)) / max(sprite[..., 3].sum(), 1)
            sprites.append(cv2.transform(sprite, mix))
        return sprites
