"""AKConv and MLCA: the blocks that the terrain paper adds to YOLOv8n."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import Conv


class AKConv(nn.Module):
    """A convolution whose `points` sampling places move by offsets predicted from the input."""

    start: Tensor

    def __init__(self, inputs: int, outputs: int, points: int = 5) -> None:
        super().__init__()
        base = round(math.sqrt(points))
        self.register_buffer("start", torch.tensor([divmod(n, base) for n in range(points)], dtype=torch.float32))
        self.offsets = nn.Conv2d(inputs, 2 * points, 3, padding=1)  # row, column for each point
        for parameter in self.offsets.parameters():
            nn.init.zeros_(parameter)
        self.mix = Conv(inputs * points, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        batch, channels, height, width = x.shape
        points = len(self.start)
        moved = self.offsets(x).float().reshape(batch, points, 2, height, width) + self.start[:, :, None, None]
        rows = moved[:, :, 0] + torch.arange(height, device=x.device)[:, None]
        columns = moved[:, :, 1] + torch.arange(width, device=x.device)
        places = torch.stack([(2 * columns + 1) / width - 1, (2 * rows + 1) / height - 1], -1).flatten(1, 2)
        sampled = functional.grid_sample(x.float(), places, padding_mode="border", align_corners=False)
        return self.mix(sampled.reshape(batch, channels * points, height, width))


class MLCA(nn.Module):
    """Mixed local channel attention. Pooling and enlarging are matrix products, which export at any picture size."""

    def __init__(self, channels: int, cells: int = 5) -> None:
        super().__init__()
        kernel = int((math.log2(channels) + 1) / 2) | 1
        self.cells = cells
        self.whole, self.local = (nn.Conv1d(1, 1, kernel, padding=kernel // 2, bias=False) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        batch, channels, height, width = x.shape
        cells = self.cells
        pooled = _pooling(height, cells, x) @ x @ _pooling(width, cells, x).T
        whole = self.whole(pooled.mean((2, 3))[:, None]).reshape(batch, channels, 1, 1)
        local = self.local(pooled.permute(0, 2, 3, 1).reshape(batch, 1, -1))
        local = local.reshape(batch, cells, cells, channels).permute(0, 3, 1, 2)
        gate = (whole.sigmoid() + local.sigmoid()) / 2
        return x * (_pooling(cells, height, x) @ gate @ _pooling(cells, width, x).T)


def _pooling(inputs: int, outputs: int, like: Tensor) -> Tensor:
    """Return the matrix of adaptive average pooling along one axis."""
    source, target = torch.arange(inputs, device=like.device), torch.arange(outputs, device=like.device)[:, None]
    touches = (((source + 1) * outputs > target * inputs) & (source * outputs < (target + 1) * inputs)).to(like.dtype)
    return touches / touches.sum(1, keepdim=True)
