"""Choose a device and a precision, and keep concurrent jobs off each other's GPU."""

import getpass
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from softcrowd.callers import option
from softcrowd.errors import InputError, warn
from softcrowd.notes import Note
from softcrowd.training.compute import Compute


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype = torch.float32
    piece_size: int | None = None

    def autocast(self) -> torch.autocast:
        mixed = self.dtype != torch.float32
        return torch.autocast(self.device.type, self.dtype if mixed else None, enabled=mixed)


@contextmanager
def claim(compute: Compute) -> Iterator[Hardware]:
    """Take a device. Running out of memory inside says which setting to change."""
    if compute.threads:
        torch.set_num_threads(compute.threads)
    candidates = _candidates(compute.device)
    with first_free(candidates) if compute.exclusive else nullcontext(candidates[0]) as name:
        chosen = torch.device(name)
        if chosen.type == "cuda":
            torch.cuda.set_device(chosen)
        try:
            dtype = _best_dtype(chosen) if compute.precision == "auto" else getattr(torch, compute.precision)
            yield Hardware(chosen, dtype, compute.piece_size)
        except (RuntimeError, MemoryError) as error:
            said = str(error).lower()
            if isinstance(error, MemoryError) or "out of memory" in said or "can't allocate memory" in said:
                raise InputError(
                    f"Out of memory on {name}. Lower {option('piece_size')}: batches then run in "
                    "smaller pieces whose gradients add up, so the batch size and finished runs are kept."
                ) from None
            raise


@contextmanager
def first_free(devices: Sequence[str]) -> Iterator[str]:
    """Lock one of ``devices``. The system drops the lock if the job is killed. The CPU needs none."""
    if devices == ["cpu"]:
        yield "cpu"
        return
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    # SLURM numbers each allocation's GPUs from 0, so locks hold within an allocation only.
    scope = f"softcrowd-{getpass.getuser()}-{os.environ.get('SLURM_JOB_ID', 'local')}"
    for device in cycle(devices):
        kind, _, index = device.partition(":")
        physical = visible[int(index)] if index and visible != [""] else index
        lock = FileLock(Path(tempfile.gettempdir(), f"{scope}-{kind}{physical.replace('/', '-')}.lock"))
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            time.sleep(0.2)
            continue
        with held:
            yield device
        return


def _candidates(device: str) -> list[str]:
    # These ask the driver without opening a GPU, so a waiting job holds no GPU memory.
    cuda = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if cuda and device.startswith(("auto", "cuda")) and not torch.cuda.is_available():
        unusable = Note("gpu_unusable", torch=torch.__version__)
        if device != "auto":
            raise InputError(f"{unusable} Or set {option('device', 'cpu')}.")
        warn(Note("on_the_cpu", reason=unusable))
        cuda = []
    present = [*cuda, "mps", "cpu"] if torch.backends.mps.is_available() else [*cuda, "cpu"]
    if device == "auto":
        return cuda or present[:1]
    matching = [name for name in present if device in (name, name.partition(":")[0])]
    if not matching:
        raise InputError(
            f"{option('device')} is {device!r}, but this machine has only {', '.join(present)}. Set it to auto."
        )
    return matching


def suits_int8(compute: Compute, hardware: Hardware) -> bool:
    """The precision is left to us, on an x86 CPU that has quick integer products but no half precision."""
    is_plain_cpu = hardware.device.type == "cpu" and hardware.dtype == torch.float32
    return compute.precision == "auto" and is_plain_cpu and torch.backends.cpu.get_cpu_capability().startswith("AVX")


def _best_dtype(device: torch.device) -> torch.dtype:
    """Half precision only where the hardware computes in it; emulation is slower than float32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return torch.float32
