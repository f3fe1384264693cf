import os

# Tests run side by side, a process a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# The studies start hundreds of processes, and each would compile softcrowd anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

from pathlib import Path

import internals
import pytest
from hypothesis import HealthCheck, settings
from support import ROOT, tiny_models

settings.register_profile(
    "seeded", derandomize=True, max_examples=25, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test of real data, or one in a browser, is slow without saying so."""
    for item in items:
        if {"data", "visit"} & set(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def feature_cache(tmp_path_factory):
    """The tests keep out of the user's own cache."""
    os.environ["SOFTCROWD_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("SOFTCROWD_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not folder.is_dir():
        pytest.skip(f"The real data sets are not in {folder}; SOFTCROWD_DATA names their folder.")
    return folder


@pytest.fixture(scope="session")
def real_task(data):
    loaded = {}

    def load(name):
        if name not in loaded:
            dataset = internals.DATASETS[name]
            loaded[name] = dataset.load(
                {source.name: data / "mirror" / source.name for source in dataset.sources}, **dataset.options
            )
        return loaded[name]

    return load


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    return tiny_models(tmp_path_factory.mktemp("models"))
