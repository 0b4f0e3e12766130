"""Ask whether an NVIDIA card can be used, and say in a line why not. Torch is imported only once there is a card."""

import ctypes
import sys
import warnings

CUDA_REMEDY = (
    "This computer has an NVIDIA card, but its torch was built without CUDA. To use the card, run: "
    "pip install --force-reinstall torch torchvision --index-url https://download.pytorch.org/whl/cu130"
)


def present() -> bool:
    """Ask the driver, since importing torch to ask takes seconds."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return bool(driver.cuInit(0) == 0)


def objection(number: int) -> str | None:
    """Return why torch cannot compute on that card. One that is older than torch's kernels says it is available."""
    import torch

    with warnings.catch_warnings(action="ignore"):  # torch says the same, in twenty lines
        if torch.version.cuda is None and present():
            return CUDA_REMEDY
        if not torch.cuda.is_available():
            return unused("torch cannot start it. A newer driver may help" if present() else "none was found")
        if number >= torch.cuda.device_count():
            return unused(f"this computer has no cuda:{number}")
        try:
            ones = torch.ones(1, 8, 8, 8, device=f"cuda:{number}")
            torch.nn.functional.conv2d(ones, ones).item()
        except RuntimeError as error:
            return failed(error)
    return None


def failed(error: BaseException) -> str:
    said = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    if isinstance(error, MemoryError) or "out of memory" in said or "ALLOC_FAILED" in said:
        return unused("its memory ran out")
    return unused("it is older than this torch supports" if "no kernel image" in said else f"it failed ({said})")


def unused(cause: str) -> str:
    return f"The NVIDIA card is not used: {cause}."
