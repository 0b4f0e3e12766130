"""Run a model's ONNX graph on the CPU, with OpenVINO."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

from tobaccostream.detection.catalogue import INT8_SUFFIX
from tobaccostream.detection.compiled import Cache
from tobaccostream.errors import InputError
from tobaccostream.support.storage import bundled

# OpenVINO's converter reports its own import to Intel. The runtime imports it only if it can, and needs none of it.
_blocked = sys.modules.setdefault("openvino.tools.ovc", None) is None  # type: ignore[arg-type]
try:
    import openvino
finally:
    if _blocked:
        del sys.modules["openvino.tools.ovc"]

# OpenVINO builds its table of NumPy's types at first use, and two counts that get there together wait for each other.
openvino.Type.u8.to_dtype()

REWRITE = '`tobaccostream export --model "{}" --out "{}"` writes it again.'


class CpuRuntime:
    advice: str | None = None

    def __init__(self, graph: Path, precision: str | None = None) -> None:
        """Without a `precision`, OpenVINO takes the quickest that the processor has."""
        core = openvino.Core()
        settings: dict[str, object] = {"PERFORMANCE_HINT": "LATENCY", "ENABLE_CPU_PINNING": False}
        # Beside bytes, what is left is the boxes' coordinates, for which bfloat16 is too coarse.
        in_bytes = graph.name.endswith(INT8_SUFFIX)
        precision = "f32" if in_bytes else precision
        settings |= {"INFERENCE_PRECISION_HINT": precision} if precision else {}
        compiled = _compiled(core, graph, settings)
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


def _compiled(core: openvino.Core, graph: Path, settings: dict[str, object]) -> openvino.CompiledModel:
    """Compile a graph. A shipped one, which most counts use, is compiled once on each machine."""
    if not _is_shipped(graph) or not graph.is_file():
        return core.compile_model(_read(core, graph), "CPU", settings)
    cache = Cache(graph.name, graph.read_bytes() + _machine(core, settings))
    if stored := cache.read():
        with suppress(RuntimeError):
            return core.import_model(stored, "CPU", settings)
    compiled = core.compile_model(_read(core, graph), "CPU", settings)
    cache.write(compiled.export_model().getvalue())
    return compiled


def _read(core: openvino.Core, graph: Path) -> openvino.Model:
    try:
        return core.read_model(graph.read_bytes(), b"")  # from bytes, so that the graph cannot name other files to read
    except (OSError, RuntimeError) as error:
        weights = graph.with_name(graph.name.removesuffix(INT8_SUFFIX).removesuffix(".onnx") + ".safetensors")
        remedy = "Install tobaccostream again." if _is_shipped(graph) else REWRITE.format(weights, graph.parent)
        raise InputError(f"{graph} is missing or damaged. {remedy}") from error


def _is_shipped(graph: Path) -> bool:
    return graph.parent == bundled("models")


def _machine(core: openvino.Core, settings: dict[str, object]) -> bytes:
    """Return all that a compilation depends on besides its graph."""
    processor = [core.get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    return repr((openvino.get_version(), processor, os.environ.get("ONEDNN_MAX_CPU_ISA"), settings)).encode()
