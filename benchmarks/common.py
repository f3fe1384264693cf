"""Data for the benchmarks."""

import tempfile
from pathlib import Path

from softcrowd.datasets.download import fetch
from softcrowd.datasets.registry import DATASETS
from softcrowd.datasets.task import Task


def load_task(name: str) -> Task:
    """A built-in task, from SOFTCROWD_MIRROR or its URLs."""
    with tempfile.TemporaryDirectory() as folder:
        files = {source.name: str(Path(folder, source.name)) for source in DATASETS[name].sources}
        for source in DATASETS[name].sources:
            fetch(source, files[source.name])
        return DATASETS[name].load(files)
