"""The variables that hide and reorder GPUs, read as each runtime reads them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hipguide.hardware.devices import Gpu, Machine


def apply_amd_masks(gpus: Sequence[Gpu], environ: Mapping[str, str]) -> Machine:
    """ROCr filters first, and HIP's variable then indexes what is left."""
    hip_mask = "HIP_VISIBLE_DEVICES" if "HIP_VISIBLE_DEVICES" in environ else "CUDA_VISIBLE_DEVICES"
    lower = apply_mask(gpus, "ROCR_VISIBLE_DEVICES", environ)
    upper = apply_mask(lower.gpus, hip_mask, environ)
    notes = [*lower.notes, *upper.notes]
    renumbered = [gpu.node for gpu in lower.gpus] != [gpu.node for gpu in gpus]
    if renumbered and lower.gpus and not upper.gpus:
        notes.append(
            f"{hip_mask} counts from 0 among the GPUs that ROCR_VISIBLE_DEVICES leaves. "
            "Set only one of the two."
        )
    return Machine(upper.gpus, tuple(notes))


def apply_mask(gpus: Sequence[Gpu], variable: str, environ: Mapping[str, str]) -> Machine:
    """The GPUs that `variable` leaves, renumbered in its order."""
    kept, notes = list(gpus), []
    if gpus and variable in environ:
        mask = environ[variable]
        kept, flaw = _select(gpus, mask, rocr=variable.startswith("ROCR"))
        if hidden := len(gpus) - len(kept):
            vendor = gpus[0].vendor.upper()
            which = f"{hidden} of {len(gpus)} {vendor} GPUs" if kept else f"every {vendor} GPU"
            cause = f": {flaw}" if flaw else ""
            notes.append(f"{variable}={mask} hides {which}{cause}. Unset it to see them all.")
    return Machine(tuple(replace(gpu, index=i) for i, gpu in enumerate(kept)), tuple(notes))


def _select(gpus: Sequence[Gpu], mask: str, rocr: bool) -> tuple[list[Gpu], str | None]:
    """The entries up to the first that the runtime stops at, and what is wrong with that one."""
    if not mask:
        return [], "it is set, and empty"
    kept: list[Gpu] = []
    for entry in mask.split(","):
        found = _matches(gpus, entry, rocr)
        if not found:
            return kept, f"the list ends at {entry!r}, which names no GPU"
        # Where ROCr gives up, HIP takes the first match and passes over a repeat.
        if rocr and len(found) > 1:
            return kept, f"the list ends at {entry!r}, which fits {len(found)} GPUs"
        if found[0] not in kept:
            kept.append(found[0])
        elif rocr:
            return kept, f"the list ends where {entry!r} is repeated"
    return kept, None


def _matches(gpus: Sequence[Gpu], entry: str, rocr: bool) -> list[Gpu]:
    if rocr:
        entry = entry.strip()
    if entry.lower().startswith("gpu-") and len(entry) > len("gpu-"):
        return [gpu for gpu in gpus if (gpu.uuid or "").lower().startswith(entry.lower())]
    if rocr and entry.isdecimal():
        entry = entry.lstrip("0") or "0"
    return [gpu for index, gpu in enumerate(gpus) if entry == str(index)]
