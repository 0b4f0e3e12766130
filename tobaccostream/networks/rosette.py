"""The default detector: a small one-stage network that marks each plant's centre.

Pictures are scaled until plants are of one size, so a single output level is enough. Dense 3x3 convolutions with ReLU
run near a CPU's peak rate, which the depthwise and attention blocks of the larger networks do not.
"""

import re
from dataclasses import asdict, dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval
from torch.nn.utils.rnn import pad_sequence

from tobaccostream.errors import InputError
from tobaccostream.networks.base import Network

STRIDE = 4
TYPICAL_PX = 24
FAINTEST_LOGIT = -4  # a confidence of 0.018, which is below what scoring asks for
LEAST_SIDE_PX = 1e-3  # keeps the boxes of empty cells out of a division by zero
PLANTS_A_CROP = 12  # about, in drawn scenes


def _conv(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs, momentum=0.03), nn.ReLU(inplace=True))


@dataclass(frozen=True)
class Shape:
    """A model that states no shape has this one."""

    early: int = 1  # further layers in cells of 4 px, where they cost most
    fine: int = 64  # channels in cells of 8 px,
    coarse: int = 96  # and of 16 px

    @classmethod
    def named(cls, sizes: str) -> "Shape":
        if not re.fullmatch(r"\d,[1-9]\d{0,2},[1-9]\d{0,2}", sizes):
            raise InputError(f"rosette:{sizes} is not a shape. Give three numbers, such as rosette:0,48,64.")
        return cls(*map(int, sizes.split(",")))


class Rosette(Network):
    architecture = "rosette"

    def __init__(self, shape: Shape = Shape()) -> None:
        super().__init__()
        self.config, fine, coarse = asdict(shape), shape.fine, shape.coarse
        early = [_conv(32, 32) for _ in range(shape.early)]
        self.stem = nn.Sequential(_conv(3, 16, 2), _conv(16, 32, 2), *early, _conv(32, fine, 2))
        self.fine = nn.Sequential(_conv(fine, fine), _conv(fine, fine))
        self.down = _conv(fine, coarse, 2)
        self.coarse = nn.Sequential(_conv(coarse, coarse), _conv(coarse, coarse))
        self.up = _conv(coarse, fine, kernel=1)
        self.mix = _conv(fine, fine)
        self.head = nn.Conv2d(fine, 5 * 4, 1)  # each cell of 8 px answers for its four cells of 4 px
        assert self.head.bias is not None
        nn.init.normal_(self.head.weight, std=0.01)
        nn.init.zeros_(self.head.bias)
        nn.init.constant_(self.head.bias[16:], -4)

    def cells(self, images: Tensor) -> Tensor:
        """Return, for each cell of 4 px, four numbers for a box and the logit that a plant's centre is in the cell."""
        fine = self.stem(self.pixels(images))
        fine = fine + self.fine(fine)
        coarse = self.down(fine)
        coarse = functional.interpolate(self.up(coarse + self.coarse(coarse)), scale_factor=2.0)
        return functional.pixel_shuffle(self.head(self.mix(fine + coarse)), 2).float()

    def _maps(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Return every cell's box as centre and sides, and its logit."""
        cells = self.cells(images)
        rows, columns = (torch.arange(count, device=cells.device) for count in cells.shape[2:])
        return _boxes(cells, rows[:, None], columns), cells[:, 4:]

    def forward(self, images: Tensor) -> Tensor:
        boxes, logits = self._maps(images)
        peaks = logits >= functional.max_pool2d(logits, 3, 1, 1)
        return torch.cat([boxes, logits.sigmoid() * peaks], 1).flatten(2)

    def loss(self, images: Tensor, boxes: list[Tensor], known: Tensor | None = None) -> Tensor:
        """Teach confidence to fall off around each centre, and the cells near a centre to draw its box.

        `known` weighs each pixel. Where it is 0 nothing is taught, neither plant nor ground.
        """
        found, logits = self._maps(images)
        with torch.autocast(images.device.type, enabled=False):
            heat, wanted = _targets(boxes, logits)
            plants = (torch.cat(boxes)[:, 2] > 0).sum().clamp(min=8)
            logits = logits[:, 0]
            hardness = (logits.sigmoid() - heat).square()
            centre = functional.binary_cross_entropy_with_logits(logits, heat, reduction="none") * hardness

            near = heat > 0.2
            if known is not None:
                known = known[:, STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE]
                centre, near = centre * known, near & (known > 0)
            return centre.sum() / plants + _box_error(found, wanted, heat * near)

    def departure(self, images: Tensor, old: "Rosette") -> Tensor:
        """Return the same loss, with another network's answers as the truth."""
        (found, logits), (wanted, old_logits) = self._maps(images), old._maps(images)
        with torch.autocast(images.device.type, enabled=False):
            heat = old_logits.sigmoid()
            hardness = (logits.sigmoid() - heat).abs()
            centre = functional.binary_cross_entropy_with_logits(logits, heat, reduction="none") * hardness.square()
            return centre.sum() / (PLANTS_A_CROP * len(images)) + _box_error(
                found, wanted, heat[:, 0] * (heat[:, 0] > 0.2)
            )

    def fold(self) -> Network:
        for block in list(self.eval().modules()):
            if isinstance(block, nn.Sequential) and isinstance(block[1], nn.BatchNorm2d):
                assert isinstance(block[0], nn.Conv2d)
                block[0], block[1] = fuse_conv_bn_eval(block[0], block[1]), nn.Identity()
        return self

    def explained_layer(self) -> nn.Module:
        return self.mix


class PeaksOnly(nn.Module):
    """A `Rosette` for one picture, which works out only the candidates that have some confidence."""

    def __init__(self, network: Rosette) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> Tensor:
        cells = self.network.cells(images)
        logits, width = cells[:, 4:], cells.shape[3]
        rivals = functional.max_pool2d(logits, 3, 1, 1).clamp(min=FAINTEST_LOGIT)
        places = (logits >= rivals).flatten().nonzero()[:, 0]
        peaks = cells.flatten(2)[..., places]
        return torch.cat([_boxes(peaks, places // width, places % width), peaks[:, 4:].sigmoid()], 1)


def _boxes(cells: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    x, y = (cells[:, 0] + columns.float() + 0.5) * STRIDE, (cells[:, 1] + rows.float() + 0.5) * STRIDE
    return torch.cat([x[:, None], y[:, None], cells[:, 2:4].clamp(max=3).exp() * TYPICAL_PX], 1)


def _box_error(found: Tensor, wanted: Tensor, weight: Tensor) -> Tensor:
    """Weigh every cell. Picking out the few that count would make a GPU wait for the CPU."""
    sides, wanted_sides = found[:, 2:].clamp(min=LEAST_SIDE_PX), wanted[:, 2:].clamp(min=LEAST_SIDE_PX)
    error = ((found[:, :2] - wanted[:, :2]) / wanted_sides).abs() * 2 + (sides / wanted_sides).log().abs()
    return (error.sum(1) * weight).sum() / weight.sum().clamp(min=1)


def _targets(boxes: list[Tensor], like: Tensor) -> tuple[Tensor, Tensor]:
    """Return the wanted confidence of each crop's cells, and the box of the plant that each cell answers for."""
    rows, columns = like.shape[2:]
    # Crops are filled up with boxes of no size, which are not plants. The extra crop gives even an empty batch one.
    padded = pad_sequence([*boxes, like.new_zeros(1, 4)], batch_first=True)[:-1]
    centre, side = (padded[..., :2] + padded[..., 2:]) / 2, padded[..., 2:] - padded[..., :2]
    spread, is_plant = (side * 0.16).clamp(min=2.4), side[..., :1] > 0
    falls = []
    for axis, count in enumerate((columns, rows)):
        places = (torch.arange(count, device=like.device) + 0.5) * STRIDE
        fall = (-0.5 * ((places - centre[..., axis, None]) / spread[..., axis, None]).square()).clamp(min=-20).exp()
        falls.append(fall / fall.amax(2, keepdim=True) * is_plant)
    heat, owner = (falls[1][..., :, None] * falls[0][..., None, :]).max(1)
    wanted = torch.cat([centre, side], 2).transpose(1, 2).gather(2, owner.flatten(1)[:, None].expand(-1, 4, -1))
    return heat, wanted.unflatten(2, (rows, columns))
