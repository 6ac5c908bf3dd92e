"""The GPUs that this job can see. This may load GPU libraries, so only the worker calls it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from hipguide.hardware import amd, nvidia
from hipguide.hardware.devices import Gpu, Machine


def detect(environ: Mapping[str, str] = os.environ) -> Machine:
    """AMD GPUs, then NVIDIA's, each in its runtime's order."""
    root = Path(environ.get("HIPGUIDE_SYSROOT") or "/")
    if not root.is_dir():
        return Machine((), (f"HIPGUIDE_SYSROOT={root} is not a folder. Unset it to find GPUs.",))
    first, second = amd.find_gpus(root, environ), nvidia.find_gpus(root, environ)
    return Machine(first.gpus + second.gpus, first.notes + second.notes)


def most_capable(gpus: Iterable[Gpu]) -> Gpu | None:
    """The first wins a tie. AMD goes before size, as two vendors' units do not compare."""
    return max(
        gpus,
        key=lambda gpu: (gpu.usable, gpu.vendor == "amd", not gpu.integrated, gpu.compute_units),
        default=None,
    )
