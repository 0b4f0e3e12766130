"""Ultralytics detection networks, stock or with the papers' blocks swapped in."""

from types import SimpleNamespace
from typing import Any, cast

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import C2f, C3k2, Concat, Conv, Detect
from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils.ops import xyxy2xywh
from ultralytics.utils.tal import dist2bbox
from ultralytics.utils.torch_utils import initialize_weights

from tobaccostream.networks.base import Network
from tobaccostream.networks.yolo.edge_blocks import AWFF, EEFS, GLSA, MSKI
from tobaccostream.networks.yolo.terrain_blocks import MLCA, AKConv

MODULES = {"yolo11n": {"eefs", "mski", "glsa", "awff"}, "yolov8n": {"akconv", "mlca"}}
NECK_WIDTH = 64
# Ultralytics trains confidence to follow IoU, which runs low on small plants. This puts it on the tracker's scale.
CONFIDENCE_POWER = 0.75


class Yolo(Network):
    """`config` is an Ultralytics YAML's name or contents; `modules` maps a block's name to its option, or ""."""

    def __init__(self, architecture: str, config: str | dict[str, Any], modules: dict[str, str]) -> None:
        super().__init__()
        self.architecture = architecture
        self.net = cast(Any, DetectionModel(config, nc=1, verbose=False))
        self.config = self.net.yaml
        self.net.args = SimpleNamespace(box=7.5, cls=1.0, dfl=1.5, epochs=1)
        layers = list(self.net.model)
        if "eefs" in modules:
            layers[:2] = _wired(EEFS(32, modules["eefs"] or "sobel"), -1), _wired(nn.Identity(), -1)
        if "mski" in modules:
            _use_mski(layers[:9], tuple(map(int, (modules["mski"] or "3,5,7,9,11").split(","))))
        if modules.keys() & {"glsa", "awff"}:
            layers[11:] = _neck(float(modules["glsa"] or 0.5) if "glsa" in modules else None, "awff" in modules)
        if "akconv" in modules:
            _use_akconv(layers[:9], int(modules["akconv"] or 5))
        if "mlca" in modules:
            layers[8] = _wired(nn.Sequential(layers[8], MLCA(256, int(modules["mlca"] or 5))), -1)
        for index, layer in enumerate(layers):
            layer.i = index
        self.net.model = nn.Sequential(*layers)
        self.net.save = sorted({i for each in layers for i in ([each.f] if isinstance(each.f, int) else each.f)} - {-1})
        initialize_weights(self.net)
        layers[-1].end2end = False
        self.strides: list[float] = layers[-1].stride.tolist()

    def forward(self, images: Tensor) -> Tensor:
        """Decode the boxes here: Ultralytics makes anchors on the CPU or caches them, and either breaks capture."""
        head, levels = self.net.model[-1], self._levels(self.pixels(images))
        raw = head.forward_head(levels, **(head.one2one if head.end2end else head.one2many))
        cells = torch.cat([_cells(level, stride) for level, stride in zip(levels, self.strides)], 1)
        boxes = dist2bbox(head.dfl(raw["boxes"]).float(), cells[None, :2], dim=1) * cells[2]
        return torch.cat([boxes, raw["scores"].float().sigmoid() ** CONFIDENCE_POWER], 1)

    def _levels(self, x: Tensor) -> list[Tensor]:
        """Run every layer before the head, and return the maps that the head takes."""
        *body, head = self.net.model
        kept: list[Any] = []

        def inputs(sources: int | list[int]) -> Any:
            if isinstance(sources, list):
                return [inputs(each) for each in sources]
            return x if sources == -1 else kept[sources]

        for layer in body:
            x = layer(inputs(layer.f))
            kept.append(x if layer.i in self.net.save else None)
        return inputs(head.f)

    def loss(self, images: Tensor, boxes: list[Tensor]) -> Tensor:
        outputs = self.net(self.pixels(images))
        owner = torch.cat([each.new_full((len(each),), index) for index, each in enumerate(boxes)])
        size = boxes[0].new_tensor([images.shape[2], images.shape[1]] * 2)
        batch = {"batch_idx": owner, "cls": torch.zeros_like(owner), "bboxes": xyxy2xywh(torch.cat(boxes)) / size}
        with torch.autocast(images.device.type, enabled=False):
            return self.net.loss(batch, _in_full_precision(outputs))[0].sum() / len(boxes)

    def fold(self) -> Network:
        self.eval().net.fuse(verbose=False)
        for block in list(self.modules()):
            if isinstance(block, MSKI):
                block.fold()
        return self

    def explained_layer(self) -> nn.Module:
        return self.net.model[self.net.model[-1].f[0]]


def _cells(level: Tensor, stride: float) -> Tensor:
    """Return rows of each cell's centre x and y, in cells, and its side in pixels."""
    rows, columns = (torch.arange(count, device=level.device).float() + 0.5 for count in level.shape[2:])
    y, x = torch.meshgrid(rows, columns, indexing="ij")
    return torch.stack([x, y, torch.full_like(x, stride)]).flatten(1)


def _in_full_precision(outputs: Any) -> Any:
    if isinstance(outputs, dict):
        return {key: _in_full_precision(value) for key, value in outputs.items()}
    return [each.float() for each in outputs] if isinstance(outputs, list) else outputs.float()


def _wired(layer: Any, inputs: int | list[int]) -> Any:
    layer.f, layer.type, layer.np = inputs, type(layer).__name__, sum(p.numel() for p in layer.parameters())
    return layer


def _use_mski(backbone: list[Any], sizes: tuple[int, ...]) -> None:
    for layer in backbone:
        if isinstance(layer, C3k2):
            layer.m = nn.ModuleList(MSKI(layer.c, sizes) for _ in layer.m)


def _use_akconv(backbone: list[Any], points: int) -> None:
    for layer in backbone:
        if isinstance(layer, C2f):
            for bottleneck in layer.m:
                bottleneck.cv1, bottleneck.cv2 = (AKConv(layer.c, layer.c, points) for _ in range(2))


def _neck(local_share: float | None, weighted: bool) -> list[Any]:
    """Return YOLO11n's layers from the eleventh on, as a bidirectional pyramid of one width, and its head."""
    layers: list[Any] = []

    def add(layer: nn.Module, inputs: int | list[int]) -> int:
        layers.append(_wired(layer, inputs))
        return 10 + len(layers)

    def node(*inputs: int, width: int = NECK_WIDTH, deep: bool = False) -> int:
        fused = add(AWFF(len(inputs)) if weighted else Concat(1), list(inputs))
        return add(C3k2(NECK_WIDTH * (1 if weighted else len(inputs)), width, 1, deep), fused)

    def up(source: int) -> int:
        return add(nn.Upsample(scale_factor=2.0), source)

    def down(source: int, width: int = NECK_WIDTH) -> int:
        return add(Conv(width, NECK_WIDTH, 3, 2), source)

    g3, g4, g5 = (
        add(Conv(width, NECK_WIDTH, 1) if local_share is None else GLSA(width, NECK_WIDTH, local_share), source)
        for source, width in ((4, 128), (6, 128), (10, 256))
    )
    t4 = node(up(g5), g4)
    t3 = node(up(t4), g3)
    o3 = node(down(2), g3, t3)
    o4 = node(down(o3), g4, t4, width=128)
    o5 = node(down(o4, 128), g5, width=128, deep=True)
    head = Detect(1, ch=(NECK_WIDTH, 128, 128))
    head.stride = torch.tensor([8.0, 16.0, 32.0])
    head.bias_init()
    add(head, [o3, o4, o5])
    return layers
