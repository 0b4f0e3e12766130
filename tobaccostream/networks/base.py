"""What every architecture offers to training, export and the runtimes."""

import torch
from torch import Tensor, nn


class Network(nn.Module):
    """Takes BGR bytes as (batch, height, width, 3), with sides that are multiples of 32."""

    architecture: str
    config: dict | None = None  # what it was built from, where its name is not enough

    def forward(self, images: Tensor) -> Tensor:
        """Return (batch, 5, candidates): centre x, centre y, width, height in pixels, and confidence."""
        raise NotImplementedError

    def loss(self, images: Tensor, boxes: list[Tensor]) -> Tensor:
        raise NotImplementedError

    def fold(self) -> "Network":
        """Merge what can be merged for inference, in place. The result cannot be trained or saved."""
        raise NotImplementedError

    def explained_layer(self) -> nn.Module:
        """Return the layer whose features Grad-CAM shows."""
        raise NotImplementedError

    def pixels(self, images: Tensor) -> Tensor:
        return images.to(torch.float32).permute(0, 3, 1, 2) * (1 / 255)
