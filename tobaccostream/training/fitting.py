"""The training loop: any network, a budget in steps or minutes, and a state that resumes."""

import copy
import json
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from tobaccostream.networks.base import Network
from tobaccostream.support.storage import replacing
from tobaccostream.training.budget import Budget
from tobaccostream.training.labelled import Labelled

BATCH = 16


def has_bfloat16(device: str) -> bool:
    """Without hardware for it, bfloat16 is emulated and slower than float32."""
    return torch.cuda.is_bf16_supported(False) if device != "cpu" else torch.cpu._is_avx512_bf16_supported()


class Fitter:
    """Muon on the convolutions and AdamW on the rest, with a running average of the weights as the result."""

    def __init__(self, network: Network, budget: Budget, rate: float, device: str) -> None:
        self.network = network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self.average = copy.deepcopy(network).eval()
        self.budget, self.rate, self.device = budget, rate, device
        self.step, self.seconds = 0, 0.0
        trained = [p for p in network.parameters() if p.requires_grad]
        self.kernels = [p for p in trained if p.ndim == 4 and min(p.shape[:2]) >= 16 and len(p) % 8 == 0]
        self.matrices = [_matrix(p.detach()) for p in self.kernels]  # views: Muon takes only matrices
        rest = [p for p in trained if not any(p is kernel for kernel in self.kernels)]
        self.optimisers: list[torch.optim.Optimizer] = [
            torch.optim.Muon(self.matrices, rate, weight_decay=0.03, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, rate, weight_decay=0, fused=True, capturable=device != "cpu"),
        ]
        self.bfloat16 = has_bfloat16(device)
        self._means, self._present = (
            [value for value in each.state_dict().values() if value.is_floating_point()]
            for each in (self.average, self.network)
        )

    @property
    def progress(self) -> float:
        return self.budget.spent(self.step, self.seconds)

    def run(self, batches: Iterator[list[Labelled]]) -> Iterator[float]:
        """Take steps until the budget is spent, yielding each one's loss."""
        while self.progress < 1:
            start = time.perf_counter()
            loss = self._step(next(batches))
            self.step, self.seconds = self.step + 1, self.seconds + time.perf_counter() - start
            yield loss

    def _step(self, batch: list[Labelled]) -> float:
        images = torch.from_numpy(np.stack([crop.image for crop in batch])).to(self.device)
        boxes = torch.tensor(np.vstack([crop.boxes for crop in batch]), dtype=torch.float32, device=self.device)
        return self.learn(images, list(boxes.split([len(crop.boxes) for crop in batch]))).item()

    def learn(self, images: torch.Tensor, boxes: list[torch.Tensor]) -> torch.Tensor:
        """Take one step and return its loss. Nothing here waits for the device, so a CUDA graph can hold it all."""
        with torch.autocast(images.device.type, torch.bfloat16, enabled=self.bfloat16, cache_enabled=False):
            loss = self.network.loss(images, boxes)
        self.network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 10, foreach=True)
        for kernel, matrix in zip(self.kernels, self.matrices):
            matrix.grad = None if kernel.grad is None else _matrix(kernel.grad)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = self.rate * min((self.step + 1) / 40, 1, 0.01 + (1 - self.progress) / 0.7)
            optimiser.step()
        torch._foreach_lerp_(self._means, self._present, max(0.002, 20 / (20 + self.step)))
        return loss.detach()

    def save(self, path: Path) -> None:
        parts = {"network": self.network.state_dict(), "average": self.average.state_dict()}
        for number, optimiser in enumerate(self.optimisers):
            parts |= {f"{number}:{index}": state for index, state in optimiser.state_dict()["state"].items()}
        tensors = {f"{part}/{key}": value.cpu().contiguous() for part in parts for key, value in parts[part].items()}
        with replacing(path) as partial:
            partial.write_bytes(safetensors.torch.save(tensors, {"at": json.dumps([self.step, self.seconds])}))

    def resume(self, path: Path) -> None:
        parts: dict[str, dict[str, torch.Tensor]] = {}
        with safetensors.safe_open(path, "pt") as file:
            self.step, self.seconds = json.loads(file.metadata()["at"])
        for name, value in safetensors.torch.load_file(path).items():
            layout = torch.channels_last if value.ndim == 4 else torch.contiguous_format
            parts.setdefault(name.split("/")[0], {})[name.split("/")[1]] = value.clone(memory_format=layout)
        self.network.load_state_dict(parts["network"])
        self.average.load_state_dict(parts["average"])
        for number, optimiser in enumerate(self.optimisers):
            state = {int(part[2:]): values for part, values in parts.items() if part.startswith(f"{number}:")}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})


def _matrix(kernel: torch.Tensor) -> torch.Tensor:
    return kernel.permute(0, 2, 3, 1).reshape(len(kernel), -1)
