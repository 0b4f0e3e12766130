"""Bring pictures of 10 to 16 bits, or of floats, to 8 bits. Files seldom say how much of their range they use."""

import cv2
import numpy as np

FULL_SCALES = (1, 255, 1023, 4095, 16383, 65535)  # what white is, in floats and in 8 to 16 bits
OVERSHOOT = 1.1  # of full scale: blending and resampling leave a few values above it
DIMMEST = 50  # a median under this shows that the values are not meant to fill their scale,
USUAL = 110  # and it is then brought to this


def gain(values: np.ndarray) -> float:
    """Return the factor to 8 bits, given a sample of the values."""
    lit = values[values > 0]
    middle, top = np.quantile(lit, [0.5, 0.99]) if len(lit) else (1, 1)
    white = next((each for each in FULL_SCALES if top <= each * OVERSHOOT), top)
    return float(min(USUAL / middle, 255 / top) if middle * 255 / white < DIMMEST else 255 / white)


def in_8_bits(values: np.ndarray, factor: float) -> np.ndarray:
    positive = values if values.dtype == np.uint16 else np.fmax(values, 0, dtype=np.float64).clip(max=256 / factor)
    return cv2.convertScaleAbs(positive, alpha=factor)
