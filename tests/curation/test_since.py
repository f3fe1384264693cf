"""What a new round changed. All votes are simulated."""

import csv
import re
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import internals
import numpy as np
import pandas as pd
import pytest
from rounds import DESIGNS, Design, calls, simulate
from scheme_crowds import SIMULATORS, Panel
from support import ROOT

import softcrowd
from softcrowd.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning", "error::RuntimeWarning")


def judged(first, second, gold=None):
    earlier = softcrowd.audit(first, gold=gold)
    return by_name(softcrowd.audit(pd.concat([first, second]), gold=gold, since=earlier).changes)


def called(change):
    return change[change.isin(["better", "worse"])].to_dict()


def by_name(changes, column="change"):
    return changes.annotators.set_index("annotator")[column]


@pytest.mark.slow
def test_annotators_who_did_not_change_are_seldom_called():
    assert sum(bool(calls(design, seed)) for design in DESIGNS.values() for seed in range(3)) <= 3


@pytest.mark.parametrize("name", ["3 annotators", "a class of 5%", "20 annotators, 5 classes", "spammers gone"])
@pytest.mark.parametrize(("change", "word"), [(-0.4, "worse"), (0.4, "better")])
def test_a_real_change_is_found_and_the_colleagues_are_not_blamed(name, change, word):
    assert calls(replace(DESIGNS[name], change=change), 0) == {"w0": word}


def test_harder_items_move_everyone():
    assert set(judged(*simulate(DESIGNS["harder items"], 0))) == {"moved with the rest"}


@pytest.mark.slow
def test_votes_on_disputed_items_show_only_a_great_change():
    design = Design(8, 5, 3000, 5, second="queue")
    assert not called(judged(*simulate(design, 0)))
    assert called(judged(*simulate(replace(design, change=-0.7), 0))) == {"w0": "worse"}


def test_of_two_annotators_only_gold_tells_who_changed():
    item = np.arange(400)
    truth = pd.Series((item % 2).astype(str), item.astype(str), dtype="str")
    good = truth.rename("label").rename_axis("item").reset_index().assign(annotator="a")
    tired = good.assign(annotator="b", label=good["label"].where(item < 200, "0"))
    votes = pd.concat([good, tired])
    first, second = votes[votes.index < 200], votes[votes.index >= 200]
    assert set(judged(first, second)) == {"cannot tell"}
    assert judged(first, second, truth[item % 8 < 2]).to_dict() == {"a": "no clear change", "b": "worse"}


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audited")
    with tarfile.open(ROOT / "tests/pinned/audit.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    (folder / "audit").rename(folder / "first-release")
    assert main(["audit", str(folder / "votes.csv"), "--out", str(folder / "audit")]) == 0
    return folder


@pytest.fixture
def cli(audited, tmp_path, monkeypatch, capsys):
    """In a folder that has votes.csv, their audit, and the one that the first release made of them."""
    monkeypatch.chdir(shutil.copytree(audited, tmp_path, dirs_exist_ok=True))

    def run(*words, fails=False):
        code, printed = main(["audit", *words]), capsys.readouterr()
        assert code == fails, printed.err
        return printed.err if fails else printed.out

    return run


def table(path):
    return pd.read_csv(path, dtype="str", keep_default_na=False)


def second_round(first):
    """The same votes on new items, but 'steady' now always gives the other answer."""
    other = first["label"].map({"yes": "-no", "-no": "yes"})
    return first.assign(item="new " + first["item"], label=first["label"].mask(first["annotator"] == "steady", other))


def test_a_flag_that_the_same_votes_did_not_raise_before_is_no_change_in_the_annotator(cli):
    table("audit/annotators.csv").assign(flag="").to_csv("audit/annotators.csv", index=False)
    printed = cli("votes.csv", "--since", "audit", "--out", "out")
    people = table("out/since_annotators.csv").set_index("annotator")
    assert table("out/since_items.csv").empty and set(people["change"]) == {"no new votes"}
    assert people["flags_by_version"]["lenient"] == "strict or lenient" and set(people["new_flags"]) == {""}
    assert "No label flipped, on the 150 items" in printed and "alpha is still 0.53" in printed


@pytest.mark.parametrize("resaved", [False, True])
def test_the_first_releases_folder_is_compared_by_its_tables(cli, resaved):
    if resaved:
        resave("first-release")
    printed = cli("votes.csv", "--since", "first-release", "--out", "out")
    people = table("out/since_annotators.csv").set_index("annotator")
    assert table("out/since_items.csv").empty and "No label flipped, on the 150 items" in printed
    assert set(people.index) == set(table("audit/annotators.csv")["annotator"])
    assert people["votes_before"].equals(people["votes"]) and not called(people["change"])


def test_a_new_round_since_the_first_release_says_what_that_folder_cannot_show(cli):
    changes = softcrowd.audit(second_round(table("votes.csv")), since="first-release").changes
    assert called(by_name(changes)) == {} and by_name(changes, "new_flags")["steady"]
    assert (changes.items["change"] == "new").sum() == 150
    assert any("Audit the earlier votes again" in note for note in changes.notes)


@pytest.mark.parametrize("form", ["appended", "shuffled", "one left out", "alone"])
def test_a_new_round_in_any_form(cli, form):
    first = table("votes.csv")
    both = pd.concat([first, second_round(first)])
    forms = {"shuffled": both.sample(frac=1, random_state=0), "one left out": both[both["annotator"] != "01"]}
    changes = softcrowd.audit({"alone": second_round(first), **forms}.get(form, both), since="audit").changes
    assert called(by_name(changes)) == {"steady": "worse"}
    assert by_name(changes, "new_flags")["steady"] and (by_name(changes)["01"] == "gone") == (form == "one left out")
    assert (changes.items["change"] == "new").sum() == 150
    assert changes.agreement.set_index("measure")["value_before"]["pairwise"] == pytest.approx(0.77, abs=0.005)
    assert not changes.notes


def test_flips_name_their_cause_and_votes_that_were_rewritten_are_judged(cli):
    first = table("votes.csv")
    more = pd.DataFrame({"item": "007", "annotator": [f"n{number}" for number in range(12)], "label": "-no"})
    backing = pd.concat(first[first["annotator"] == "NA"][1:40].assign(annotator=name) for name in more["annotator"])
    backing["label"] = backing["label"].mask(np.random.default_rng(0).random(len(backing)) < 0.1, "yes")
    changes = softcrowd.audit(pd.concat([first, more, backing]), gold={"=x": "yes"}, since="audit").changes
    flips = changes.items.set_index("item")[["label_before", "label", "cause"]]
    assert flips.loc["007"].tolist() == ["yes", "-no", "its votes"]
    assert flips.loc["=x"].tolist() == ["-no", "yes", "gold"]
    assert (by_name(changes) == "new").sum() == 12

    rewritten = second_round(first).assign(item=first["item"])
    for since in ("audit", softcrowd.audit(first)):
        assert called(by_name(softcrowd.audit(rewritten, since=since).changes)) == {"steady": "worse"}


def resave(folder):
    """As a spreadsheet in Germany would."""

    def cell(text):
        if re.fullmatch(r"\d{12,}", text):
            return f"{float(text):.5E}".replace(".", ",")
        if re.fullmatch(r"[\d.]+", text):
            return f"{float(text):.9g}".replace(".", ",")
        return {"True": "WAHR", "False": "FALSCH", "true": "TRUE"}.get(text, text)

    for path in Path(folder).glob("*.csv"):
        header, *rows = csv.reader(path.read_text("utf-8").splitlines())
        with path.open("w", encoding="cp1252", newline="") as file:
            csv.writer(file, delimiter=";").writerows([header, *([*map(cell, row)] for row in reversed(rows))])


def test_a_folder_that_a_spreadsheet_saved_again_matches(cli):
    resave("audit")
    changes = softcrowd.audit("votes.csv", since="audit").changes
    assert changes.items.empty and not changes.notes and set(by_name(changes)) == {"no new votes"}


@pytest.mark.parametrize(
    ("written", "known", "found", "doubtful"),
    [
        (["007", "7", "'=x", "'y"], ["7", "007", "=x", "'y"], ["007", "7", "=x", "'y"], []),
        (["7", "7", "8"], ["007", "7", "8"], ["?", "?", "8"], ["007", "7"]),
        (["1E+17", "1E+17"], [str(10**17 + 1), str(10**17 + 2)], ["?", "?"], [str(10**17 + 1), str(10**17 + 2)]),
        (["1234567890123450"], ["1234567890123456"], ["1234567890123456"], []),
        (["1234567890123456", "'-a"], ["1234567890123457"], ["1234567890123456", "-a"], []),
    ],
)
def test_ids_are_restored_or_given_up(written, known, found, doubtful):
    ids, lost = internals.restored(pd.Series(written, dtype="str"), known)
    assert (ids.fillna("?").tolist(), lost) == (found, doubtful)


@pytest.mark.slow
@pytest.mark.parametrize("scheme", SIMULATORS)
def test_every_scheme_with_and_without_the_folders_votes(cli, scheme):
    """Annotator 0 is careless in the second round only."""
    careful, careless = (
        SIMULATORS[scheme](Panel(5, 5, 150, careless=share), np.random.default_rng(0))[0] for share in (0, 0.1)
    )
    unit = "sentence" if scheme == "spans" else "item"
    if scheme == "ordinal":
        careful, careless = (votes.astype({"label": int}) for votes in (careful, careless))
    careful.to_csv("one.csv", index=False)
    careless.assign(**{unit: careless[unit] + 1000}).to_csv("two.csv", index=False)
    cli("one.csv", "--scheme", scheme, "--out", "before")
    same = softcrowd.audit("one.csv", scheme=scheme, since="before").changes
    assert same.items.empty and set(by_name(same)) == {"no new votes"} and not same.relabelled_items
    printed = cli("one.csv", "two.csv", "--scheme", scheme, "--since", "before", "--out", "after")
    assert called(table("after/since_annotators.csv").set_index("annotator")["change"]) == {"0": "worse"}
    assert "Worse, beyond noise: '0'" in printed and "New: 150 " in printed
    assert by_name(softcrowd.audit("two.csv", scheme=scheme, since="before").changes)["0"] == "worse"

    table("before/items.csv").drop(columns="votes_by_answer").to_csv("before/items.csv", index=False)
    assert by_name(softcrowd.audit("two.csv", scheme=scheme, since="before").changes)["0"] == "cannot tell"


@pytest.mark.slow
def test_questions_are_matched_by_name(cli):
    first = table("votes.csv")
    stars = first.assign(question="stars", label=first["label"].map({"yes": "5", "-no": "1"}))
    pd.concat([first.assign(question="tone"), stars]).to_csv("one.csv", index=False)
    pd.concat([table("one.csv"), second_round(first).assign(question="tone")]).to_csv("two.csv", index=False)
    cli("one.csv", "--scheme", "stars=numeric", "--out", "before")
    cli("two.csv", "--scheme", "stars=numeric", "--since", "before", "--out", "after")
    people = table("after/since_annotators.csv").set_index(["question", "annotator"])["change"]
    assert called(people) == {("tone", "steady"): "worse"} and set(people["stars"]) == {"no new votes"}
    assert softcrowd.audit("one.csv", questions=["tone"], since="before")["tone"].changes.items.empty
    assert "Pick that one with --questions" in cli("one.csv", "--since", "audit", "--out", "no", fails=True)
    assert "'tone', 'stars'" in cli("votes.csv", "--since", "before", "--out", "no", fails=True)


def test_anonymous_votes_compare_their_items(cli):
    Path("one.csv").write_text("item,x,y\n1,2,1\n2,0,3\n3,3,0\n")
    Path("two.csv").write_text("item,x,y\n1,2,4\n2,0,3\n3,3,0\n4,1,0\n")
    cli("one.csv", "--layout", "counts", "--out", "before")
    cli("two.csv", "--layout", "counts", "--since", "before", "--out", "after")
    found = table("after/since_items.csv")[["item", "change", "cause"]]
    assert found.to_numpy().tolist() == [["1", "flipped", "its votes"], ["4", "new", ""]]


def test_a_folder_that_is_no_earlier_audit_of_these_votes_is_refused(cli, tmp_path):
    def refused(since, votes="votes.csv", *words):
        return cli(votes, "--since", since, "--out", "out", *words, fails=True)

    assert "no folder" in refused("nowhere") and "is a file" in refused("votes.csv")
    assert "Did you mean --since audit?" in refused(".")
    first = table("votes.csv")
    first.assign(item="z" + first["item"], annotator="z" + first["annotator"]).to_csv("others.csv", index=False)
    assert "no item and no annotator in common" in refused("audit", "others.csv")
    first.assign(label=first["label"].map({"yes": 1, "-no": 2})).to_csv("numbers.csv", index=False)
    assert "has the labels" in refused("audit", "numbers.csv")
    assert "single votes, and these are numeric" in refused("audit", "numbers.csv", "--scheme", "numeric")
    first.assign(item=np.roll(first["item"], 35)).to_csv("shifted.csv", index=False)
    assert "other items with the same ids" in refused("audit", "shifted.csv")
    lines = Path("audit/items.csv").read_text("utf-8").splitlines(keepends=True)
    broken = {
        "lost rows": lines[:50],
        "is empty": [],
        "lacks the columns": first.to_csv(index=False),
        "line 2: 'votes' is 'five'": [lines[0], lines[1].replace(",5,", ",five,"), *lines[2:]],
    }
    shutil.copytree("audit", "broken")
    for said, text in broken.items():
        Path("broken/items.csv").write_text("".join(text), "utf-8")
        assert said in refused("broken")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("since", ["audit", "./audit/../audit/", "audit/report.html"])
def test_the_earlier_audit_is_never_overwritten(cli, since):
    before = Path("audit/items.csv").read_bytes()
    assert "would be overwritten" in cli("votes.csv", "--since", since, "--out", "audit", fails=True)
    assert Path("audit/items.csv").read_bytes() == before
