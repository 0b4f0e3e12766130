"""Grad-CAM: which parts of a picture raise a model's confidence in plants."""

from pathlib import Path

import cv2
import numpy as np
import torch

from tobaccostream.detection import runtimes
from tobaccostream.detection.detector import PHOTO_PLANT_PX, Detector
from tobaccostream.networks import weights
from tobaccostream.sources.photos import still

LONGEST_PX = 1536  # of the part that is explained, at the network's scale
SHOWN_PX = 1200


def grad_cam(image: np.ndarray, path: Path) -> np.ndarray:
    """Return the picture, or the middle of a large one, with the heat laid over it."""
    seen = Detector(runtimes.open_runtime(path, "cpu"))(still(image), PHOTO_PLANT_PX)
    assert seen.image is not None
    top, left = (max(side - LONGEST_PX, 0) // 2 for side in seen.image.shape[:2])
    part = seen.image[top : top + LONGEST_PX, left : left + LONGEST_PX]
    height, width = part.shape[:2]
    padded = cv2.copyMakeBorder(part, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT, value=(114,) * 3)

    network, features = weights.load(path), []
    network.explained_layer().register_forward_hook(lambda _layer, _inputs, output: features.append(output))
    confidence = network(torch.from_numpy(padded[None]))[0, 4]
    (gradient,) = torch.autograd.grad(confidence[confidence >= confidence.max() / 2].sum(), features)
    heat = (gradient.mean((2, 3), keepdim=True) * features[0]).sum(1).relu()[0].detach().numpy()
    heat = cv2.resize(heat / max(heat.max(), 1e-12), padded.shape[1::-1], interpolation=cv2.INTER_CUBIC)[
        :height, :width
    ]

    whole = not top and not left
    zoom = SHOWN_PX / max(width, height)
    size = round(width * zoom), round(height * zoom)
    base = still(image).render(size) if whole else cv2.resize(part, size)
    colours = cv2.applyColorMap(cv2.resize((heat.clip(0, 1) * 255).astype(np.uint8), size), cv2.COLORMAP_INFERNO)
    return cv2.addWeighted(base, 0.5, colours, 0.6, 0)
