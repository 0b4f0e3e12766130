"""Run a model on an NVIDIA card, with torch, in half precision."""

import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from tobaccostream.networks import weights

BATCH = 8
GRAPHS = 6  # input shapes whose CUDA graph is kept; each holds memory on the card
# A capture is spoilt by other work on the card, and torch allows one in a process. The dashboard runs several counts.
_CARD = threading.Lock()


class CudaRuntime:
    """Bytes go up; scaling, the network and the confidence cut run on the card; only candidates come back."""

    advice: str | None = None

    def __init__(self, path: Path, device: str) -> None:
        self.where = torch.device(device)
        self.network = weights.load(path).fold()
        with _CARD:
            self.network.to(self.where, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.half = self.where.type == "cuda"
        self.device = f"GPU ({torch.cuda.get_device_name(self.where)}, CUDA, f16)" if self.half else "CPU (torch, f32)"
        self.captures = self.half
        self.replayed = 0  # batches that ran as a CUDA graph
        self._replays: dict[torch.Size, Callable[[torch.Tensor], torch.Tensor] | None] = {}

    def __call__(self, tiles: np.ndarray, least: float) -> list[np.ndarray]:
        results = []
        with _CARD, torch.inference_mode():
            for batch in torch.from_numpy(tiles).split(BATCH):
                runner = self._runner(batch)
                found = runner(batch)
                self.replayed += runner != self._run
                kept = found[..., 4] >= least
                results += np.split(found[kept].cpu().numpy(), np.cumsum(kept.sum(1).tolist())[:-1])
        return results

    def _run(self, batch: torch.Tensor) -> torch.Tensor:
        with torch.autocast(self.where.type, torch.float16, enabled=self.half, cache_enabled=False):
            return self.network(batch.to(self.where)).float().transpose(1, 2)

    def _runner(self, batch: torch.Tensor) -> Callable[[torch.Tensor], torch.Tensor]:
        """Capture a shape's graph the second time that it comes: the scale search tries many shapes once."""
        captured = sum(each is not None for each in self._replays.values())
        if self.captures and self._replays.get(batch.shape, False) is None and captured < GRAPHS:
            self._replays[batch.shape] = self._captured(batch)
        return self._replays.setdefault(batch.shape, None) or self._run

    def _captured(self, batch: torch.Tensor) -> Callable[[torch.Tensor], torch.Tensor]:
        """Return a replay of the network's kernels, or the plain run if it cannot be captured or differs."""
        wanted, graph, held = self._run(batch), torch.cuda.CUDAGraph(), torch.zeros_like(batch, device=self.where)
        try:
            with torch.cuda.device(self.where), torch.cuda.graph(graph, capture_error_mode="thread_local"):
                found = self._run(held)
        except RuntimeError:
            return self._run

        def replay(images: torch.Tensor) -> torch.Tensor:
            held.copy_(images)
            graph.replay()
            return found

        return replay if torch.allclose(replay(batch), wanted, atol=0.05, rtol=0.01) else self._run
