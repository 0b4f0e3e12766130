"""Turn a `rosette`'s graph into one whose convolutions run on bytes, which a CPU does up to three times as fast.

Its convolutions all follow a ReLU, so their inputs are unsigned and need no zero point.
"""

import cv2
import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

from tobaccostream.networks.base import Network
from tobaccostream.sources.video import Video
from tobaccostream.support.storage import bundled

WEIGHT_LEVELS = 63  # seven bits: without VNNI, a CPU adds pairs of products in 16 bits, which eight would overflow
INPUT_LEVELS = 255
TRIAL_SIZE = (640, 352)  # of the sample's first frame, on which each layer's range is measured
TRIAL_CONTRASTS = (1, 2)  # real sunlight is harsher than the sample's
HEADROOM = 1.1


def ceilings(folded: Network) -> list[float]:
    """Return the largest input to allow each convolution, in the order in which they run."""
    frame = next(Video(bundled("samples") / "sample.mp4").frames()).render(TRIAL_SIZE)
    pictures = [cv2.addWeighted(frame, each, frame, 0, (1 - each) * frame.mean()) for each in TRIAL_CONTRASTS]
    largest: list[float] = []
    hooks = [
        layer.register_forward_pre_hook(lambda _, inputs: largest.append(float(inputs[0].max())))
        for layer in folded.modules()
        if isinstance(layer, nn.Conv2d)
    ]
    with torch.no_grad():
        folded(torch.from_numpy(np.stack(pictures)))
    for hook in hooks:
        hook.remove()
    return [1.0, *(HEADROOM * max(each, 1e-3) for each in largest[1:])]  # the first input is the pixels themselves


def quantised(model: onnx.ModelProto, largest: list[float]) -> onnx.ModelProto:
    """Return the graph with ONNX's quantise and dequantise nodes before each convolution, which runtimes fuse."""
    result = onnx.ModelProto()
    result.CopyFrom(model)
    constants = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
    constants["unsigned"], nodes, limits = np.array(0, np.uint8), [], iter(largest)
    head = [node.name for node in result.graph.node if node.op_type == "Conv"][-1]
    for node in result.graph.node:
        if node.op_type == "Conv" and node.name != head:  # which costs little, and would double the boxes' error
            source, name = node.input[0], node.name
            kernel = constants.pop(node.input[1])
            steps = np.maximum(abs(kernel).max((1, 2, 3)), 1e-6) / WEIGHT_LEVELS
            constants[f"{name}.kernel"] = np.rint(kernel / steps[:, None, None, None]).astype(np.int8)
            constants[f"{name}.steps"], constants[f"{name}.zeros"] = steps, np.zeros(len(steps), np.int8)
            constants[f"{name}.step"] = np.array(next(limits) / INPUT_LEVELS, np.float32)
            of_input, of_kernel = [f"{name}.step", "unsigned"], [f"{name}.steps", f"{name}.zeros"]
            nodes += [
                helper.make_node("QuantizeLinear", [source, *of_input], [f"{name}.bytes"]),
                helper.make_node("DequantizeLinear", [f"{name}.bytes", *of_input], [f"{name}.input"]),
                helper.make_node("DequantizeLinear", [f"{name}.kernel", *of_kernel], [f"{name}.weights"], axis=0),
            ]
            node.input[:2] = f"{name}.input", f"{name}.weights"
        nodes.append(node)
    tensors = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    result.graph.CopyFrom(helper.make_graph(nodes, model.graph.name, model.graph.input, model.graph.output, tensors))
    return result
