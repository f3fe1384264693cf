import tomllib

import internals
import pytest
import yaml
from support import ROOT

from softcrowd import InputError
from softcrowd.study.config import Origin
from softcrowd.study.plan import plan_study
from softcrowd.study.specs import slug

OWN = {"votes": "v.csv", "test": "t.csv"}


def test_config_yaml_holds_every_default():
    written = yaml.safe_load((ROOT / "config.yaml").read_text())
    defaults = internals.load_study({}).model_dump(mode="json")
    assert written == defaults


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "reference.md").read_text()
    for key, value in internals.load_study({}).model_dump().items():
        for name in [f"{key}.{inner}" for inner in value] if value and isinstance(value, dict) else [key]:
            assert f"`{name}`" in page


def test_the_conda_environment_has_the_tested_versions():
    pins = set((ROOT / "envs" / "constraints.txt").read_text().splitlines())
    listed = yaml.safe_load((ROOT / "envs" / "softcrowd.yaml").read_text())["dependencies"][-1]["pip"]
    assert set(listed) <= pins
    needed = {
        line.partition(">")[0]
        for line in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    }
    assert {name for name in needed if "snakemake" not in name} <= {pin.partition("=")[0] for pin in listed}


def test_values_from_the_command_line_are_converted_and_survive_being_stored():
    config = {"seeds": ["1", "2"], "finetune": {"learning_rate": "2e-5"}, "own_tasks": {"t": OWN}}
    study = internals.load_study(config | {"method_settings": {"ds": {"tolerance": None}, "mace": {"starts": 2}}})
    assert (study.seeds, study.finetune.learning_rate, study.tasks) == ([1, 2], 2e-5, ["t"])
    assert internals.load_study(study.resolved()).resolved() == study.resolved()
    assert study.resolved()["method_settings"] == {"ds": {"tolerance": None}, "mace": {"starts": 2}}


def test_the_papers_protocol_is_810_runs_or_90_without_subsets():
    for config, runs in (({}, 810), ({"subsets": False}, 90), ({"extra_methods": ["calibrated"]}, 820)):
        study = internals.load_study(config)
        assert sum(len(study.run_methods(seed)) for seed in study.seeds) == runs


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"sedes": [1]}, "Did you mean 'seeds'"),
        ({"finetune": {"epoch": 1}}, "finetune: Unknown key 'epoch'. Did you mean 'epochs'"),
        ({"methods": ["mase"]}, "Did you mean 'mace'"),
        ({"methods": ["agg"]}, "always trained"),
        ({"extra_methods": ["calibrate"]}, "Did you mean 'calibrated'"),
        ({"extra_methods": ["glad+ds"]}, r"as 'ds\+glad'"),
        ({"tasks": ["post"]}, "Did you mean 'pos'"),
        ({"engine": "crowd-kit"}, "Did you mean 'crowdkit'"),
        ({"seeds": [1, 1]}, "listed twice"),
        ({"seeds": 3}, "seeds: Input should be a valid list"),
        ({"method_settings": {"ds": {"starts": 1}}}, r"method_settings\.ds: Unknown setting 'starts'"),
        ({"task_settings": {"rte": {"pools": ["x"]}}}, "Unknown setting 'pools'"),
        ({"own_tasks": {"t": OWN | {"read": {"lable": "x"}}}}, "Did you mean 'label'"),
        ({"own_tasks": {"t": OWN | {"test": {"by": "time"}}}}, "needs a `column`"),
        ({"own_tasks": {"t": OWN | {"classes": [True, False]}}}, "Put them in quotes"),
        ({"own_tasks": {"../t": OWN}}, "becomes a file name"),
        ({"own_methods": {"a; b": "m.py:f"}}, "becomes a file name"),
        ({"own_methods": {"ds": "m.py:f"}}, "is taken"),
    ],
)
def test_bad_settings(config, message, tmp_path):
    (path := tmp_path / "my.yaml").write_text(yaml.safe_dump(config))
    with pytest.raises(InputError, match=rf"my\.yaml, line \d+: .*{message}"):
        internals.load_study(config, Origin([path]))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("finetune:\n  epochs: 2\n  batch_size: 0\n", 3),
        ("seeds: [1]\nmethod_settings:\n  ds:\n    rounds: 2\n    starts: 1\n", 5),
        ("seeds: [1]\nsubsets: true\nseeds: [2]\n", 3),
        ("seeds: [1]\nown_tasks:\n  t: {votes: no.csv, test: no.csv}\n", 3),
        ("seeds: [1]\nown_methods:\n  mine: no.py\n", 3),
        ("seeds: [1]\ntrainer: finetune\n", 2),
    ],
)
def test_an_error_names_its_line(text, line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"^my\.yaml, line {line}: "):
        plan_study(yaml.safe_load(text), Origin([ROOT / "config.yaml", "my.yaml"]), [])


def test_a_flag_is_blamed_before_a_file():
    with pytest.raises(InputError, match=r"^--config: finetune\.epochs"):
        internals.load_study({"finetune": {"epochs": 0}}, Origin([ROOT / "config.yaml"], {"finetune": {"epochs": 0}}))


def test_model_names_become_safe_distinct_folders():
    slugs = [slug(name) for name in ("a/b", "../b", "/x/b", "..", "$(b) c", "a/b@v1")]
    assert len(set(slugs)) == 6
    assert all(name.replace("-", "").isalnum() for name in slugs)


@pytest.mark.parametrize(
    ("config", "added"),
    [
        ({}, ["calibrated"]),
        ({"tasks": ["md_agreement", "pos"], "extra_methods": ["bwa"]}, ["bwa", "calibrated", "opinions"]),
        ({"methods": ["calibrated"]}, []),
        ({"with_default": False}, []),
        ({"tasks": ["pos"], "trainer": "finetune"}, []),
        ({"tasks": ["pos"], "trainer": "finetune", "with_default": True}, ["calibrated"]),
    ],
)
def test_a_study_tries_what_fit_ships(tmp_path, monkeypatch, config, added):
    monkeypatch.chdir(tmp_path)
    assert plan_study(config, Origin(), []).study.extra_methods == added
