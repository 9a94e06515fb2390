"""The torch device, dtype and thread limit."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from edusim.threads import limit_native_threads


def select_device() -> torch.device:
    """Return the CUDA device if one is available, otherwise the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def select_dtype(device: torch.device) -> torch.dtype:
    """Return bfloat16 if `device` supports it natively, otherwise float32."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if is_native else torch.float32


@contextmanager
def manage_torch_resources() -> Iterator[None]:
    """Apply edusim's thread limit to torch, and convert its allocation failures to `MemoryError`."""
    try:
        with limit_native_threads():
            yield
    except RuntimeError as error:  # torch has a dedicated exception class only for GPU allocation failures.
        if isinstance(error, torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error):
            raise MemoryError(str(error)) from error
        raise
