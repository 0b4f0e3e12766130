"""Plant cut-outs and drawn rosettes on many kinds of ground, for the variety that the real pictures lack."""

import cv2
import numpy as np

from tobaccostream.simulation import drawing
from tobaccostream.training.crops import Pyramid, log_uniform, plant_size
from tobaccostream.training.cutouts import GROUND_PLANT_PX
from tobaccostream.training.labelled import Labelled

SCENE_PX = 320
SIZE = (SCENE_PX, SCENE_PX)


class Nursery:
    """Makes labelled scenes from families of sprites, squares of real ground and pictures without tobacco."""

    def __init__(
        self,
        families: list[list[np.ndarray]],
        ground: list[list[np.ndarray]],
        backdrops: list[Pyramid],
        rng: np.random.Generator,
    ) -> None:
        self.rng, self.ground, self.backdrops = rng, [squares for squares in ground if squares], backdrops
        self.real = [family for family in families if family]
        self.drawn = [
            [drawing.rosette(rng, colour, int(rng.integers(*leaves))) for _ in range(16)]
            for colour in [*drawing.GREENS, drawing.YELLOW]
            for leaves in ((4, 8), (8, 14), (14, 24))
        ]
        self.weeds = [drawing.weed(rng, colour) for colour in drawing.GREENS for _ in range(25)]

    def scene(self) -> Labelled:
        rng = self.rng
        plant_px = plant_size(rng)
        canvas = self._ground(plant_px)
        if rng.random() < 0.08:
            return Labelled(self._wilderness(canvas), np.empty((0, 4)))
        touching = rng.random() < 0.4
        step = plant_px * (rng.uniform(0.62, 1.05) if touching and plant_px > 16 else rng.uniform(1.05, 2.4))
        rows = np.arange(rng.uniform(0, plant_px), SCENE_PX, plant_px * rng.uniform(1.4, 4.5))
        if rng.random() < 0.22:
            self._film(canvas, rows, plant_px)
        for _ in range(int(rng.choice([0, 0.03, 0.1, 0.35]) * (SCENE_PX / plant_px) ** 2)):
            weed = drawing.posed(self._one(self.weeds), plant_px * log_uniform(rng, 0.4, 1.8), rng.uniform(0, 360))
            drawing.paste(canvas, weed, rng.uniform(0, SCENE_PX, 2))
        places = np.array([(x, y) for x in rows for y in np.arange(rng.uniform(-step, 0), SCENE_PX + step, step)])
        places += rng.normal(0, step * rng.uniform(0.03, 0.1), places.shape)
        return self._plant(canvas, rng.permutation(places[rng.random(len(places)) > rng.uniform(0, 0.25)]), plant_px)

    def _one(self, choices: list) -> np.ndarray:
        return choices[self.rng.integers(len(choices))]

    def _plant(self, canvas: np.ndarray, places: np.ndarray, plant_px: float) -> Labelled:
        rng = self.rng
        real = self.real and rng.random() < 0.75
        family = self._one([*self.real, max(self.real, key=len)] if real else self.drawn)
        tint = np.ones(3)
        if real and rng.random() < 0.5:
            solid = np.concatenate([sprite[sprite[..., 3] > 250, :3] for sprite in family[:8]])
            tint = self._one(list(drawing.GREENS)) / solid.mean(0)
        contrast, spread = log_uniform(rng, 0.9, 1.7), rng.uniform(0.06, 0.25)
        sprites = []
        for _ in places:
            colour = tint * rng.normal(1, 0.06) * (np.array([0.9, 1.15, 1.45]) if rng.random() < 0.04 else 1)
            size = plant_px * (1 if real else 1.2) * min(np.exp(rng.normal(0, spread)), 1.35)
            size *= rng.uniform(0.45, 0.7) if rng.random() < 0.06 else 1
            sprite = drawing.posed(self._one(list(family)), max(size, 8), rng.uniform(0, 360), rng.uniform(0.82, 1))
            mix = np.diag([*(colour * contrast), 1])
            mix[:3, 3] = (1 - contrast) * colour * sprite[..., :3].sum((0, 1)) / max(sprite[..., 3].sum(), 1)
            sprites.append(cv2.transform(sprite, mix))
        cast, depth = rng.normal(0, plant_px * 0.16, 2), rng.uniform(0.05, 0.85)
        for sprite, place in zip(sprites, places):
            drawing.paste(canvas, sprite, place + cast, shadow=depth)
        found = []
        for sprite, place in zip(sprites, places):
            drawing.paste(canvas, sprite, place + cast / 3, shadow=depth / 2)  # on its neighbours' leaves
            found.append(drawing.outline(sprite) + np.tile(drawing.paste(canvas, sprite, place), 2))
        return Labelled(canvas, np.reshape(found, (-1, 4))).trimmed()

    def _ground(self, plant_px: float) -> np.ndarray:
        rng = self.rng
        colour, kind = self._one(list(drawing.SOILS)) * rng.normal(1, 0.05, 3), rng.random()
        if kind < 0.12 and self.backdrops:
            return cv2.resize(self.backdrops[rng.integers(len(self.backdrops))].crop(rng).image, SIZE)
        if kind < 0.35 or not self.ground:
            return drawing.soil(rng, SIZE, colour, plant_px)
        squares = [square for _ in range(3) for square in self._one(self.ground)]
        side = int(len(squares[0]) * plant_px / GROUND_PLANT_PX * rng.uniform(0.85, 1.3))
        count = SCENE_PX // side + 1

        def square() -> np.ndarray:
            small = cv2.resize(self._one(squares), (side, side), interpolation=cv2.INTER_AREA)
            return np.rot90(small, int(rng.integers(4)))

        canvas = np.vstack([np.hstack([square() for _ in range(count)]) for _ in range(count)])[:SCENE_PX, :SCENE_PX]
        broad = cv2.blur(canvas, (side, side))
        canvas = cv2.addWeighted(canvas, 1, broad, -0.6, 0) + (0.6 * broad.mean((0, 1))).astype(np.float32)
        return cv2.convertScaleAbs(canvas * (colour / canvas.mean((0, 1)) if kind < 0.55 else 1))

    def _film(self, canvas: np.ndarray, rows: np.ndarray, plant_px: float) -> None:
        rng = self.rng
        creases = drawing.noise(rng, SIZE, plant_px / 10, stretch=rng.choice([0.5, 8]))[..., None]
        film = self._one(list(drawing.FILMS)) * (1 + 0.12 * creases) + 110 * (creases - 1.3).clip(0, 1)
        edge = plant_px * (rng.uniform(0.45, 1) + 0.06 * drawing.noise(rng, SIZE, plant_px))
        cover = (abs(np.arange(SCENE_PX)[:, None] - rows).min(1) < edge)[..., None] * rng.uniform(0.5, 1)
        canvas[:] = (canvas * (1 - cover) + film * cover).clip(0, 255)

    def _wilderness(self, canvas: np.ndarray) -> np.ndarray:
        rng = self.rng
        for _ in range(2):
            green = drawing.foliage(rng, SIZE, self._one(list(drawing.GREENS)), log_uniform(rng, 1, 6))
            cover = drawing.noise(rng, SIZE, log_uniform(rng, 30, 160)) + 0.3 * drawing.noise(rng, SIZE, 5) > 0
            canvas[np.roll(cover, (5, 5), (0, 1))] //= 2
            canvas[cover] = green[cover]
        if rng.random() < 0.6:  # crowns and shrubs: sunlit sprays of leaves, heaped over their own shade
            spray_px, light = log_uniform(rng, 14, 70), log_uniform(rng, 0.7, 1.9)
            for middle in rng.uniform(0, SCENE_PX, (rng.integers(1, 7), 2)):
                start = rng.integers(len(self.weeds) - 8)
                for place in rng.normal(middle, 2 * spray_px, (rng.integers(15, 90), 2)):
                    spray = drawing.posed(self._one(self.weeds[start : start + 8]), spray_px, rng.uniform(0, 360))
                    drawing.paste(canvas, spray, place + spray_px / 8, shadow=0.7)
                    drawing.paste(canvas, cv2.multiply(spray, (*[light * rng.uniform(0.6, 1.2)] * 3, 1)), place)
        return canvas
