"""Plane projective geometry. A transform is a 3x3 matrix; points are rows of x, y."""

import numpy as np

from tobaccostream.geometry import boxes


def project(transform: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Carry points through a transform. Points beyond its horizon land far away, never mirrored into view."""
    lifted = points @ transform[:, :2].T + transform[:, 2]
    return lifted[..., :2] / np.maximum(lifted[..., 2:], 1e-9)


def jacobian(transform: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the 2x2 linear map that the transform is, close to each point."""
    depth = np.maximum(points @ transform[2, :2] + transform[2, 2], 1e-9)
    return (transform[:2, :2] - project(transform, points)[:, :, None] * transform[2, :2]) / depth[:, None, None]


def magnification(transform: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return how many times longer the transform makes lengths at each point."""
    depth = np.maximum(points @ transform[2, :2] + transform[2, 2], 1e-9)
    return np.sqrt(abs(np.linalg.det(transform)) / depth**3)


def project_boxes(transform: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Carry boxes as the ellipses inside them, so that turning a round plant does not grow its box."""
    centre = boxes.centres(found)
    side = np.linalg.norm(jacobian(transform, centre) * boxes.sides(found)[:, None], axis=2)
    return boxes.from_centres(project(transform, centre), side)


def similarity(scale: float = 1, angle: float = 0, shift: np.ndarray | tuple[float, float] = (0, 0)) -> np.ndarray:
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    return np.array([[cos, -sin, shift[0]], [sin, cos, shift[1]], [0, 0, 1]])


def fit_similarity(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return the turn, scale and shift that best carry `source` to `target`."""
    start, end = source @ [1, 1j], target @ [1, 1j]
    spread = start - start.mean()
    factor = np.vdot(spread, end - end.mean()) / max(np.vdot(spread, spread).real, 1e-12)
    shift = end.mean() - factor * start.mean()
    return similarity(abs(factor), float(np.angle(factor)), (shift.real, shift.imag))


def scaled_size(size: tuple[int, int], scale: float) -> tuple[int, int]:
    """Return a picture's size after scaling, with the even sides that video formats need."""
    width, height = (max(round(side * scale / 2), 1) * 2 for side in size)
    return width, height


def corners(size: tuple[int, int]) -> np.ndarray:
    return np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float) * size


def grid(size: tuple[int, int], columns: int, rows: int) -> np.ndarray:
    """Return the centres of the cells of a picture cut into columns and rows."""
    cells = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), -1).reshape(-1, 2)
    return (cells + 0.5) / (columns, rows) * size


def margin(points: np.ndarray, size: tuple[int, int] | np.ndarray) -> np.ndarray:
    """Return each point's distance inside the picture's edge; negative outside."""
    x, y = points[..., 0], points[..., 1]
    return np.minimum(np.minimum(x, size[0] - x), np.minimum(y, size[1] - y))
