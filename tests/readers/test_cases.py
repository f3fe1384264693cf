"""The invented files in cases/, through the command line. expected.csv has their right readings."""

import csv
import io
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import pytest
from statsmodels.stats.inter_rater import fleiss_kappa

import softcrowd
from softcrowd.cli import main

CASES = Path(__file__).parent / "cases"
EXPECTED = list(csv.DictReader((CASES / "expected.csv").read_text().splitlines()))
# The files that are no single choice, with each question's scheme, votes and items.
QUESTIONS = {
    "appen_checkboxes.csv": {"": ("multilabel", 36, 12)},
    "studio_multi_choice.json": {"": ("multilabel", 36, 12)},
    "studio_number.json": {"": ("numeric", 36, 12)},
    "studio_two_controls.json": {"feedback": ("single", 36, 12), "sure": ("single", 36, 12)},
    "row_a_question.csv": {"mood": ("single", 12, 4), "solved": ("single", 12, 4)},
}
# What must be said of the files that have no counts, and whether they are refused.
MESSAGES = {
    "row_a_tick.csv": (True, "multi-label data with a row a tick"),
    "mturk_republished.csv": (False, "HITs share their inputs.* 12 items, not 24"),
    "inception.csv": (False, "'<no annotation>' is read as a class, but looks like no vote"),
    "minus_one.csv": (False, "'-1' is read as a class, but looks like no vote"),
    "difficulty_column.csv": (False, "annotators='a1', 'a2', 'a3', not votes='difficulty'"),
    "yes_and_y.csv": (False, "'a3' is read as an annotator, but its values, 'N', 'Y', are not the others'"),
    "formatted_far_cell.xlsx": (False, "495 votes, 165 items"),
}
pytestmark = pytest.mark.filterwarnings("always::softcrowd.SoftcrowdWarning")


@pytest.fixture
def labels(capsys):
    def run(file, *flags, fails=False):
        code, printed = main(["labels", str(CASES / file), *flags]), capsys.readouterr()
        assert code == fails, printed.err
        return (None if fails else pd.read_csv(io.StringIO(printed.out), dtype={"item": str})), printed.err

    return run


def read(file, **options):
    return softcrowd.read_votes(CASES / file, **options)


def shape(table):
    return table["votes"].sum(), len(table), sum(name.startswith("p_") for name in table)


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["file"])
def test_expected_reading(labels, case):
    if expected := QUESTIONS.get(case["file"]):
        found = read(case["file"])
        found = found if isinstance(found, Mapping) else {"": found}
        assert {name: (one.scheme.name, len(one.votes), len(one.items)) for name, one in found.items()} == expected
        return
    if not case["items"]:
        fails, message = MESSAGES[case["file"]]
        assert re.search(message, labels(case["file"], fails=fails)[1])
        return
    table, _ = labels(case["file"], *case["flags"].split())
    assert shape(table) == (int(case["votes"] or 62), int(case["items"]), int(case["classes"]))


@pytest.mark.parametrize(
    ("file", "fails", "flag", "expected"),
    [
        ("counts.csv", True, "--layout", (62, 12, 3)),
        ("studio_installs", True, "--annotator-from-file", (12, 4, 2)),
        ("file_each", True, "--annotator-from-file", (90, 30, 3)),
        ("sheet_each.xlsx", True, "--annotator-from-file", (90, 30, 3)),
        ("mturk_republished.csv", False, "--item", (36, 12, 3)),
        ("inception.csv", False, "--missing", (10, 4, 2)),
        ("minus_one.csv", False, "--missing", (5, 4, 2)),
        ("yes_and_y.csv", False, "--annotators", (60, 30, 2)),
        ("gold_everywhere.tsv", False, "--no-gold", (36, 12, 3)),
    ],
)
def test_a_hint_works_when_pasted(labels, file, fails, flag, expected):
    said = labels(file, fails=fails)[1]
    hint = re.search(rf"(?:pass|with|:) ({flag}(?![-\w]).*?)(\.\s|\n)", said)[1]
    table, said = labels(file, *shlex.split(hint))
    assert shape(table) == expected
    assert not table["control"].any()
    assert "as they were read" not in said


@pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")
class TestNotes:
    def test_the_tools_samples_hold_one_crowd(self):
        def by_text(file, column="text", **options):
            found = read(file, **options)
            texts = found.votes["item"].map(found.items.set_index("item")[column])
            return sorted(zip(texts, found.votes["label"], strict=True))

        expected = by_text("parallel_lists.jsonl")
        assert expected[:3] == [("sample sentence number 0", name) for name in ("green", "red", "red")]
        nested = ["labelbox.ndjson", "sagemaker.json", "list_of_structs.parquet", "studio_completions.json"]
        nested += ["prodigy_review.jsonl", "prodigy_mixed_versions.jsonl", "argilla2_flat.jsonl"]
        for file in [*nested, "argilla2_nested.json"]:
            assert by_text(file) == expected, file
        for file in ("mturk_radio_own_names.csv", "mturk_radio_on.csv"):
            assert by_text(file, "Input.text") == expected, file
        assert by_text("anonymous_lists.jsonl", "sentence1") == expected

    def test_appen_gold(self):
        found = read("appen.csv")
        assert found.gold.to_numpy().tolist() == [["900", "red"], ["901", "green"]]
        assert list(found.items) == ["item", "text"]
        assert "6 tainted" in found.summary

    def test_agreement_of_counts_and_rows(self):
        import krippendorff

        def counts(file, **options):
            votes = read(file, **options).votes
            return pd.crosstab(votes["item"], votes["label"]).to_numpy()

        headerless = counts("counts_headerless.csv", layout="counts")
        assert fleiss_kappa(headerless) == pytest.approx(0.411, abs=5e-4)
        for table, alpha in ((headerless, 0.422), (counts("raters_as_rows.csv"), 0.876)):
            found = krippendorff.alpha(value_counts=table, level_of_measurement="nominal")
            assert found == pytest.approx(alpha, abs=5e-4)

    def test_classes(self):
        assert read("counts_with_total.csv").classes == ["blue", "green", "red"]
        assert read("chaosnli.jsonl").votes.query("item == 'u0'")["label"].value_counts().to_dict() == {
            "e": 70,
            "n": 20,
            "c": 10,
        }
        assert read("mturk_radio_decimal.csv").classes == ["0", "0.5", "1"]
        assert read("studio_pairwise.json").classes == ["left", "right"]
        assert read("studio_with_notes.csv").classes == ["blue", "green", "red"]

    def test_the_later_vote_counts(self):
        assert read("studio_redone.csv").votes.query("item == '1' and annotator == '1'")["label"].tolist() == ["blue"]

    def test_inputs(self, labels):
        assert "reviews" in labels("studio_input_named_reviews.json")[0]
        assert read("studio_without_ids.csv").items["image"][0] == "/data/p1.jpg"
        assert read("row_numbers.csv").votes["item"][0] == "i0"
        assert read("qualtrics.csv").items["text"][3] == "sample sentence number 3"
        assert read("google_forms.csv").items["text"][3] == "Which colour is in sentence 3?"
        assert read("zooniverse.csv").items["file"][1] == "1.png"
        for file in ("doccano.zip", "argilla1.jsonl", "lewidi_2023.json", "lewidi_2025.json"):
            assert read(file).items["text"][1] == "sample sentence number 1"
        assert read("mturk_three_items_a_hit.csv").items["Input.text"][4] == "sample sentence number 4"

    def test_annotators_are_named_after_files_and_sheets(self):
        for file in ("file_each", "sheet_each.xlsx", "studio_installs", "doccano.zip"):
            assert set(read(file, annotator_from_file=True).votes["annotator"]) == {"a1", "a2", "a3"}

    @pytest.mark.parametrize("name", ["adjudicated", "gold_standard", "Final decision"])
    def test_a_verdict_is_no_annotator(self, name):
        table = pd.read_csv(CASES / "difficulty_column.csv").rename(columns={"difficulty": name})
        assert set(softcrowd.read_votes(table).votes["annotator"]) == {"a1", "a2", "a3"}


def test_anonymous_votes_and_the_methods(labels):
    table, said = labels("counts_with_total.csv")
    assert table.loc[1, ["p_red", "p_green", "p_blue"]].tolist() == [0, 0.8, 0.2]
    assert "'standard' is used" in said
    assert labels("counts_with_total.csv", "--method", "majority")[0]["label"][1] == "green"
    assert "must know who cast each vote" in labels("counts_with_total.csv", "--method", "ds", fails=True)[1]
    assert "needs named annotators" in labels("counts_with_total.csv", "--exclude", "a", fails=True)[1]


@pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")
def test_real_files(data):
    brexit = softcrowd.read_votes(data / "mirror/HS-Brexit_train.json")
    assert (len(brexit.votes), len(brexit.items), brexit.classes, len(brexit.gold)) == (4704, 784, ["0", "1"], 0)
    assert set(brexit.votes["annotator"]) == {f"Ann{number}" for number in range(1, 7)}
    offensive = softcrowd.read_votes(data / "mirror/HS-Brexit_train.json", label="offensive language detection")
    assert "".join(offensive.votes["label"][:6]) == "111001"

    key = ["conv_id", "prev_agent", "prev_user", "agent", "user", "bot"]
    with pytest.warns(softcrowd.SoftcrowdWarning, match="'example_no' is a row number"):
        found = softcrowd.read_votes(data / "mirror/ConvAbuseEMNLPfull.csv")
    assert {name: len(one.classes) for name, one in found.items()} == {
        "is_abuse": 5,
        "type": 7,
        "target": 3,
        "direction": 2,
    }
    assert {len(one.votes) for one in found.values()} == {12_411}
    abuse = found["is_abuse"]
    assert (len(abuse.votes), list(abuse.items)[1:], len(abuse.items)) == (12_411, key, 4185)
    assert abuse.classes == ["-3", "-2", "-1", "0", "1"]
