"""Whether a model can replace the people. But for the published sets, the crowds are simulated."""

import numpy as np
import pandas as pd
import pytest
from scheme_crowds import SIMULATORS, Panel
from scipy import stats

import softcrowd
from softcrowd.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning", "error::RuntimeWarning")


def crowd(accuracies, items=120, shares=(0.5, 0.5), seed=0):
    """A column an annotator, whose mistakes are the next class."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(shares), items, p=shares)
    wrong = {name: rng.random(items) > right for name, right in accuracies.items()}
    return pd.DataFrame({name: np.array(list("xyz"))[(truth + errs) % len(shares)] for name, errs in wrong.items()})


def long(wide):
    return wide.rename_axis(index="item", columns="annotator").stack().dropna().rename("label").reset_index()


def tried(wide, epsilon=0.1, **options):
    return softcrowd.audit(long(wide), candidates="model", epsilon=epsilon, **options).replacement


def verdict(wide, **options):
    return tried(wide, **options).candidates.iloc[0]


PEOPLE = dict.fromkeys("abcd", 0.85)


@pytest.mark.parametrize("name", ["cebab_aspects", "cebab_stars", "lesion"])
def test_the_command_gives_every_published_row(data, tmp_path, name):
    folder = data / "llm" / name
    published = pd.read_csv(folder / "published.csv")
    scheme = {"accuracy": "single", "neg_rmse": "ordinal"}[published["scoring"][0]]
    files = [str(folder / file) for file in ("votes.csv", "llm_votes.csv")]
    flags = ["--candidates", ",".join(published["llm"]), "--epsilon", str(published["epsilon"][0])]
    assert main(["audit", *files, *flags, "--scheme", scheme, "--out", str(tmp_path)]) == 0
    found = pd.read_csv(tmp_path / "candidates.csv")
    assert list(found)[:4] == ["candidate", "winning_rate", "advantage", "passes"]
    assert found["candidate"].tolist() == published["llm"].tolist()
    assert found["passes"].tolist() == (published["verdict"] == "PASSED").tolist()
    pd.testing.assert_frame_equal(
        found[["winning_rate", "advantage"]].round(2), published[["winning_rate", "advantage"]]
    )


@pytest.mark.parametrize("scheme", ["single", "numeric"])
def test_each_duel_equals_the_definition(scheme):
    rng = np.random.default_rng(1)
    wide = pd.DataFrame(rng.integers(3, size=(90, 1)) + rng.integers(2, size=(90, 5)), columns=[*"abcd", "model"])
    wide = wide.mask(rng.random(wide.shape) < 0.25)

    def score(answer, others):
        return (others == answer).mean() if scheme == "single" else -np.sqrt(((others - answer) ** 2).mean())

    def duel(table, candidate, person):
        rows = [row for _, row in table.dropna(subset=[candidate, person]).iterrows() if row.count() > 2]
        pairs = [
            [score(row[who], row.drop([candidate, person]).dropna()) for who in (candidate, person)] for row in rows
        ]
        return np.array(pairs).T

    found = tried(wide, scheme=scheme)
    assert len(found.people) == 4
    for row in found.people.itertuples():
        ours, theirs = duel(wide, "model", row.annotator)
        lead = (theirs >= ours).astype(float) - (ours >= theirs)
        assert (row.items, row.wins) == (len(lead), pytest.approx((ours >= theirs).mean()))
        assert (row.score, row.person_score) == pytest.approx((abs(ours.mean()), abs(theirs.mean())))
        assert row.p_value == pytest.approx(stats.ttest_1samp(lead, 0.1, alternative="less").pvalue)
    people = wide.drop(columns="model")
    wins = [np.greater_equal(*duel(people, one, other)).mean() for one in people for other in people if one != other]
    assert found.candidates["people_advantage"][0] == pytest.approx(np.mean(wins))


def test_the_classes_by_hand():
    wide = pd.DataFrame(["xxxx", "xxyy", "yyyx", "yyyy"])[0].apply(lambda row: pd.Series(list(row), [*"abc", "model"]))
    table = tried(wide).classes.set_index("class")
    # On the second item, the others agree on x only when c is left out, and both c and the model say y.
    assert table["items"].tolist() == pytest.approx([4 / 3, 2])
    assert table["recall"].tolist() == pytest.approx([3 / 4, 1 / 2])
    assert table["people_recall"].tolist() == pytest.approx([3 / 4, 1])
    assert table["precision"].tolist() == pytest.approx([1 / 2, 3 / 4])
    assert table["people_precision"].tolist() == pytest.approx([1, 6 / 7])


def test_a_good_model_passes_and_a_poor_one_fails():
    good, poor = (verdict(crowd(PEOPLE | {"model": right}, 300)) for right in (0.95, 0.6))
    assert (good["verdict"], good["passes"], good["caveat"]) == ("passes", True, "")
    assert (poor["verdict"], poor["passes"], poor["caveat"]) == ("fails", False, "")


def test_a_model_that_is_as_good_may_fail_for_want_of_items():
    row = verdict(crowd(PEOPLE | {"model": 0.85}, 32, seed=2))
    assert row["verdict"] == "fails" and "more items might show it" in row["caveat"]


@pytest.mark.parametrize(
    ("wide", "reasons"),
    [
        (crowd(dict.fromkeys("abcd", 0.97), 400, (0.95, 0.05)).assign(model="x"), ["Always answering 'x'", "finds 0%"]),
        (crowd(dict.fromkeys("abcd", 0.6) | {"model": 0.95}, 600), ["hardly agree"]),
        (crowd({"a": 0.85, "b": 0.85, "model": 1}), ["only two people"]),
        (crowd(dict.fromkeys([*"abc", "model"], 1)), ["no variance"]),
        (crowd(PEOPLE | {"model": 1}, 300).assign(model=lambda wide: wide["model"][:150]), ["only 150 of the 300"]),
    ],
)
def test_a_pass_that_means_little_says_why(wide, reasons):
    row = verdict(wide)
    assert (row["verdict"], row["passes"]) == ("weak pass", True)
    assert all(reason in row["caveat"] for reason in reasons), row["caveat"]


@pytest.mark.parametrize(
    ("wide", "reason"),
    [
        (crowd({"a": 0.9, "model": 1}), "No item has votes by two people"),
        (crowd(PEOPLE | {"model": 1}, 29), "No person has more than 29"),
        (pd.concat([crowd(PEOPLE), crowd({"model": 1})], ignore_index=True), "same item ids"),
    ],
)
def test_too_little_to_test_is_no_verdict(wide, reason):
    row = verdict(wide)
    assert (row["verdict"], row["passes"]) == ("cannot tell", False)
    assert np.isnan([row["winning_rate"], row["advantage"]]).all() and reason in row["caveat"]


def test_a_tie_on_every_item_is_not_under_an_epsilon_of_zero():
    assert verdict(crowd(dict.fromkeys([*"abc", "model"], 1)), epsilon=0)["winning_rate"] == 0


@pytest.mark.parametrize("options", [{}, {"keep_case": True}])
def test_the_audit_of_the_people_is_as_without_the_candidates(options):
    """With an option the frame is read as a file is. The model has a class and an item of its own."""
    people = crowd(PEOPLE, 60)
    wide = people.join(crowd({"model": 0.5}, 61), how="right")
    wide.loc[:3, "model"] = "unsure"
    alone, beside = softcrowd.audit(long(people), **options), softcrowd.audit(long(wide), candidates="model", **options)
    for name in ("items", "annotators", "agreement", "confusion", "class_agreement", "votes"):
        pd.testing.assert_frame_equal(getattr(beside, name), getattr(alone, name))
    assert alone.candidates.empty and "No person gave 4 of its answers" in beside.candidates["caveat"][0]


@pytest.mark.parametrize("scheme", SIMULATORS)
def test_every_scheme_tells_a_careless_candidate_from_a_careful_one(scheme):
    table, _ = SIMULATORS[scheme](Panel(6, 6, 120, careless=0.1), np.random.default_rng(0))
    found = softcrowd.audit(table, scheme=scheme, candidates=[0, 1], epsilon=0.2)
    careless, careful = found.candidates.itertuples()
    assert not careless.passes and careful.advantage > careless.advantage + 0.2
    assert found.annotators["annotator"].tolist() == list("2345")
    assert found.replacement.classes.empty == (scheme == "numeric")


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    long(crowd(PEOPLE | {"=model": 0.95}, 60)).to_csv("votes.csv", index=False)

    def run(*words, fails=False):
        code, printed = main(["audit", *words, "--out", "out"]), capsys.readouterr()
        assert code == fails, printed.err
        return printed

    return run


@pytest.mark.slow
def test_each_question_has_its_own_test_and_a_later_run_leaves_no_stale_file(cli, tmp_path):
    votes = pd.read_csv("votes.csv")
    asked = votes.assign(question="tone"), votes[votes["annotator"] != "=model"].assign(question="topic")
    pd.concat(asked).to_csv("two.csv", index=False)
    printed = cli("two.csv", "--candidates", "=model").out
    table = pd.read_csv("out/candidates.csv")
    assert table[["question", "candidate"]].to_numpy().tolist() == [["tone", "'=model"], ["topic", "'=model"]]
    assert table["passes"].tolist() == [True, False] and "did not answer this question" in printed
    assert "Candidates by class" in (tmp_path / "out/report.html").read_text()

    (tmp_path / "out/since_items.csv").write_text("my,own,file\n")
    assert "candidates.csv" in cli("votes.csv").err
    left = {file.name for file in (tmp_path / "out").iterdir()}
    assert "since_items.csv" in left and not any("candidate" in name or "question" in name for name in left)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--candidates", "modle"], "Did you mean '=model'?"),
        (["--candidates", ""], "names nobody"),
        (["--candidates", "a,b,c,d,=model"], "no people"),
        (["--epsilon", "0.1"], "Name them with --candidates"),
        *((["--candidates", "a", f"--epsilon={bad}"], "from 0 to") for bad in ("-0.1", "15", "inf")),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(cli, tmp_path, words, said):
    assert said in cli("votes.csv", *words, fails=True).err
    assert not (tmp_path / "out").exists()


def test_anonymous_votes_and_an_input_in_the_way_are_refused(cli, tmp_path):
    (tmp_path / "counts.csv").write_text("item,x,y\n1,2,1\n2,0,3\n")
    assert "who cast them" in cli("counts.csv", "--layout", "counts", "--candidates", "a", fails=True).err
    (tmp_path / "out").mkdir()
    (tmp_path / "votes.csv").rename("out/candidates.csv")
    assert "is an input" in cli("out/candidates.csv", "--candidates", "a", fails=True).err


def test_a_model_that_is_left_among_the_people_is_named():
    assert not tried(crowd({**PEOPLE, "Claude": 0.85, "Gemma": 0.85, "model": 0.9})).notes
    (note,) = tried(crowd({**PEOPLE, "GPT-4o": 0.9, "model": 0.9})).notes
    assert "named like models: 'GPT-4o'." in note
