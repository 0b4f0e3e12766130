"""Recognise ground by its texture."""

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.looks.settings import MATCH
from tobaccostream.records import Frame, Size, Texture

SMALLEST_PX = 64  # a picture with a shorter side has no room for a descriptor
COVER_CELLS = 8  # along each side, in measuring how much of a picture some keypoints cover
ORB = {"scaleFactor": 1.3, "nlevels": 4, "edgeThreshold": 16, "patchSize": 27, "fastThreshold": 35}
SIFT_CONTRAST = 0.01  # a quarter of the usual, as soil has little


def glance(frame: Frame, pixels: int = MATCH.pixels) -> np.ndarray:
    """Return the frame at the size where texture is read."""
    scale = min(np.sqrt(pixels / np.prod(frame.shot.size)), 1)
    return frame.render(geometry.scaled_size(frame.shot.size, scale))


def read(small: np.ndarray, size: Size) -> Texture:
    """Return keypoints, in the pixels of a source of that size. A blank picture has none."""
    grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
    if cv2.meanStdDev(grey)[1].item() < MATCH.blank_spread or min(grey.shape) < SMALLEST_PX:
        return Texture()
    # Even out contrast, or every keypoint lands on the sunlit side of a cloud's shadow.
    grey = cv2.GaussianBlur(grey, (5, 5), 1)
    detail = cv2.subtract(grey, cv2.blur(grey, (25, 25)), dtype=cv2.CV_32F)
    even = cv2.add(detail * 24 / (cv2.blur(abs(detail), (17, 17)) + MATCH.blank_spread), 128, dtype=cv2.CV_8U)
    return _described(cv2.ORB_create(MATCH.keypoints, scoreType=cv2.ORB_FAST_SCORE, **ORB), even, size)


def fine(frame: Frame) -> Texture:
    """Return SIFT keypoints from a larger picture. They tie looks that share only a sliver, at far more cost."""
    grey = cv2.cvtColor(glance(frame, MATCH.fine_pixels), cv2.COLOR_BGR2GRAY)
    return _described(cv2.SIFT_create(MATCH.fine_keypoints, contrastThreshold=SIFT_CONTRAST), grey, frame.shot.size)


def _described(finder: cv2.Feature2D, grey: np.ndarray, size: Size) -> Texture:
    keypoints, descriptors = finder.detectAndCompute(grey, None)
    if len(keypoints) < MATCH.least_agreeing:
        return Texture()
    return Texture(((cv2.KeyPoint_convert(keypoints) + 0.5) * size / grey.shape[::-1]).astype(np.float32), descriptors)


def blur_px(size: Size) -> float:
    """Return how exactly a keypoint is placed, in source pixels."""
    return float(max(np.sqrt(np.prod(size) / MATCH.pixels), 1))


def matches(first: Texture, second: Texture) -> tuple[np.ndarray, np.ndarray]:
    """Return the places of keypoints that look alike. One with two look-alikes, as rows give, is left out."""
    if min(len(first), len(second)) < MATCH.least_agreeing:
        return np.empty((0, 2)), np.empty((0, 2))
    binary = first.descriptors.dtype == np.uint8
    depth, norm = (cv2.CV_32S, cv2.NORM_HAMMING) if binary else (cv2.CV_32F, cv2.NORM_L2)
    distance, index = cv2.batchDistance(first.descriptors, second.descriptors, depth, normType=norm, K=2)
    furthest = np.minimum(MATCH.clear_ratio * distance[:, 1], MATCH.furthest_bits if binary else np.inf)
    clear = np.flatnonzero(distance[:, 0] < furthest)
    clear = clear[np.argsort(distance[clear, 0], kind="stable")]
    clear = clear[np.sort(np.unique(index[clear, 0], return_index=True)[1])]
    return first.points[clear].astype(float), second.points[index[clear, 0]].astype(float)


def consensus(source: np.ndarray, target: np.ndarray, size: Size, offered: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the camera motion that the ground's matches agree on, and which agree. None is "unknown", not "still".

    `offered` is how many points each picture had to match with.
    """
    tolerance = MATCH.tolerance * blur_px(size)
    moved = np.linalg.norm(source - target, axis=1) > tolerance / 2
    # A screen recording's controls and a lens's dirt stand still while the ground moves. In a hover it is the other
    # way about, and a tractor or a shadow moves. The ground is whichever covers the picture.
    still_cover = _cover(source[~moved], size)
    may_be_still = still_cover > MATCH.still_cover or (~moved).sum() > MATCH.still_share * offered
    for tried in (moved, np.ones_like(moved)) if may_be_still else (moved,):
        if tried.sum() < MATCH.least_agreeing:
            continue
        motion = cv2.findHomography(source[tried], target[tried], cv2.USAC_DEFAULT, tolerance, maxIters=2000)[0]
        if motion is None:
            continue
        motion = motion * np.sign(motion[2] @ [*np.median(source[tried], 0), 1])
        agree = np.linalg.norm(geometry.project(motion, source) - target, axis=1) < tolerance
        if tried is moved and may_be_still and still_cover > MATCH.still_lead * _cover(source[agree], size):
            continue
        if (agree & tried).sum() >= MATCH.least_agreeing and _plausible(motion, source[agree], tolerance):
            return motion, agree
    return None


def _cover(points: np.ndarray, size: Size) -> float:
    """Return the share of the picture's cells that hold a point."""
    cells = (points / size * COVER_CELLS).astype(int) @ [1, COVER_CELLS]
    return np.count_nonzero(np.bincount(cells.clip(0))) / COVER_CELLS**2


def _plausible(motion: np.ndarray, points: np.ndarray, tolerance: float) -> bool:
    """Refuse mirrors, collapses, and agreement that comes from one spot or one line."""
    local = geometry.jacobian(motion, points.mean(0, keepdims=True))[0]
    longest, shortest = np.linalg.svd(local, compute_uv=False)
    steady = np.linalg.det(local) > 0 and max(longest, 1 / shortest, longest / shortest) < MATCH.largest_zoom
    spots = len(np.unique((points // (3 * tolerance)) @ [1, 1j]))
    thickness = np.sqrt(max(np.linalg.eigvalsh(np.cov(points.T))[0], 0))
    return bool(steady and spots >= MATCH.least_spots and thickness > 1.5 * tolerance)


def tied(first: Texture, second: Texture, size: Size) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the motion between two pictures of the same ground, and its matches as [match, picture, x or y]."""
    source, target = matches(first, second)
    found = consensus(source, target, size, min(len(first), len(second)))
    return (found[0], np.stack([source, target], 1)[found[1]]) if found else None


def motion_between(first: Texture, second: Texture, size: Size) -> np.ndarray | None:
    """Return the transform from the first picture's pixels to the second's, if they show the same ground."""
    found = tied(first, second, size)
    return found[0] if found else None
