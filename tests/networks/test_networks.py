"""Each block against a plain transcription of its equations."""

import copy
import itertools
import json
import re
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import safetensors.torch
import torch
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tests.conftest import SAMPLE
from tobaccostream.detection import catalogue
from tobaccostream.detection.cpu import CpuRuntime
from tobaccostream.errors import InputError
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.networks import weights
from tobaccostream.networks.yolo.edge_blocks import AWFF, EDGE_OPERATORS, EEFS, GLSA, MSKI
from tobaccostream.networks.yolo.terrain_blocks import MLCA, AKConv
from tobaccostream.sources.video import Video

EDGE, TERRAIN = "yolo11n+eefs+mski+glsa+awff", "yolov8n+akconv+mlca"
# A bias that a softmax or a later batch norm subtracts again: GLSA's, and those in Ultralytics' attention and SCDown.
CANCELLED = re.compile(r"(where|(attn\.proj|attn\.pe|ffn\.1|model\.(7|20)\.cv2)\.bn)\.bias$")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def same(first, second):
    torch.testing.assert_close(first, second, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("operator", EDGE_OPERATORS)
def test_eefs(operator):
    block, x = EEFS(32, operator).eval(), torch.rand(2, 3, 16, 20)
    first, kernel = block.first(x), torch.tensor(EDGE_OPERATORS[operator], dtype=torch.float32)
    padded, edges, pooled = functional.pad(first, (1, 1, 1, 1)), torch.zeros_like(first), torch.zeros_like(first)
    for channel, row, column in np.ndindex(*first.shape[1:]):
        window = padded[:, channel, row : row + 3, column : column + 3]
        edges[:, channel, row, column] = (window * (kernel.T if channel % 2 else kernel)).sum(
            (1, 2)
        ) / kernel.abs().max()
        pooled[:, channel, row, column] = window[:, 1:, 1:].amax((1, 2))
    same(block(x), block.refine(torch.cat([edges, pooled], 1)))
    assert "kernels" not in dict(block.named_parameters())


@pytest.mark.parametrize("sizes", [(3, 5, 7), (3, 5, 7, 9, 11), (3, 5, 7, 9, 11, 13)])
def test_mski(sizes):
    block, x = MSKI(8, sizes).eval(), torch.rand(2, 8, 9, 12)
    branches = [functional.conv2d(block.expand(x), each, padding="same", groups=16) for each in block.kernels]
    mixed = block.project(sum(branches))
    wanted = mixed * block.excite(functional.adaptive_avg_pool2d(mixed, 1)) + x
    same(block(x), wanted)
    block.fold()
    same(block(x), wanted)


@pytest.mark.parametrize("share", [0.25, 0.5, 0.75])
def test_glsa(share):
    block, x = GLSA(24, 64, share).eval(), torch.rand(2, 24, 5, 7)
    local, wide = block.enter(x)[:, : int(64 * share)], block.enter(x)[:, int(64 * share) :]
    where = block.where(wide).exp()
    context = (wide * where).sum((2, 3), keepdim=True) / where.sum((2, 3), keepdim=True)
    same(block(x), block.leave(torch.cat([local * block.spatial(local), wide * block.context(context)], 1)))


def test_awff():
    block, maps = AWFF(3), list(torch.rand(3, 1, 4, 5, 5))
    block.weights.data = torch.tensor([2.0, -1, 0.5])
    same(block(maps), (2 * maps[0] + 0.5 * maps[2]) / (2.5 + 1e-4))


def test_akconv():
    block, x = AKConv(3, 6).eval(), torch.rand(1, 3, 5, 7)
    assert not block.offsets.weight.any()
    torch.nn.init.normal_(block.offsets.weight, std=0.5)
    offsets, sampled = block.offsets(x)[0].detach(), torch.zeros(3, 5, 5, 7)
    for point, row, column in np.ndindex(5, 5, 7):
        down = float((row + point // 2 + offsets[2 * point, row, column]).clamp(0, 4))
        across = float((column + point % 2 + offsets[2 * point + 1, row, column]).clamp(0, 6))
        for r, c in np.ndindex(5, 7):
            sampled[:, point, row, column] += x[0, :, r, c] * max(1 - abs(down - r), 0) * max(1 - abs(across - c), 0)
    same(block(x), block.mix(sampled.reshape(1, 15, 5, 7)))


@pytest.mark.parametrize("size", [(5, 5), (3, 4), (12, 20), (7, 23)])
def test_mlca(size):
    block, x = MLCA(256), torch.rand(2, 256, *size)
    assert block.local.kernel_size == (5,)
    for image, got in zip(x, block(x)):
        cells = functional.adaptive_avg_pool2d(image, 5)
        whole = block.whole(cells.mean((1, 2))[None]).sigmoid().reshape(256, 1, 1)
        local = block.local(cells.flatten(1).T.reshape(1, -1)).sigmoid().reshape(25, 256).T.reshape(256, 5, 5)
        same(got, image * functional.adaptive_avg_pool2d((whole + local) / 2, size))


def test_the_edge_network_is_the_papers_size():
    cost = weights.cost(weights.build(EDGE))
    assert cost == pytest.approx({"parameters": 2.10e6, "gflops": 7.8}, rel=0.05)


@pytest.mark.parametrize(
    "architecture",
    ["rosette", "yolo11n+eefs:scharr", "yolo11n+mski:3,5,7", "yolo11n+glsa:0.25", "yolo11n+awff", "yolov8n+akconv:9",
     "yolov8n+mlca", EDGE, TERRAIN, "yolov10n.yaml"],
)  # fmt: skip
def test_each_architecture_learns_in_every_parameter(architecture):
    network = weights.build(architecture).train()
    for name, bias in network.named_parameters():
        if re.search(r"cv2\.\d\.2\.bias$", name):  # so that each level starts with boxes two of its cells wide
            bias.data.view(4, -1)[:, 1] += 6
    plants = [torch.tensor([[4.0, 4, 20, 20], [72, 8, 104, 40], [16, 48, 80, 112]])] * 2
    network.loss(torch.randint(255, (2, 128, 128, 3), dtype=torch.uint8), plants).backward()
    steepest = {name: float(each.grad.abs().max()) for name, each in network.named_parameters() if each.requires_grad}
    assert np.isfinite(list(steepest.values())).all()
    assert [name for name, slope in steepest.items() if slope < 1e-7 and not CANCELLED.search(name)] == []


@pytest.mark.parametrize("name", catalogue.shipped())
def test_batch_folding_and_export_change_nothing(name, tmp_path):
    network, images = weights.load(catalogue.locate(name)), torch.randint(255, (3, 96, 160, 3), dtype=torch.uint8)
    with torch.no_grad():
        found = network(images)
        torch.testing.assert_close(network(images[1:2])[0], found[1], atol=2e-3, rtol=1e-3)
        torch.testing.assert_close(copy.deepcopy(network).fold()(images), found, atol=2e-2, rtol=1e-3)
    weights.export(network, tmp_path / "model.onnx")
    for graph in (tmp_path / "model.onnx", catalogue.locate(name).with_suffix(".onnx")):
        exported = CpuRuntime(graph, precision="f32")(images.numpy(), -1)[2]
        assert exported[:, :4] == pytest.approx(found[2, :4].T.numpy(), abs=0.5, rel=0.01)
        assert exported[:, 4].max() == pytest.approx(float(found[2, 4].max()), abs=0.005)


@pytest.mark.parametrize("gain", [0.6, 1, 1.6])
def test_the_graph_in_bytes_finds_what_the_one_in_floats_finds(gain, tmp_path):
    shipped = catalogue.locate(None)
    weights.write_graphs(Path(shutil.copy(shipped, tmp_path)))
    frame = next(itertools.islice(Video(SAMPLE).frames(), 150, None))  # not the one that sets the ranges
    picture = cv2.convertScaleAbs(frame.render((800, 448)), alpha=gain)[None]
    wanted = CpuRuntime(shipped.with_suffix(".onnx"), precision="f32")(picture, 0.5)[0]
    for folder in (shipped.parent, tmp_path):
        found = CpuRuntime(folder / f"rosette{catalogue.INT8_SUFFIX}")(picture, 0.3)[0]
        nearest = found[Neighbours(found[:, :2]).nearest(wanted[:, :2])[1][:, 0]]
        assert len(wanted) > 50 and (abs(nearest - wanted).mean(0) < (0.5, 0.5, 0.8, 0.8, 0.025)).all()


@pytest.mark.parametrize("architecture", ["rosette", EDGE, TERRAIN, "yolov10n.yaml"])
def test_a_forward_pass_stays_on_its_device_as_a_cuda_graph_needs(architecture):
    """The meta device holds no values, so any sync with it raises. A tensor kept from a call would be freed later."""
    network, strays = weights.build(architecture).fold().to("meta"), []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), options=None):
            result = operation(*arguments, **(options or {}))
            tensors = [each for each in tree_leaves((arguments, result)) if isinstance(each, torch.Tensor)]
            strays.extend(str(operation) for each in tensors if not each.is_meta)
            return result

    def kept():
        return [id(value) for each in network.modules() for value in vars(each).values() if torch.is_tensor(value)]

    before = kept()
    with torch.no_grad(), Watch():
        for shape in ((1, 96, 160, 3), (2, 64, 64, 3)):
            assert network(torch.empty(shape, dtype=torch.uint8, device="meta")).shape[:2] == (shape[0], 5)
    assert strays == [] and kept() == before


@pytest.mark.parametrize("architecture", [EDGE, "yolov10n.yaml"])
def test_boxes_are_decoded_as_ultralytics_decodes_them(architecture):
    network, images = weights.build(architecture).eval(), torch.randint(255, (2, 64, 96, 3), dtype=torch.uint8)
    same(network(images)[:, :4], network.net(network.pixels(images))[0][:, :4])


def test_a_model_file_cannot_run_code(tmp_path):
    facts = catalogue.facts(catalogue.locate("yolo11-edge"))
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')"
    for change in ({"activation": trap}, {"backbone": [[-1, 1, "eval", [trap]]]}):
        metadata = {"tobaccostream": json.dumps(facts | {"config": facts["config"] | change})}
        safetensors.torch.save_file({}, tmp_path / "trap.safetensors", metadata)
        with pytest.raises(InputError, match="not allowed"):
            weights.load(tmp_path / "trap.safetensors")
    assert not (tmp_path / "ran").exists()


def test_an_unknown_module_is_named():
    with pytest.raises(InputError, match="yolov8n has no module eefs"):
        weights.build("yolov8n+eefs")


def test_a_rosette_of_another_shape_opens_again_as_it_was_saved(tmp_path):
    weights.save(weights.build("rosette:0,48,64"), tmp_path / "model.safetensors")
    slim = weights.load(tmp_path / "model.safetensors")
    assert slim.config == {"early": 0, "fine": 48, "coarse": 64}
    assert weights.cost(slim)["gflops"] < 0.6 * weights.cost(weights.build("rosette"))["gflops"]
    with pytest.raises(InputError, match="three numbers"):
        weights.build("rosette:48,64")


def test_boxes_of_no_size_that_fill_up_a_crop_teach_nothing():
    network, images = weights.build("rosette").eval(), torch.randint(255, (2, 64, 64, 3), dtype=torch.uint8)
    plants = [torch.tensor([[10.0, 12, 34, 30], [30, 30, 60, 55]]), torch.empty(0, 4)]
    filled = [torch.cat([each, torch.zeros(5 - len(each), 4)]) for each in plants]
    assert network.loss(images, filled).item() == pytest.approx(network.loss(images, plants).item())
