import gzip
import io
import re
import sys
from dataclasses import fields
from typing import get_args

import internals
import pandas as pd
import pytest
from support import ROOT

import softcrowd
from softcrowd.cli import main, parser

VOTES = "item,annotator,label\n=1,a,=x\n=1,b,=x\n@2,a,+y\n@2,b,=x\n3,a,+y\n3,b,+y\n"
pytestmark = pytest.mark.filterwarnings("always::softcrowd.SoftcrowdWarning")


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "votes.csv").write_text(VOTES)

    def run(*words, fails=False):
        code, printed = main(["labels", *words]), capsys.readouterr()
        assert code == fails, printed.err
        return printed

    return run


def test_standard_input(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(VOTES.encode()))))
    printed = cli("-")
    assert printed.out == cli("votes.csv").out
    assert printed.err.startswith("Read standard input: long table")
    assert "only once" in cli("-", "-", fails=True).err


def test_our_csv_reads_back_as_gold_and_as_probabilities(cli):
    for name in ("out.csv", "out.parquet"):
        cli("votes.csv", "--method", "standard", "--out", name)
    printed = cli("votes.csv", "--gold", "out.csv")
    assert pd.read_csv(io.StringIO(printed.out))[["p_+y", "control"]].to_numpy().tolist() == [
        [1, True],
        [0, True],
        [1, True],
    ]
    assert "gold replaces all votes" in printed.err
    from_csv, from_parquet = (
        cli("votes.csv", "--method", "crowdlab", "--probs", name) for name in ("out.csv", "out.parquet")
    )
    assert from_csv.out == from_parquet.out


@pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")
@pytest.mark.parametrize("others", [{}, {"fold": [1, 2, 3]}, {"confidence": [0.4, 0.4, 0.6], "label": [0, 1, 1]}])
def test_a_class_that_nobody_voted_for(cli, tmp_path, others):
    probs = pd.DataFrame({"item": ["=1", "@2", "3"], "=x": [0.4, 0.2, 0.1], "+y": [0.1, 0.2, 0.4]})
    expected = softcrowd.soft_labels(
        "votes.csv", "crowdlab", probs=probs.set_index("item").pipe(lambda p: p.div(p.sum(axis=1), axis=0))
    )
    probs = probs.assign(z=[0.5, 0.6, 0.5], **others)
    (tmp_path / "probs.csv").write_text(probs.to_csv(index=False).replace(",0.", ",."))
    for given in ("probs.csv", probs, probs.set_index("item")):
        pd.testing.assert_frame_equal(softcrowd.soft_labels("votes.csv", "crowdlab", probs=given), expected)


@pytest.mark.parametrize("flag", ["--label", "--annotator", "--gold", "--sheet", "--join-on"])
def test_a_repeated_flag_is_refused(cli, capsys, flag):
    with pytest.raises(SystemExit):
        cli("votes.csv", flag, "tone", flag, "topic")
    assert f"{flag}: takes one value, and was given 'tone' and 'topic'" in capsys.readouterr().err


def test_a_repeated_item_flag_makes_one_key(cli, tmp_path):
    (tmp_path / "parts.csv").write_text("doc,part,annotator,label\n1,1,a,x\n1,2,a,y\n")
    assert cli("parts.csv", "--item", "doc", "--item", "part").out == cli("parts.csv", "--item", "doc,part").out
    assert "\n1 | 2,y," in cli("parts.csv", "--item", "doc,part").out


def test_the_output_stays_out_of_a_folder_of_votes(cli, tmp_path):
    assert "would read it as votes" in cli(".", "--out", "labels.csv", fails=True).err


def test_every_option_is_a_flag_and_in_the_manual():
    manual = (ROOT / "docs/votes.md").read_text()
    arguments = vars(parser().parse_args(["labels", "votes.csv"]))
    for field in fields(internals.ReadOptions):
        assert field.name in arguments
        assert re.search(rf"`--{field.name.replace('_', '-')}\b", manual), field.name
    for layout in get_args(internals.Layout):
        assert parser().parse_args(["labels", "votes.csv", "--layout", layout]).layout == layout
