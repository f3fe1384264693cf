import json
import warnings

import pandas as pd
import pytest

from softcrowd import SoftcrowdWarning, read_votes


@pytest.fixture
def saved(tmp_path):
    """Save bytes or text as they are, a list as JSON Lines and a dict as JSON. A DataFrame stays one."""

    def save(name, content):
        if isinstance(content, pd.DataFrame):
            return content
        if isinstance(content, list | dict):
            content = json.dumps(content) if isinstance(content, dict) else "\n".join(map(json.dumps, content))
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def read(saved):
    """Read a file for each content, or ``files`` by name. The warnings are given, and are in ``read.said`` too."""

    def reader(*contents, files=None, **options):
        named = files or {f"votes{number}": content for number, content in enumerate(contents)}
        with warnings.catch_warnings(record=True, action="always", category=SoftcrowdWarning) as caught:
            found = read_votes([saved(*file) for file in named.items()], **options)
        reader.said = " ".join(str(warning.message) for warning in caught)
        for warning in caught:
            warnings.warn(warning.message, stacklevel=2)
        return found

    return reader
