"""Build a network by name, and keep it as safetensors with an ONNX graph beside it. Neither can run code."""

import copy
import io
import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import safetensors.torch
import torch

from tobaccostream.detection import catalogue
from tobaccostream.networks import quantising
from tobaccostream.networks.base import Network
from tobaccostream.networks.rosette import PeaksOnly, Rosette, Shape
from tobaccostream.support.storage import replacing


def build(architecture: str, config: dict | None = None) -> Network:
    """Build `rosette`, `rosette:0,48,64`, an Ultralytics name or YAML, or such as `yolo11n+eefs:scharr+mski:3,5`."""
    name, _, sizes = architecture.partition(":")
    if name == Rosette.architecture:
        return Rosette(Shape.named(sizes) if sizes else Shape(**config or {}))
    from tobaccostream.networks.yolo import building  # Ultralytics is slow to import, and `rosette` needs none of it

    return building.build(architecture, config)


def save(network: Network, path: Path, **facts: object) -> None:
    """Write the weights in half precision, and the graphs that the CPU runs, with `facts` in the metadata."""
    tensors = {
        name: (value.half() if value.is_floating_point() else value).cpu().contiguous()
        for name, value in network.state_dict().items()
    }
    about = {
        "format_version": catalogue.FORMAT_VERSION,
        "architecture": network.architecture,
        "config": network.config,
        **facts,
    }
    if "gflops" not in about:  # counting them takes seconds, and teaching does not change them
        about |= cost(network)
    with replacing(path) as partial:
        partial.write_bytes(safetensors.torch.save(tensors, {"tobaccostream": json.dumps(about)}))
    write_graphs(path)


def write_graphs(path: Path) -> None:
    """Write the graphs that the CPU runs beside the weights: in floats, and for a `rosette` in bytes too."""
    network = load(path).fold()
    if isinstance(network, Rosette):
        in_bytes = quantising.quantised(_traced(PeaksOnly(network).eval()), quantising.ceilings(network))
        _write(in_bytes, path.with_suffix(catalogue.INT8_SUFFIX))
    _write(_halved(_traced(network)), path.with_suffix(".onnx"))


def cost(network: Network) -> dict[str, float]:
    """Return the parameters and the GFLOPs at 640x640 of the network as it runs, folded."""
    from torch.utils.flop_counter import FlopCounterMode  # it imports Triton, which nothing else here needs

    folded = copy.deepcopy(network).cpu().fold()
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        folded(torch.zeros(1, 640, 640, 3, dtype=torch.uint8))
    parameters = sum(each.numel() for each in folded.parameters())
    return {"parameters": parameters, "gflops": round(counter.get_total_flops() / 1e9, 2)}


def load(path: Path) -> Network:
    about = catalogue.facts(path)
    network = build(about["architecture"], about["config"])
    network.load_state_dict(safetensors.torch.load_file(path))
    return network.eval()


def export(network: Network, path: Path) -> None:
    """Write the folded network as ONNX, for any batch and picture size."""
    _write(_halved(_traced(copy.deepcopy(network).cpu().fold())), path)


def _traced(folded: torch.nn.Module) -> onnx.ModelProto:
    axes = {"images": {0: "batch", 1: "height", 2: "width"}, "found": {0: "batch", 2: "candidates"}}
    graph: Any = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            folded,
            (torch.zeros(1, 192, 256, 3, dtype=torch.uint8),),
            graph,
            input_names=["images"],
            output_names=["found"],
            dynamic_axes=axes,
            opset_version=18,
            dynamo=False,
        )
    return onnx.load_from_string(graph.getvalue())


def _write(graph: onnx.ModelProto, path: Path) -> None:
    with replacing(path) as partial:
        partial.write_bytes(graph.SerializeToString())


def _halved(model: onnx.ModelProto) -> onnx.ModelProto:
    """Store the large weights in half precision, widened on loading: half the file, the same arithmetic."""
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and np.prod(tensor.dims) > 1000:
            name, half = tensor.name, onnx.numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(onnx.numpy_helper.from_array(half, f"{name}.half"))
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
    return model
