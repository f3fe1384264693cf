"""An audit saves, opens again whole, and shows itself in a notebook."""

import json

import pandas as pd
import pytest
from miniature import unpack
from support import ANSWERS, AUDIT_TABLES, counts_of, scheme_crowd, simulate

import softcrowd
from softcrowd.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")


def assert_alike(one, other):
    one, other = (table.reset_index(drop=not table.index.name) for table in (one, other))
    assert list(one) == list(other) and len(one) == len(other)
    if len(one):
        pd.testing.assert_frame_equal(one, other, check_dtype=False, rtol=1e-8)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


@pytest.mark.parametrize("scheme", ANSWERS)
def test_an_audit_opens_as_it_was_saved(scheme, tmp_path):
    votes, gold, options = scheme_crowd(scheme, 64, 5, 4, [0.9, 0.9, 0.9, 0.9, 0.3])
    votes = votes.assign(annotator="=w" + votes["annotator"].astype("str")).astype({votes.columns[0]: "str"})
    earlier = softcrowd.audit(votes[: len(votes) // 2], **options)
    audit = softcrowd.audit(votes, gold=gold[:8], candidates="=w0", since=earlier, **options)
    audit.save(tmp_path / "one")
    again = softcrowd.Audit.load(tmp_path / "one")
    for name in [*AUDIT_TABLES, "confused_classes", "gold", "candidates"]:
        assert_alike(getattr(again, name), getattr(audit, name))
    assert_alike(*(one.votes.sort_values(["item", "annotator"]) for one in (again, audit)))
    assert_alike(again.changes.annotators, audit.changes.annotators)
    assert (again.method, again.classes, again.notes, str(again)) == (
        audit.method,
        audit.classes,
        audit.notes,
        str(audit),
    )
    again.save(tmp_path / "two")
    assert files(tmp_path / "two").keys() == files(tmp_path / "one").keys()
    assert files(tmp_path / "two")["annotators.csv"] == files(tmp_path / "one")["annotators.csv"]


def test_python_and_the_command_write_the_same_folder(tmp_path):
    votes = simulate(40, 4, 3)[0]
    votes.assign(text="about " + votes["item"].astype("str")).to_csv(tmp_path / "votes.csv", index=False)
    assert main(["audit", str(tmp_path / "votes.csv"), "--out", str(tmp_path / "shell")]) == 0
    softcrowd.audit(pd.read_csv(tmp_path / "votes.csv")).save(tmp_path / "python")
    assert files(tmp_path / "python") == files(tmp_path / "shell")
    assert b"about 39" in files(tmp_path / "python")["items.csv"]


def test_several_questions_and_anonymous_votes_open_too(tmp_path):
    votes = simulate(40, 4, 3)[0]
    both = votes.rename(columns={"label": "tone"}).assign(size=votes["label"] * 2.5 + votes["item"])
    for audit in (
        softcrowd.audit(both, questions=["tone", "size"], scheme={"size": "numeric"}),
        softcrowd.audit(counts_of(votes), layout="counts"),
    ):
        audit.save(tmp_path)
        assert str(softcrowd.Audit.load(tmp_path)) == str(audit)


@pytest.mark.slow
def test_every_stored_audit_opens_and_saves_again(tmp_path):
    folders = [
        path.parent
        for name in ("audit", "audits-a2343c2")
        for path in unpack(name, tmp_path / name).rglob("annotators.csv")
    ]
    assert len(folders) >= 9
    for number, folder in enumerate(folders):
        softcrowd.Audit.load(folder).save(copy := tmp_path / f"copy{number}")
        for name in files(folder):
            old, new = (pd.read_csv(one / name, keep_default_na=False, na_values="") for one in (folder, copy))
            assert len(old) == len(new)
            assert_alike(old.dropna(axis=1, how="all"), new[list(old.dropna(axis=1, how="all"))])


def test_a_later_format_is_refused(tmp_path):
    softcrowd.audit(simulate(20, 3, 3)[0]).save(tmp_path)
    record = json.loads((tmp_path / "audit.json").read_text())
    (tmp_path / "audit.json").write_text(json.dumps(record | {"format_version": 3}))
    with pytest.raises(softcrowd.InputError, match="Upgrade softcrowd"):
        softcrowd.Audit.load(tmp_path)


def test_a_notebook_shows_votes_audits_and_models_with_users_text_as_text():
    votes, truth = simulate(60, 4, 3, 2, [0.95, 0.95, 0.95, 0.5])
    votes = votes.assign(item="<i>" + votes["item"].astype("str"), label=votes["label"].map({0: "<b>", 1: "b"}))
    model = softcrowd.fit(
        votes, pd.DataFrame({"item": votes["item"].unique(), "x": truth + votes["item"].index[:60] / 99})
    )
    for shown, words in (
        (softcrowd.read_votes(votes), "180 votes"),
        (softcrowd.audit(votes), "Relabel"),
        (model, "temperature"),
    ):
        page = shown._repr_html_()
        assert words in page and "&lt;" in page and "<b>" not in page and "<i>" not in page


def test_the_version_is_the_same_everywhere(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"softcrowd {softcrowd.__version__}\n"
