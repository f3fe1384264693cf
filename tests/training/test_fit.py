"""`fit`, `predict` and `load`, from Python and from the shell, on simulated data."""

import contextlib
import json
import shutil
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
import transformers
from miniature import described
from PIL import Image
from support import png, simulate, toy_task

import softcrowd
from softcrowd import InputError, SoftcrowdWarning
from softcrowd.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")
QUICK = {"epochs": 8, "learning_rate": 0.003}
KINDS = ["text", "pair", "tokens", "image"]
CASES = [(kind, "frozen") for kind in (*KINDS, "features")]
CASES += [pytest.param(kind, "finetune", marks=pytest.mark.slow) for kind in KINDS]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def noisy(items=1500, skill=0.72, votes=1, classes=3, seed=0, prior=None, strength=2.5):
    """Votes on the first ``items`` rows of features that tell the truth well, and as many rows to test on."""
    table, truth = simulate(2 * items, 10, votes, classes, skill, seed, prior)
    features = np.random.default_rng(seed).normal(size=(2 * items, 10))
    features[:, :classes] += strength * np.eye(classes)[truth]
    frame = pd.DataFrame(features).add_prefix("f")
    return table[table["item"] < items], frame[:items], frame[items:], pd.Series(truth)


@pytest.mark.parametrize(("kind", "trainer"), CASES)
def test_every_kind_from_export_to_predictions(kind, trainer, models, tmp_path):
    task = toy_task(kind, 160)
    items = task.items.drop(columns=["split", "gold"])
    task.votes.to_csv("votes.csv", index=False)
    items[:120].to_parquet("items.parquet")
    items[120:][::-1].to_parquet("new.parquet")
    options, flags = {"trainer": trainer}, ["--trainer", trainer]
    if kind != "features":
        options["model"] = shutil.copytree(models[kind], tmp_path / "local")
        flags += ["--model", "local"]
    if trainer == "finetune":
        options["settings"] = QUICK
        flags += [word for key, value in QUICK.items() for word in ("--settings", f"{key}={value}")]
    assert main(["fit", "votes.csv", "--items", "items.parquet", "--out", "model", *flags]) == 0
    in_python = softcrowd.fit(task.votes, items[:120], **options).predict_proba(items[120:][::-1])

    shutil.rmtree("local", ignore_errors=True)
    moved = shutil.move("model", tmp_path / "moved")
    assert {path.suffix for path in moved.rglob("*") if path.is_file()} <= {
        ".json",
        ".safetensors",
        ".md",
        ".txt",
        ".parquet",
    }
    assert main(["predict", "moved", "new.parquet", "--out", "out.parquet"]) == 0
    out = pd.read_parquet("out.parquet")
    assert list(out) == ["item", "label", "confidence", "tie", "p_cat", "p_dog"]
    assert out["item"].tolist() == items["item"][120:][::-1].tolist() == in_python.index.tolist()
    assert out[["p_cat", "p_dog"]].to_numpy() == pytest.approx(in_python.to_numpy(), abs=1e-4)
    assert softcrowd.evaluate(out, task.items[120:][["item", "gold"]])["accuracy"] > 0.85

    softcrowd.load(moved).save("copy")
    assert softcrowd.load("copy").predict("new.parquet").tolist() == out["label"].tolist()
    if trainer == "finetune":
        assert transformers.AutoConfig.from_pretrained("copy").id2label == {0: "cat", 1: "dog"}


def test_lists_of_texts_pairs_sentences_and_images(models):
    def fitted(kind):
        task = toy_task(kind)
        return softcrowd.fit(task.votes, task.items.drop(columns="gold"), model=models[kind])

    assert fitted("text").predict(["purr meow", "bark woof"]).to_dict() == {0: "cat", 1: "dog"}
    assert len(fitted("pair").predict([("purr", "meow")])) == 1
    tagged = fitted("tokens").predict([["purr", "bark"], ["woof"]])
    assert tagged.to_dict() == {"0:0": "cat", "0:1": "dog", "1:0": "dog"}
    Image.new("RGB", (9, 9), (220, 30, 30)).save("red.png")
    assert fitted("image").predict(["red.png", png((30, 220, 30)), Image.open("red.png")]).tolist() == [
        "cat",
        "dog",
        "cat",
    ]


@pytest.mark.parametrize("layout", ["usual name", "other name", "text as id"])
def test_an_export_that_carries_its_texts(layout, models):
    task = toy_task("text", 160)
    texts = task.items.set_index(task.items["item"].astype(int))["text"] + " and the very"
    votes = task.votes.assign(batch=task.votes["item"] // 10, text=task.votes["item"].map(texts))
    votes = {
        "other name": votes.rename(columns={"text": "body"}),
        "text as id": votes.drop(columns=["item", "batch"]),
    }.get(layout, votes)
    model = softcrowd.fit(votes, model=models["text"])
    assert (model.predict(texts[120:].to_frame("text")).to_numpy() == task.items["gold"][120:]).mean() > 0.85


def test_inputs_that_an_export_carries_under_odd_names(models):
    task = toy_task("pair")
    votes = task.votes.join(task.items[["text", "text_pair"]], on="item")
    nested = votes.rename(columns={"text": "example.premise", "text_pair": "example.hypothesis"})
    assert described(softcrowd.fit(nested, model=models["pair"]))["columns"]["form"] == "pair"
    with pytest.warns(SoftcrowdWarning, match="learns from its numeric columns 'batch'"):
        softcrowd.fit(task.votes.assign(batch=task.votes["item"] // 4))


def test_words_without_votes_stay_in_their_sentences(models):
    task = toy_task("tokens", 240)
    model = softcrowd.fit(
        task.votes[task.votes["item"] % 3 > 0], task.items.drop(columns="gold"), model=models["tokens"]
    )
    assert model.scores.loc[("votes", "model"), "items"] == 120
    assert (model.predict(task.items[180:]).to_numpy() == task.items["gold"][180:]).mean() > 0.9


@pytest.mark.parametrize(
    "design", [{}, {"classes": 2, "skill": 0.8, "seed": 1}, {"classes": 6, "skill": 0.55, "seed": 2}]
)
def test_gold_corrects_the_doubt_that_noisy_votes_leave(design):
    votes, items, new, truth = noisy(**design)
    plain, with_gold = softcrowd.fit(votes, items), softcrowd.fit(votes, items, gold=truth[:150])
    before, after = (softcrowd.evaluate(model.predict_proba(new), truth[1500:]) for model in (plain, with_gold))
    assert after["ece"] < 0.05 < 0.1 < before["ece"]
    assert "against the votes, as there is no gold" in " ".join(repr(plain).split())
    assert "the gold of 150 items" in " ".join(repr(with_gold).split())


def test_three_easy_gold_items_do_not_make_a_model_certain():
    votes, items, new, truth = noisy(skill=0.85, votes=5, strength=1.2)
    model = softcrowd.fit(votes, items)
    easy = model.predict_proba(items).max(axis=1).nlargest(3).index
    gilded = softcrowd.fit(votes, items, gold=model.predict(items)[easy])
    assert gilded.temperature == pytest.approx(model.temperature, rel=0.15)
    assert softcrowd.evaluate(gilded.predict_proba(new), truth[1500:])["ece"] < 0.05


def test_gold_needs_no_votes_and_may_come_with_the_items():
    votes, items, _, truth = noisy(300)
    model = softcrowd.fit(votes[votes["item"] >= 50], items.assign(gold=truth[:50]))
    assert model.scores["items"].to_dict() == {
        (a, of): n for a, n in (("gold", 50), ("votes", 250)) for of in ("model", "class_shares")
    }
    with pytest.warns(SoftcrowdWarning, match="'label' is not used"):
        other = softcrowd.fit(votes, items.assign(label=truth))
    assert "label" not in described(other)["columns"]["names"]
    assert described(other)["calibrated_on"] == "votes"


def test_held_out_scores_are_honest_when_items_repeat():
    """Useless features, each given three times under other ids."""
    votes = noisy(90)[0]
    votes = pd.concat([votes.assign(item=votes["item"] + 90 * copy) for copy in range(3)])
    wide = np.tile(np.random.default_rng(1).normal(size=(90, 200)), (3, 1))
    with pytest.warns(SoftcrowdWarning, match="not clearly better than always predicting"):
        model = softcrowd.fit(votes, wide)
    assert model.scores.loc[("votes", "model"), "accuracy"] < 0.5
    assert "not clearly better" in described(model)["caveats"][0]


def test_a_rare_class_keeps_its_share():
    votes, items, new, truth = noisy(2000, 0.95, 3, 2, prior=[0.95, 0.05], strength=1.2)
    probs = softcrowd.fit(votes, items).predict_proba(new)
    assert probs[1].mean() == pytest.approx(truth[2000:].mean(), rel=0.3)


def test_features_go_by_name_or_by_the_training_files_order():
    votes, items, new, _ = noisy(200)
    names = dict(zip(items, "zbyaxcwdve", strict=True))
    model, new = softcrowd.fit(votes, items.rename(columns=names)), new.rename(columns=names)
    expected = model.predict_proba(new).to_numpy()
    new.iloc[:, ::-1].assign(price=1).to_csv("new.csv", index=False)
    for same in ("new.csv", new.to_numpy(), pd.DataFrame({"features": new.to_numpy().tolist()})):
        assert model.predict_proba(same).to_numpy() == pytest.approx(expected, abs=1e-3)
    from_array = softcrowd.fit(votes, items.to_numpy())
    assert from_array.predict_proba(new).to_numpy() == pytest.approx(expected, abs=1e-2)
    assert model.predict(new).index.tolist() == list(range(200, 400))
    assert model.predict(new).dtype == int


def test_a_constant_feature_is_ignored_and_an_extreme_one_is_capped():
    size = np.arange(200.0)
    labels = np.random.default_rng(0).random(200) < 0.3 + size / 500
    votes = pd.DataFrame({"item": range(200), "annotator": "a", "label": labels})
    model = softcrowd.fit(votes, np.c_[np.full(200, 3.0), size], method="standard")
    five, six = size.mean() + size.std() * np.array([5, 6])
    probs = model.predict_proba([[3, 50], [9, 50], [3, five], [3, six], [9, 1e9]])[True].tolist()
    assert probs[0] == probs[1] < probs[2] < probs[3] == probs[4]


@pytest.fixture(scope="module")
def fitted_once(tmp_path_factory):
    folder, (votes, items, new, _) = tmp_path_factory.mktemp("saved"), noisy(100)
    votes.to_csv(folder / "votes.csv", index=False)
    items.rename_axis("item").to_csv(folder / "items.csv")
    with contextlib.chdir(folder):
        assert main(["fit", "votes.csv", "--items", "items.csv", "--out", "model"]) == 0
    return folder, new


@pytest.fixture
def saved(fitted_once, tmp_path):
    """New items for the model that is now in the working folder, beside its votes and items."""
    shutil.copytree(fitted_once[0], tmp_path, dirs_exist_ok=True)
    return fitted_once[1].copy()


def small_batches(monkeypatch, **limits):
    for name, value in limits.items():
        monkeypatch.setattr(f"softcrowd.readers.batches.{name}", value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda new: new.drop(columns="f3"), "lacks 1 of the model's 10 feature columns: 'f3'"),
        (lambda new: new.assign(f10=0), "has 11 features, and the model takes 10"),
        (lambda new: pd.DataFrame({"features": [[1, 2]]}), "line 2 has 2 features, and the model takes 10"),
        (lambda new: new.assign(f3=new["f3"].where(new.index != 102)), "line 4: 'f3' is ''"),
        (lambda new: new[:0], "has a header and no rows"),
    ],
)
def test_unfit_items_are_a_clear_error_and_leave_no_file(saved, change, message, capsys, tmp_path):
    change(saved).to_csv("new.csv", index=False)
    assert main(["predict", "model", "new.csv", "--out", "out.csv"]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.glob("*out.csv")) + list(tmp_path.glob(".*"))


@pytest.mark.parametrize("name", ["new.csv", "new.tsv.gz", "new.jsonl", "new.parquet"])
@pytest.mark.parametrize("out", ["out.csv", "out.jsonl.gz", "out.parquet"])
def test_a_streamed_file_gives_what_a_whole_one_does(saved, name, out, monkeypatch):
    new = saved.assign(id=[f"n{n % 70}" for n in range(100)], remark='two\nlines, "quoted"')
    writers = {
        "new.jsonl": lambda: new.to_json(name, orient="records", lines=True),
        "new.parquet": lambda: new.to_parquet(name),
    }
    writers.get(name, lambda: new.to_csv(name, index=False, sep="\t" if "tsv" in name else ","))()
    expected = softcrowd.load("model").predict_proba(new)
    small_batches(monkeypatch, SMALL_BYTES=500, ROWS_A_BATCH=33, whole_sheet=None)
    assert main(["predict", "model", name, "--out", out]) == 0
    readers = {"out.csv": pd.read_csv, "out.parquet": pd.read_parquet}
    written = readers.get(out, lambda path: pd.read_json(path, lines=True))(out)
    assert written["item"].tolist() == new["id"].tolist()
    assert written.filter(like="p_").to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-3)


def test_a_sentence_is_never_cut_between_batches(models, monkeypatch):
    task = toy_task("tokens")
    model = softcrowd.fit(task.votes, task.items, model=models["tokens"])
    whole = model.predict_proba(task.items)
    small_batches(monkeypatch, ROWS_A_BATCH=10)
    pd.testing.assert_frame_equal(model.predict_proba(task.items), whole, atol=1e-3)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "no texts, images or features to learn from. Give them with --items"),
        (["--items", "items.csv", "--trainer", "finetune"], "which no pretrained model reads. Leave out --trainer"),
        (["--items", "items.csv", "--trainer", "frozn"], "Did you mean 'frozen'"),
        (["--items", "items.csv", "--method", "calibrate"], "Did you mean 'calibrated'"),
        (["--items", "items.csv", "--columns", "txt=f1"], "--columns: Unknown role 'txt'. Did you mean 'text'"),
        (["--trainer", "finetune", "--settings", "epochs=0"], "--settings epochs=0: Input should be greater than 0"),
        (["--settings", "epochs=3"], "for the frozen trainer: Unknown setting 'epochs'"),
        (["--device", "gpu"], "--device gpu: 'gpu' is no device"),
        (["--items", "items.csv", "--out", "."], "holds files, and no softcrowd model"),
    ],
)
def test_bad_flags(saved, flags, message, capsys):
    assert main(["fit", "votes.csv", *flags, *([] if "--out" in flags else ["--out", "other"])]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.slow
def test_saving_replaces_a_model_and_nothing_else(saved, models, tmp_path):
    (tmp_path / "model/notes.txt").write_text("mine")
    task = toy_task("text")
    for _ in range(2):
        softcrowd.fit(task.votes, task.items, model=models["text"], trainer="finetune", settings={"epochs": 1}).save(
            "model"
        )
    assert not (tmp_path / "model/head.safetensors").exists()
    assert (tmp_path / "model/notes.txt").read_text() == "mine"
    assert softcrowd.load("model").classes == ["cat", "dog"]


def test_a_damaged_or_later_folder_is_refused(saved, tmp_path):
    path = tmp_path / "model/softcrowd.json"
    text = path.read_text()
    for content, message in ((json.dumps(json.loads(text) | {"format_version": 3}), "Upgrade"), (text[:50], "damaged")):
        path.write_text(content)
        with pytest.raises(InputError, match=message):
            softcrowd.load("model")
    path.write_text(text)
    (tmp_path / "model/head.safetensors").unlink()
    with pytest.raises(InputError, match=r"lacks 'head\.safetensors'"):
        softcrowd.load("model")


@pytest.mark.slow
def test_numeric_features_need_no_torch(saved):
    code = "import softcrowd, sys; softcrowd.fit('votes.csv', 'items.csv').predict([[0] * 10]);"
    code += " print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.slow
def test_music(data):
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    folder = data / "content" / "music"
    items, test = (pd.read_parquet(folder / f"{name}.parquet").set_index("item") for name in ("items", "test"))
    ours = softcrowd.fit(folder / "votes.csv", folder / "items.parquet").predict(folder / "test.parquet")
    labels = softcrowd.soft_labels(pd.read_csv(folder / "votes.csv"), "calibrated").idxmax(axis=1)[items.index]
    with warnings.catch_warnings(action="ignore"):
        theirs = make_pipeline(StandardScaler(), LogisticRegressionCV()).fit(items, labels).predict(test[items.columns])
    assert (ours.to_numpy() == test["gold"]).mean() >= (theirs == test["gold"]).mean()
