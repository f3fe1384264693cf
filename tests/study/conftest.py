import pytest
from miniature import write_study
from support import snakemake


@pytest.fixture(scope="session")
def reference(tmp_path_factory, models):
    """The miniature study, run undisturbed. Tests that use it share the xdist group "miniature", and only read it."""
    folder = tmp_path_factory.mktemp("reference") / "a study's $(folder)"
    snakemake(folder, write_study(folder, models))
    return folder
