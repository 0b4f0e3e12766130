"""Draw plants, weeds and soil from nothing. Sprites are premultiplied BGRA squares."""

import cv2
import numpy as np

SPRITE_PX = 96
SOILS = np.array(
    [(105, 120, 145), (75, 115, 160), (60, 80, 135), (50, 58, 72), (140, 165, 195), (120, 128, 135), (60, 105, 140)]
)
GREENS = np.array([(105, 185, 145), (45, 125, 70), (25, 85, 40), (120, 165, 120), (55, 160, 120), (20, 70, 40)])
YELLOW = np.array((105, 205, 205))
FILMS = np.array([(32, 30, 30), (70, 60, 58), (200, 195, 190), (165, 135, 125)])


def noise(rng: np.random.Generator, size: tuple[int, int], grain_px: float, stretch: float = 1) -> np.ndarray:
    """Return smooth noise of unit spread whose blobs are `grain_px` wide and `stretch` times as tall."""
    shape = int(size[1] / max(grain_px * stretch, 1)) + 2, int(size[0] / max(grain_px, 1)) + 2
    return cv2.resize(rng.standard_normal(shape, np.float32), size, interpolation=cv2.INTER_CUBIC)


def rosette(rng: np.random.Generator, colour: np.ndarray, leaves: int) -> np.ndarray:
    """Draw a tobacco plant from above: broad leaves in a spiral, the young ones short, pale and on top."""
    side = SPRITE_PX * 2
    sprite = np.zeros((side, side, 4), np.uint8)
    along = np.linspace(0, 1, 12)
    heading, sun, plump = rng.uniform(0, 2 * np.pi), rng.uniform(0, 2 * np.pi), rng.uniform(0.2, 0.34)
    relief = rng.uniform(0.08, 0.35)
    for leaf in range(leaves):
        youth = leaf / leaves
        heading += 2.4 + rng.normal(0, 0.25)
        length = side * 0.48 * (1 - 0.75 * youth**1.8) * rng.uniform(0.75, 1)
        rib = side / 2 * (1 + 1j) + length * along * np.exp(1j * (heading + rng.normal(0, 0.15) * along))
        flank = 1j * np.exp(1j * heading) * length * plump * abs(np.sin(np.pi * along ** rng.uniform(1, 1.4))) ** 0.8
        tone = colour * rng.uniform(0.85, 1.1) * (0.85 + 0.3 * youth)
        edges = [rib + way * flank * rng.normal(1, 0.07, len(along)) for way in (1, -1)]

        shade = np.zeros((side, side), np.uint8)
        cv2.fillPoly(shade, [_pixels(np.r_[edges[0], edges[1][::-1]] + 5 * np.exp(1j * sun))], int(300 * relief))
        shade = cv2.blur(shade, (7, 7))
        sprite = cv2.multiply(sprite, cv2.merge([255 - shade] * 3 + [np.full_like(shade, 255)]), scale=1 / 255)
        for way, edge in zip((1, -1), edges):
            lit = tone * (1 + way * relief * np.sin(heading - sun) / 2)
            cv2.fillPoly(sprite, [_pixels(np.r_[edge, rib[::-1]])], (*lit.clip(0, 255).tolist(), 255))
        vein = (*(tone * 1.12 + 12).clip(0, 255).tolist(), 255)
        cv2.polylines(sprite, [_pixels(rib[:-2])], False, vein, 2)
    mottle = 1 + 0.07 * noise(rng, (side, side), 9)[..., None]
    sprite[..., :3] = (sprite[..., :3] * mottle).clip(0, 255)
    return cv2.resize(sprite, (SPRITE_PX, SPRITE_PX), interpolation=cv2.INTER_AREA)


def weed(rng: np.random.Generator, colour: np.ndarray) -> np.ndarray:
    """Draw a tuft of grass or a clump of small leaves."""
    sprite = np.zeros((SPRITE_PX, SPRITE_PX, 4), np.uint8)
    grassy, leaf_px = rng.random() < 0.4, rng.uniform(1.5, 4.5)
    for _ in range(rng.integers(15, 140)):
        tone = (*(colour * rng.uniform(0.55, 1.2)).clip(0, 255).tolist(), 255)
        tip = rng.normal(SPRITE_PX / 2, SPRITE_PX / 6, 2).clip(5, SPRITE_PX - 5).astype(int)
        if grassy:
            cv2.line(sprite, rng.normal(SPRITE_PX / 2, 9, 2).astype(int), tip, tone, 1)
        else:
            cv2.ellipse(sprite, (tip.tolist(), (leaf_px * 2.6, leaf_px * 1.5), rng.uniform(0, 180)), tone, -1)
    return sprite


def bush(rng: np.random.Generator, colour: np.ndarray) -> np.ndarray:
    """Draw a round, twiggy weed: a plant's size and colour, with a ragged edge and no broad leaf."""
    size = (SPRITE_PX, SPRITE_PX)
    out = np.hypot(*(np.indices(size) - SPRITE_PX / 2)) / (SPRITE_PX / 2)
    ragged = 0.13 * noise(rng, size, 18) + rng.uniform(0.08, 0.22) * noise(rng, size, rng.uniform(2, 4))
    alpha = ((0.7 + ragged - out) * rng.uniform(2, 8)).clip(0, 1)[..., None] * (out < 1)[..., None]
    dry = rng.uniform(0, 0.5)
    leaves = foliage(rng, size, colour * (1 - dry) + SOILS[1] * dry * 0.7, rng.uniform(1.5, 3))
    speckle = (1 + 0.25 * noise(rng, size, rng.uniform(2, 5))).clip(0.3)[..., None]
    return np.dstack([leaves * speckle * alpha, 255 * alpha]).clip(0, 255).astype(np.uint8)


def soil(rng: np.random.Generator, size: tuple[int, int], colour: np.ndarray, plant_px: float) -> np.ndarray:
    """Draw bare ground with damp patches and clods, at the scale where a plant is `plant_px` wide."""
    light = 1 + 0.06 * noise(rng, size, plant_px * 5) + 0.04 * noise(rng, size, plant_px)
    clods = noise(rng, size, plant_px / rng.uniform(4, 9))
    light += rng.uniform(0.04, 0.12) * (clods - np.roll(clods, (1, 1), (0, 1))) + 0.04 * clods
    return cv2.merge([cv2.convertScaleAbs(light, alpha=float(value)) for value in colour])


def foliage(rng: np.random.Generator, size: tuple[int, int], colour: np.ndarray, grain_px: float) -> np.ndarray:
    """Draw lawn or tree crowns: green at every scale, with no rosette in it."""
    light = 0.9 + sum(rng.uniform(0.02, 0.22) * noise(rng, size, grain_px * step) for step in (1, 2.5, 6, 16))
    return cv2.merge([cv2.convertScaleAbs(np.maximum(light, 0.1), alpha=float(value)) for value in colour])


def posed(sprite: np.ndarray, width_px: float, angle_deg: float, squeeze: float = 1) -> np.ndarray:
    """Return the sprite `width_px` wide, turned, on a square large enough for any turn."""
    width = max(round(width_px), 2)
    small = cv2.resize(sprite, (width, max(round(width * squeeze), 2)), interpolation=cv2.INTER_AREA)
    side = int(width * 1.42) + 2
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (len(small) - 1) / 2), angle_deg, 1)
    turn[:, 2] += (side - width) / 2, (side - len(small)) / 2
    return cv2.warpAffine(small, turn, (side, side))


def paste(canvas: np.ndarray, sprite: np.ndarray, centre: np.ndarray, shadow: float = 0) -> np.ndarray:
    """Lay a sprite on the canvas, or only its shadow of that depth. Return where its top left corner fell."""
    left, top = (round(float(value) - len(sprite) / 2) for value in centre)
    under = canvas[max(top, 0) : max(top + len(sprite), 0), max(left, 0) : max(left + len(sprite), 0)]
    if under.size:
        over = sprite[max(-top, 0) :, max(-left, 0) :][: under.shape[0], : under.shape[1]]
        cover = over[..., 3:] * np.float32(1 / 255)
        if shadow:
            under[:] = under * (1 - shadow * cover)
        else:
            under[:] = np.minimum(over[..., : under.shape[2]] + under * (1 - cover), 255)
    return np.array([left, top])


def outline(sprite: np.ndarray) -> np.ndarray:
    """Return the box around a sprite's solid part."""
    left, top, width, height = cv2.boundingRect((sprite[..., 3] > 100).astype(np.uint8))
    return np.array([left, top, left + width, top + height], float)


def _pixels(points: np.ndarray) -> np.ndarray:
    return np.c_[points.real, points.imag].round().astype(np.int32)
