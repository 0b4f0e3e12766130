"""Recognise ground by its texture."""

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.records import Frame, Size, Texture

PIXELS = 230_000  # keypoints are found in a picture of this area
KEYPOINTS = 900
LEAST_AGREEING = 14  # chance alone makes up to about 9 matches agree
LARGEST_ZOOM = 3
STILL_SHARE = 0.15


def glance(frame: Frame) -> np.ndarray:
    """Return the frame at the size where texture is read."""
    scale = min(np.sqrt(PIXELS / np.prod(frame.shot.size)), 1)
    return frame.render(geometry.scaled_size(frame.shot.size, scale))


def read(small: np.ndarray, size: Size) -> Texture:
    """Return keypoints, in the pixels of a source of that size. A blank picture has none."""
    grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
    if cv2.meanStdDev(grey)[1].item() < 1.5 or min(grey.shape) < 64:
        return Texture()
    # Even out contrast, or every keypoint lands on the sunlit side of a cloud's shadow.
    grey = cv2.GaussianBlur(grey, (5, 5), 1)
    detail = cv2.subtract(grey, cv2.blur(grey, (25, 25)), dtype=cv2.CV_32F)
    even = cv2.add(detail * 24 / (cv2.blur(abs(detail), (17, 17)) + 1.5), 128, dtype=cv2.CV_8U)
    finder = cv2.ORB_create(KEYPOINTS, 1.3, 4, 16, 0, 2, cv2.ORB_FAST_SCORE, 27, 35)
    keypoints, descriptors = finder.detectAndCompute(even, None)
    if len(keypoints) < LEAST_AGREEING:
        return Texture()
    return Texture(((cv2.KeyPoint_convert(keypoints) + 0.5) * size / grey.shape[::-1]).astype(np.float32), descriptors)


def blur_px(size: Size) -> float:
    """Return how exactly a keypoint is placed, in source pixels."""
    return float(max(np.sqrt(np.prod(size) / PIXELS), 1))


def matches(first: Texture, second: Texture) -> tuple[np.ndarray, np.ndarray]:
    """Return the places of keypoints that look alike. One with two look-alikes, as rows give, is left out."""
    if min(len(first), len(second)) < LEAST_AGREEING:
        return np.empty((0, 2)), np.empty((0, 2))
    distance, index = cv2.batchDistance(
        first.descriptors, second.descriptors, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=2
    )
    clear = np.flatnonzero((distance[:, 0] < 0.82 * distance[:, 1]) & (distance[:, 0] < 72))
    clear = clear[np.argsort(distance[clear, 0], kind="stable")]
    clear = clear[np.sort(np.unique(index[clear, 0], return_index=True)[1])]
    return first.points[clear].astype(float), second.points[index[clear, 0]].astype(float)


def consensus(source: np.ndarray, target: np.ndarray, size: Size, offered: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the camera motion that most matches agree on, and which agree. None is "unknown", never "no motion".

    `offered` is how many points each picture had to match with.
    """
    tolerance = 3 * blur_px(size)
    moved = np.linalg.norm(source - target, axis=1) > tolerance / 2
    # A screen recording's controls and a lens's dirt stand still, so stillness needs much of the picture behind it.
    for tried in (moved, np.ones_like(moved)) if (~moved).sum() > STILL_SHARE * offered else (moved,):
        if tried.sum() < LEAST_AGREEING:
            continue
        motion = cv2.findHomography(source[tried], target[tried], cv2.USAC_DEFAULT, tolerance, maxIters=2000)[0]
        if motion is None:
            continue
        motion = motion * np.sign(motion[2] @ [*np.median(source[tried], 0), 1])
        agree = np.linalg.norm(geometry.project(motion, source) - target, axis=1) < tolerance
        if (agree & tried).sum() >= LEAST_AGREEING and _plausible(motion, source[agree], tolerance):
            return motion, agree
    return None


def _plausible(motion: np.ndarray, points: np.ndarray, tolerance: float) -> bool:
    """Refuse mirrors, collapses, and agreement that comes from one spot or one line."""
    local = geometry.jacobian(motion, points.mean(0, keepdims=True))[0]
    longest, shortest = np.linalg.svd(local, compute_uv=False)
    spots = len(np.unique((points // (3 * tolerance)) @ [1, 1e5]))
    thickness = np.sqrt(max(np.linalg.eigvalsh(np.cov(points.T))[0], 0))
    steady = np.linalg.det(local) > 0 and longest < LARGEST_ZOOM and shortest > max(1 / LARGEST_ZOOM, longest / 3)
    return bool(steady and spots >= 9 and thickness > 1.5 * tolerance)


def motion_between(first: Texture, second: Texture, size: Size) -> np.ndarray | None:
    """Return the transform from the first picture's pixels to the second's, if they show the same ground."""
    found = consensus(*matches(first, second), size, min(len(first), len(second)))
    return found[0] if found else None
