"""Run a model on an NVIDIA card, with torch, in half precision."""

from pathlib import Path

import numpy as np
import torch

from tobaccostream.networks import weights

BATCH = 8


class CudaRuntime:
    """Bytes go up; scaling, the network and the confidence cut run on the card; only candidates come back."""

    def __init__(self, path: Path, device: str) -> None:
        self.where = torch.device(device)
        self.network = weights.load(path).fold().to(self.where)
        self.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.half = self.where.type == "cuda"
        self.device = f"GPU ({torch.cuda.get_device_name(self.where)}, CUDA, f16)" if self.half else "CPU (torch, f32)"

    def __call__(self, tiles: np.ndarray, least: float) -> list[np.ndarray]:
        results = []
        with torch.inference_mode(), torch.autocast(self.where.type, torch.float16, enabled=self.half):
            for batch in torch.from_numpy(tiles).split(BATCH):
                found = self.network(batch.to(self.where)).float().transpose(1, 2)
                kept = found[..., 4] >= least
                results += np.split(found[kept].cpu().numpy(), np.cumsum(kept.sum(1).tolist())[:-1])
        return results
