"""A new scheme is one module and one line in the registry. Its simulated votes then get all that any others do."""

import numpy as np
import pandas as pd
import pytest
from support import browser_page
from toy_scheme import RANKING

import softcrowd
from softcrowd.cli import main
from softcrowd.schemes.registry import SCHEMES


@pytest.fixture
def ranked(monkeypatch, tmp_path):
    monkeypatch.setitem(SCHEMES, "ranking", RANKING)
    rng, rows, truth = np.random.default_rng(0), [], {}
    for item in range(80):
        worth = rng.permutation(4)
        truth[str(item)] = ">".join(np.array(list("abcd"))[worth.argsort()])
        for who, noise in {"w1": 0.4, "w2": 0.4, "w3": 0.4, "w4": 0.4, "random": 99}.items():
            rows.append((item, who, " > ".join(np.array(list("abcd"))[rng.normal(worth, noise).argsort()])))
    pd.DataFrame(rows, columns=["item", "annotator", "label"]).to_csv(tmp_path / "votes.csv", index=False)
    return tmp_path / "votes.csv", pd.Series(truth)


@pytest.mark.parametrize("method", [None, "majority", "ds+mace"])
def test_it_gets_labels_by_any_method_and_keeps_gold(ranked, method):
    votes, truth = ranked
    labels = softcrowd.soft_labels(votes, method, scheme="ranking", gold={0: "d>c>b>a"}).set_index("item")
    assert (labels["label"] == truth).mean() > 0.9
    assert labels.loc["0", ["label", "confidence", "control"]].tolist() == ["d>c>b>a", 1, True]


def test_it_gets_an_audit_a_next_round_and_a_comparison_of_rounds(ranked, tmp_path):
    votes, truth = ranked
    assert main(["audit", str(votes), "--scheme", "ranking", "--out", str(tmp_path / "audit")]) == 0
    audit = softcrowd.audit(votes, scheme="ranking", since=tmp_path / "audit")
    verdicts = audit.annotators.set_index("annotator")
    assert verdicts["flag"].to_dict() == {"random": "near chance", "w1": "", "w2": "", "w3": "", "w4": ""}
    assert (verdicts["advice"].drop("random") == "keep").all()
    assert (audit.items.set_index("item")["label_without_flagged"] == truth).mean() > 0.9
    assert 0.4 < audit.agreement.loc["beyond_chance", "value"] < 0.7
    assert audit.changes.items.empty
    assert "An answer ranks the classes." in (tmp_path / "audit" / "report.html").read_text()
    assert "random" not in set(softcrowd.next_votes(votes, 5, scheme="ranking")["annotator"])
    with pytest.raises(softcrowd.InputError, match="cannot be trained on ranking votes"):
        softcrowd.fit(votes, scheme="ranking")


@pytest.mark.slow
def test_its_page_works_in_a_browser(ranked, tmp_path):
    softcrowd.audit(ranked[0], scheme="ranking").save(tmp_path / "audit")
    with browser_page(tmp_path / "audit" / "report.html") as page:
        page.locator("#flagged").get_by_role("link", name="random").first.click()
        assert "near chance" in page.locator("#panel").inner_text()
        page.keyboard.press("Escape")
        page.locator("#queue tbody tr").first.get_by_role("link").first.click()
        assert "w3" in page.locator("#panel").inner_text()
