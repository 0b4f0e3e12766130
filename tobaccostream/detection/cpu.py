"""Run a model's ONNX graph on the CPU, with OpenVINO."""

import sys
from pathlib import Path

import numpy as np

from tobaccostream.detection.catalogue import INT8_SUFFIX
from tobaccostream.errors import InputError

# OpenVINO's converter reports its own import to Intel. The runtime imports it only if it can, and needs none of it.
_blocked = sys.modules.setdefault("openvino.tools.ovc", None) is None  # type: ignore[arg-type]
try:
    import openvino
finally:
    if _blocked:
        del sys.modules["openvino.tools.ovc"]


class CpuRuntime:
    advice: str | None = None

    def __init__(self, graph: Path, precision: str | None = None) -> None:
        """Without a `precision`, OpenVINO takes the quickest that the processor has."""
        core = openvino.Core()
        try:
            # From bytes, so that the graph cannot name other files to read.
            model = core.read_model(graph.read_bytes(), b"")
        except (OSError, RuntimeError) as error:
            raise InputError(f"{graph} is missing or damaged. `tobaccostream export` writes it again.") from error
        settings: dict[str, object] = {"PERFORMANCE_HINT": "LATENCY", "ENABLE_CPU_PINNING": False}
        # Beside bytes, what is left is the boxes' coordinates, for which bfloat16 is too coarse.
        in_bytes = graph.name.endswith(INT8_SUFFIX)
        precision = "f32" if in_bytes else precision
        settings |= {"INFERENCE_PRECISION_HINT": precision} if precision else {}
        compiled = core.compile_model(model, "CPU", settings)
        self.request = compiled.create_infer_request()
        in_floats = compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        precision = "int8" if in_bytes else in_floats
        self.device = f"CPU ({core.get_property('CPU', 'FULL_DEVICE_NAME').strip()}, OpenVINO, {precision})"

    def __call__(self, tiles: np.ndarray, least: float) -> list[np.ndarray]:
        results = []
        for tile in tiles:  # one at a time stays in the cache, and is quicker than a batch
            found = self.request.infer(tile[None], share_inputs=True, share_outputs=True)[0][0]
            results.append(found[:, found[4] >= least].T)
        return results
