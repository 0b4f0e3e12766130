"""All that a drawn scene holds besides tobacco: ground, film, litter, weeds and scrub, some of it made to mislead."""

from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np

from tobaccostream.simulation import drawing
from tobaccostream.training.crops import Pyramid, log_uniform
from tobaccostream.training.cutouts import GROUND_PLANT_PX

Choice = TypeVar("Choice")
SCENE_PX = 320
SIZE = (SCENE_PX, SCENE_PX)


def one(rng: np.random.Generator, choices: Sequence[Choice]) -> Choice:
    return choices[int(rng.integers(len(choices)))]


class Scenery:
    """Draws on a scene's canvas, from squares of real ground and pictures without tobacco. Rows run down it."""

    def __init__(self, ground: list[list[np.ndarray]], backdrops: list[Pyramid], rng: np.random.Generator) -> None:
        self.rng, self.squares, self.backdrops = rng, [squares for squares in ground if squares], backdrops
        self.tufts = [drawing.weed(rng, colour) for colour in drawing.GREENS for _ in range(25)]
        self.shrubs = [drawing.bush(rng, colour) for colour in drawing.GREENS for _ in range(15)]

    def ground(self, plant_px: float) -> np.ndarray:
        rng = self.rng
        colour, kind = one(rng, list(drawing.SOILS)) * rng.normal(1, 0.05, 3), rng.random()
        if kind < 0.12 and self.backdrops:
            return cv2.resize(one(rng, self.backdrops).crop(rng).image, SIZE)
        if kind < 0.35 or not self.squares:
            return drawing.soil(rng, SIZE, colour, plant_px)
        squares = [square for _ in range(3) for square in one(rng, self.squares)]
        side = int(len(squares[0]) * plant_px / GROUND_PLANT_PX * rng.uniform(0.85, 1.3))
        count = SCENE_PX // side + 1

        def square() -> np.ndarray:
            small = cv2.resize(one(rng, squares), (side, side), interpolation=cv2.INTER_AREA)
            return np.rot90(small, int(rng.integers(4)))

        canvas = np.vstack([np.hstack([square() for _ in range(count)]) for _ in range(count)])[:SCENE_PX, :SCENE_PX]
        broad = cv2.blur(canvas, (side, side))
        canvas = cv2.addWeighted(canvas, 1, broad, -0.6, 0) + (0.6 * broad.mean((0, 1))).astype(np.float32)
        return cv2.convertScaleAbs(canvas * (colour / canvas.mean((0, 1)) if kind < 0.55 else 1))

    def film(self, canvas: np.ndarray, rows: np.ndarray, places: np.ndarray, plant_px: float) -> None:
        """Lay creased film on the rows, with the sun's glare on it, and a hole at every place, planted or not."""
        rng = self.rng
        creases = drawing.noise(rng, SIZE, plant_px * log_uniform(rng, 0.07, 0.4), stretch=rng.choice([0.3, 1, 8]))
        sun = drawing.noise(rng, SIZE, SCENE_PX / 2) * rng.uniform(0, 0.9)
        glare = rng.uniform(80, 230) * (creases + sun - 1.3).clip(0, 1) + 35 * sun.clip(0)
        film = one(rng, list(drawing.FILMS)) * (1 + 0.12 * creases[..., None]) + glare[..., None]
        half_width = plant_px * (log_uniform(rng, 0.45, 2.2) + 0.06 * drawing.noise(rng, SIZE, plant_px))
        cover = abs(np.arange(SCENE_PX)[:, None] - rows).min(1) < half_width

        holes, hole_px = np.zeros(SIZE, np.uint8), plant_px * rng.uniform(0.35, 1.05)
        for place in places if rng.random() < 0.75 else ():
            cv2.ellipse(holes, (place.tolist(), (hole_px * rng.uniform(0.7, 1.2, 2)).tolist(), 30), 255, -1)
        is_hole = cv2.blur(holes, (5, 5)) + 35 * drawing.noise(rng, SIZE, plant_px / 5) > 150
        opacity = (cover & ~is_hole)[..., None] * rng.uniform(0.5, 1)
        depth = np.where(is_hole, rng.uniform(0.25, 1.2), 1)[..., None]
        canvas[:] = (canvas * depth * (1 - opacity) + film * opacity).clip(0, 255)

    def litter(self, canvas: np.ndarray, rows: np.ndarray, plant_px: float) -> None:
        """Run drip lines along the rows, and strew stones, scraps of plastic and fallen leaves."""
        rng = self.rng
        for x in rows + rng.normal(0, plant_px / 5) if rng.random() < 0.5 else ():
            ends = (int(x), 0), (int(x + rng.normal(0, 3)), SCENE_PX)
            cv2.line(canvas, *ends, [rng.uniform(20, 70)] * 3, 1 + int(plant_px / 24), cv2.LINE_AA)
        for _ in range(rng.integers(5, 40)):
            colour = rng.uniform(0.3, 1.15) * np.array(one(rng, [(225, 225, 225), (150, 195, 215), (170, 185, 200)]))
            corners = rng.uniform(0, SCENE_PX, 2) + rng.normal(0, plant_px * rng.uniform(0.04, 0.28, 2), (7, 2))
            outline = cv2.convexHull(corners.astype(np.int32))
            cv2.fillPoly(canvas, [outline + 1], (40, 45, 50), cv2.LINE_AA)
            cv2.fillPoly(canvas, [outline], colour.clip(0, 255).tolist(), cv2.LINE_AA)

    def weeds(self, canvas: np.ndarray, plant_px: float) -> None:
        rng = self.rng
        for _ in range(int(rng.choice([0, 0.03, 0.1, 0.35]) * (SCENE_PX / plant_px) ** 2)):
            weed = drawing.posed(one(rng, self.tufts), plant_px * log_uniform(rng, 0.4, 1.8), rng.uniform(0, 360))
            drawing.paste(canvas, weed, rng.uniform(0, SCENE_PX, 2))

    def verge(self, canvas: np.ndarray, left: float, plant_px: float, cast: np.ndarray) -> None:
        """Fill the scene to the right of `left` with weeds that stand alone and cast shadows, as plants do."""
        rng = self.rng
        for _ in range(int(rng.uniform(0.03, 0.2) * (SCENE_PX - left) * SCENE_PX / plant_px**2) + 1):
            sprite = one(rng, self.shrubs if rng.random() < 0.6 else self.tufts)
            sprite = drawing.posed(sprite, plant_px * log_uniform(rng, 0.6, 2.6), rng.uniform(0, 360))
            place = rng.uniform((left, 0), SCENE_PX)
            drawing.paste(canvas, sprite, place + cast, shadow=rng.uniform(0.3, 0.8))
            drawing.paste(canvas, sprite, place)

    def wilderness(self, canvas: np.ndarray) -> None:
        rng = self.rng
        for _ in range(2):
            green = drawing.foliage(rng, SIZE, one(rng, list(drawing.GREENS)), log_uniform(rng, 1, 6))
            cover = drawing.noise(rng, SIZE, log_uniform(rng, 30, 160)) + 0.3 * drawing.noise(rng, SIZE, 5) > 0
            canvas[np.roll(cover, (5, 5), (0, 1))] //= 2
            canvas[cover] = green[cover]
        if rng.random() < 0.6:  # crowns and shrubs: sunlit sprays of leaves, heaped over their own shade
            spray_px, light = log_uniform(rng, 14, 70), log_uniform(rng, 0.7, 1.9)
            for middle in rng.uniform(0, SCENE_PX, (rng.integers(1, 7), 2)):
                start = rng.integers(len(self.tufts) - 8)
                for place in rng.normal(middle, 2 * spray_px, (rng.integers(15, 90), 2)):
                    spray = drawing.posed(one(rng, self.tufts[start : start + 8]), spray_px, rng.uniform(0, 360))
                    drawing.paste(canvas, spray, place + spray_px / 8, shadow=0.7)
                    drawing.paste(canvas, cv2.multiply(spray, (*[light * rng.uniform(0.6, 1.2)] * 3, 1)), place)
