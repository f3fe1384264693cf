import json
import re

import pytest
from support import ROOT

from softcrowd import InputError
from softcrowd.cli import main
from softcrowd.study.config_files import check_config_file, find_key

BASE = """# settings
seeds: 3
finetune:
  epochs: 10
  rates: [0.1,
          0.2]
tasks:
  - rte
  - name: pos
"""


@pytest.fixture
def write(tmp_path):
    def writer(text, name="config.yaml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return writer


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        (BASE + "finetune:\n  rate: 1\n", "c.yaml", "line 10: the key `finetune` is already in line 3"),
        ("a:\n  b: 1\n  c: 2\n  'b': 3\n", "c.yaml", r"line 4: the key `a\.b` is already in line 2"),
        ("a:\n  - {x: 1,\n     x: 2}\n", "c.yaml", r"line 3: the key `a\.0\.x` is already in line 2"),
        ('{\n\t"a": {"b": [1, {}],\n\t\t"b": 2}\n}', "c.json", r"line 3: the key `a\.b` is already in line 2"),
        ('{"a": 1,\n "\\u0061": 2}', "c.yaml", "line 2: the key `a` is already in line 1"),
        ('{"a": 1,\n "b": }', "c.json", "line 2: not valid JSON"),
        ("a: 1\n b: 2\n", "c.yaml", "line 2: not valid YAML"),
        ("a:\n\tb: 2\n", "c.yaml", "line 2: .* not tabs"),
        ("a: 1\nb: [1, 2\nc: 3\n", "c.yaml", r"line 3: .* starts in line 2"),
        ("a: 1\nb: *nothing\n", "c.yaml", "line 2: not valid YAML"),
        ("a: 1\n---\nb: 2\n", "c.yaml", "line 2: not valid YAML"),
        ("a: 1\nb: !!python/name:os.getcwd\n", "c.yaml", "line 2: not valid YAML"),
        ("a: 1\nb: 2024-13-01\n", "c.yaml", "line 2: .* in quotes"),
        ("a: 1\nb: \x01\n", "c.yaml", "line 2: not valid YAML"),
        (b"a: 1\nb: caf\xe9\n", "c.yaml", "line 2: not UTF-8"),
        ("\n- a\n- b\n", "c.yaml", "line 2: a config file must hold settings"),
        ("[1]", "c.json", "line 1: a config file must hold settings"),
        ("a: " + "[" * 2000 + "]" * 2000, "c.yaml", "line 1: .* nested too deeply"),
    ],
    ids=range(18),
)
def test_a_fault_names_the_file_and_line(write, text, name, message, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("os.execve", lambda *_: pytest.fail("The study was started."))
    (folder := tmp_path / "study").mkdir()
    assert main(["run", "--dry-run", "--directory", str(folder), "--configfile", str(write(text, name))]) == 1
    assert re.search(f"{name}, {message}", capsys.readouterr().err)


def test_sound_files_pass(write):
    shared = "base: &base {epochs: 1, rate: 2}\none:\n  <<: *base\n  epochs: 3\ntwo: *base\n"
    assert find_key([write(shared)], ("one", "epochs")).line == 4
    assert find_key([write("# nothing yet\n")], ("seeds",)) is None
    for path in [ROOT / "config.yaml", *ROOT.glob("studies/*.yaml")]:
        check_config_file(path)
    with pytest.raises(InputError, match=r"Cannot read .*absent\.yaml"):
        check_config_file(ROOT / "absent.yaml")


def test_a_key_is_found_in_the_last_file_that_sets_it(write):
    base = write(BASE)
    later = write(
        json.dumps(
            {"note": "a, [b]: { 是 \x85 \U0001f600", "finetune": {"epochs": 5, "list": [[1], {"x": 2}]}},
            indent=1,
            ensure_ascii=False,
        ),
        "b.json",
    )

    def place(*keys):
        return str(find_key([base, later], keys))

    assert place("finetune", "epochs") == f"{later}, line 4"
    assert place("finetune", "list", 1, "x") == f"{later}, line 10"
    assert place("finetune", "rates", 1) == f"{base}, line 6"
    assert place("tasks", 1, "name") == f"{base}, line 9"
    assert place("tasks", 1, "absent") == f"{base}, line 9"
    assert find_key([base, later], ("absent",)) is None
