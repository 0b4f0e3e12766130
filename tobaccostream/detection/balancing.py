"""Take a magenta cast out of a picture before a shipped network sees it. Under one, leaves are no longer green.

Whatever a soil's colour, its green lies near the geometric mean of its red and blue, and a leaf's lies above. So ground
whose green is far below shows the camera's error, and its size. Blue and yellow casts do the networks no harm.
"""

import cv2
import numpy as np

PADDING = (114, 114, 114)  # the grey that fills a tile beyond the picture
SAMPLES = 3000  # pixels
LIT = (12, 250)  # levels outside which a pixel's colour is noise, or clipped
SOIL = 0.15  # the quantile of greenness at which a picture shows ground, and not leaves
# The logarithm of green over that mean: red and purple soils reach the first, and from the second it is all cast.
REDDEST_SOIL, PLAIN_CAST = -0.16, -0.3
USUAL_SOIL = -0.02


def balanced(image: np.ndarray) -> np.ndarray:
    stride = max(int(np.sqrt(image[..., 0].size / SAMPLES)), 1)
    pixels = image[::stride, ::stride].reshape(-1, 3)
    pixels = pixels[(pixels.min(1) > LIT[0]) & (pixels.max(1) < LIT[1])]
    if not len(pixels):
        return image
    greenness = np.quantile(np.log(pixels, dtype=float) @ [-0.5, 1, -0.5], SOIL)
    if greenness > REDDEST_SOIL:
        return image
    cast = (USUAL_SOIL - greenness) * np.interp(greenness, [PLAIN_CAST, REDDEST_SOIL], [1, 0])
    corrected = cv2.transform(image, np.diag(np.exp(cast * np.array([-1, 2, -1]) / 3)))
    return cv2.copyTo(image, cv2.inRange(image, PADDING, PADDING), corrected)  # padding must not turn green
