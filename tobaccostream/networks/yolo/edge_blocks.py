"""EEFS, MSKI, GLSA and AWFF: the blocks that the first paper adds to YOLO11n."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import Conv

EDGE_OPERATORS = {
    "sobel": [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]],
    "prewitt": [[-1, 0, 1], [-1, 0, 1], [-1, 0, 1]],
    "scharr": [[-3, 0, 3], [-10, 0, 10], [-3, 0, 3]],
    "laplacian": [[0, 1, 0], [1, -4, 1], [0, 1, 0]],
}


class EEFS(nn.Module):
    """Edge-enhanced stem. Even channels take the derivative along x and odd ones along y, so no edge is missed."""

    kernels: Tensor

    def __init__(self, outputs: int, operator: str = "sobel", width: int = 16) -> None:
        super().__init__()
        kernel = torch.tensor(EDGE_OPERATORS[operator], dtype=torch.float32)
        self.register_buffer("kernels", torch.stack([kernel, kernel.T] * (width // 2))[:, None] / kernel.abs().max())
        self.first = Conv(3, width, 3, 2)
        self.refine = nn.Sequential(Conv(2 * width, 4 * width, 3, 2), Conv(4 * width, outputs, 1))

    def forward(self, x: Tensor) -> Tensor:
        x = self.first(x)
        edges = functional.conv2d(x, self.kernels, padding=1, groups=len(self.kernels))
        pooled = functional.max_pool2d(functional.pad(x, (0, 1, 0, 1)), 2, 1)
        return self.refine(torch.cat([edges, pooled], 1))


class MSKI(nn.Module):
    """Multi-scale kernel interaction. The parallel depthwise kernels are summed first, which is exact and quicker."""

    def __init__(self, channels: int, sizes: tuple[int, ...] = (3, 5, 7, 9, 11)) -> None:
        super().__init__()
        wide, narrow = 2 * channels, max(channels // 4, 4)
        self.wide, self.side = wide, max(sizes)
        self.expand = Conv(channels, wide, 1)
        self.kernels = nn.ParameterList(torch.randn(wide, 1, size, size) / size / len(sizes) for size in sorted(sizes))
        self.project = Conv(wide, channels, 1)
        self.excite = _bottleneck(channels, narrow)

    def kernel(self) -> Tensor:
        *smaller, largest = self.kernels
        return sum((functional.pad(each, [(self.side - each.shape[-1]) // 2] * 4) for each in smaller), largest)

    def fold(self) -> None:
        self.kernels = nn.ParameterList([self.kernel().detach()])

    def forward(self, x: Tensor) -> Tensor:
        spread = functional.conv2d(self.expand(x), self.kernel(), padding=self.side // 2, groups=self.wide)
        mixed = self.project(spread)
        return x + mixed * self.excite(mixed.mean((2, 3), keepdim=True))


class GLSA(nn.Module):
    """Global-local attention. `local_share` of the channels get a spatial gate, the rest a global-context gate."""

    def __init__(self, inputs: int, outputs: int = 64, local_share: float = 0.5) -> None:
        super().__init__()
        local = round(outputs * local_share)
        self.split = [local, outputs - local]
        self.enter = Conv(inputs, outputs, 1)
        self.spatial = nn.Sequential(Conv(local, local, 3), nn.Conv2d(local, local, 1), nn.Sigmoid())
        self.where = nn.Conv2d(outputs - local, 1, 1)
        self.context = _bottleneck(outputs - local, max((outputs - local) // 4, 4))
        self.leave = Conv(outputs, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        local, wide = self.enter(x).split(self.split, 1)
        pooled = (wide.flatten(2) * self.where(wide).flatten(2).softmax(2)).sum(2)[..., None, None]
        return self.leave(torch.cat([local * self.spatial(local), wide * self.context(pooled)], 1))


class AWFF(nn.Module):
    """Adaptive weighted fusion of maps of equal width."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.ones(inputs))

    def forward(self, maps: list[Tensor]) -> Tensor:
        weights = self.weights.relu()
        weights = weights / (weights.sum() + 1e-4)
        return sum((weights[index] * each for index, each in enumerate(maps[1:], 1)), weights[0] * maps[0])


def _bottleneck(channels: int, narrow: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(channels, narrow, 1), nn.ReLU(), nn.Conv2d(narrow, channels, 1), nn.Sigmoid())
