import io
import subprocess
import sys

import internals
import pandas as pd
import pytest
from support import ROOT

from softcrowd.cli import main

VOTES = """item,text,annotator,label,gold
1,=1+1,a,-1,
1,=1+1,b,-1,
2,two,a,-1,
2,two,b,@x,
3,three,a,-1,@x
4,four,c,@x,
"""


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "votes.csv").write_text(VOTES)

    def run(*words, fails=False):
        code, printed = main(words), capsys.readouterr()
        assert code == fails, printed.err
        return printed

    return run


def test_labels_on_standard_output(cli):
    printed = cli("labels", "votes.csv", "--method", "standard")
    assert pd.read_csv(io.StringIO(printed.out), dtype=str).iloc[:3].to_dict("list") == {
        "item": ["1", "2", "3"],
        "label": ["-1", "-1", "'@x"],
        "confidence": ["1", "0.5", "1"],
        "tie": ["False", "True", "False"],
        "p_-1": ["1", "0.5", "0"],
        "p_@x": ["0", "0.5", "1"],
        "votes": ["2", "2", "1"],
        "control": ["False", "False", "True"],
        "text": ["'=1+1", "two", "three"],
    }
    summary, warning = printed.err.splitlines()
    assert "6 votes, 4 items, 3 annotators, 2 classes, 1 control items" in summary
    assert "1 of 4 items (25%)" in warning


@pytest.mark.parametrize("name", ["out.parquet", "out.jsonl"])
def test_other_formats_keep_text_as_it_is_and_hold_back(cli, name):
    cli("labels", "votes.csv", "--method", "majority", "--min-confidence", "0.6", "--out", name)
    load = pd.read_parquet if name.endswith("parquet") else lambda path: pd.read_json(path, lines=True, dtype=False)
    assert load(name)["text"].tolist() == ["=1+1", "three", "four"]
    assert load(name.replace(".", ".held-back."))["item"].tolist() == ["2"]


def test_exclude_gold_and_probs(cli, tmp_path):
    assert "1 items lose every vote" in cli("labels", "votes.csv", "--exclude", "c").err
    (tmp_path / "gold.csv").write_text("item;truth\n1;@X\n")
    assert "\n1,'@x,1," in cli("labels", "votes.csv", "--gold", "gold.csv").out
    (tmp_path / "probs.csv").write_text("item,@x,-1\n4,1,0\n3,1,0\n2,0.9,0.1\n1,0,1\n")
    assert "\n2,'@x," in cli("labels", "votes.csv", "--method", "crowdlab", "--probs", "probs.csv").out
    (tmp_path / "probs.csv").write_text("item,@x,-1\n4,1,0\n3,1,0\n2,3,1\n1,0,1\n")
    assert "probs.csv, item '2'" in cli("audit", "votes.csv", "--probs", "probs.csv", "--out", "a", fails=True).err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["labels", "nothing.csv"], "Cannot read nothing.csv"),
        (["labels", "votes.csv", "--out", "votes.csv"], "would be overwritten"),
        (["labels", "votes.csv", "--out", "out.xls"], "End its name in"),
        (["labels", "votes.csv", "--out", "votes.csv/out.csv"], "votes.csv"),
        (["labels", "votes.csv", "--method", "dss"], "Did you mean 'ds'"),
        (["labels", "votes.csv", "--method", "crowdlab"], "--probs"),
        (["labels", "votes.csv", "--exclude", "d"], "Unknown annotator 'd'"),
        (["labels", "votes.csv", "--classes=-1,y"], "line 5: '@x' is not among the classes"),
        (["run"], "softcrowd init"),
        (["status"], "no study has started"),
    ],
)
def test_errors(cli, tmp_path, words, message):
    assert message in cli(*words, fails=True).err
    assert (tmp_path / "votes.csv").read_text() == VOTES


def test_labels_imports_nothing_heavy(tmp_path):
    (tmp_path / "votes.csv").write_text(VOTES)
    heavy = "{'torch', 'snakemake', 'matplotlib', 'sklearn', 'crowdkit', 'scipy.stats', 'pydantic'}"
    code = "import sys, softcrowd.cli as c; assert not c.main(['labels', 'votes.csv']); "
    code += f"assert not {heavy} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True).returncode == 0


def test_init_never_overwrites_and_run_layers_configs(cli, tmp_path):
    cli("init", "study")
    assert (tmp_path / "study/config.yaml").read_text() == (ROOT / "config.yaml").read_text()
    assert "exists already" in cli("init", "study", fails=True).err
    words = " ".join(
        internals.snakemake_arguments(["-d", "study", "--unlock", "--configfile", "study/studies/laptop.yaml"])
    )
    assert "--configfile study/config.yaml study/studies/laptop.yaml --snakefile" in words
    assert words.endswith("--unlock")
