"""Run a frozen network on several pieces at once. On a CPU, a thread for each beats all threads on one."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from softcrowd.training.devices import Hardware

_MOST_ABREAST = 8  # more would wait for Python's lock
# Some other models change themselves as they run, such as BigBird on a short text.
_STATELESS = {"albert", "bert", "camembert", "distilbert", "electra", "mpnet", "roberta", "xlm-roberta"}


@contextmanager
def abreast(
    run: Callable[[np.ndarray], np.ndarray], pieces: Sequence[np.ndarray], network: Any, hardware: Hardware
) -> Iterator[Iterator[np.ndarray]]:
    """The results of ``run`` on the ``pieces``, in order. Someone who set a piece size is short of memory."""
    threads, kind = torch.get_num_threads(), getattr(getattr(network, "config", None), "model_type", None)
    workers = min(threads, _MOST_ABREAST, len(pieces))
    if workers < 2 or hardware.device.type != "cpu" or hardware.piece_size or kind not in _STATELESS:
        yield map(run, pieces)
        return
    pool = ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(threads // workers,))
    try:
        yield pool.map(run, pieces)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
