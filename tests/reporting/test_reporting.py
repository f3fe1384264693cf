import numpy as np
import pandas as pd
from support import AUDIT_TABLES, compile_latex, counts_of, simulate

from softcrowd.cli import main
from softcrowd.reporting.tables import lay_out
from softcrowd.reporting.typeset import latex, markdown

MARKUP = [
    "</script><script>document.title='ran'</script>",
    "<img src=x onerror=\"document.title='ran'\">",
    "$a_b$ & <b>",
]


def test_the_audit_report_in_a_browser(visit, tmp_path):
    votes, _ = simulate(120, 6, 4, 3, np.array([0.2, 0.9, 0.9, 0.9, 0.8, 0.8]))
    ids = {name: MARKUP[0] + votes[name].astype(str) for name in ("item", "annotator")}
    votes.assign(label=np.array(MARKUP)[votes["label"]], text=MARKUP[1], **ids).to_csv(
        tmp_path / "<i>v.csv", index=False
    )
    assert main(["audit", str(tmp_path / "<i>v.csv"), "--out", str(tmp_path)]) == 0
    assert {"annotator", "votes", "quality", "flag"} <= set(pd.read_csv(tmp_path / "annotators.csv"))
    assert {"item", "label", "confidence", "relabel_rank"} <= set(pd.read_csv(tmp_path / "items.csv"))

    with visit(tmp_path / "report.html") as page:
        assert page.title() == "Audit of <i>v.csv"
        assert MARKUP[0] + "0" in page.inner_text(".findings")
        assert (page.locator("img").count(), page.locator("b, i").count()) == (1, 0)
        assert page.inner_text("#flagged tbody td") == MARKUP[0] + "0"
        assert page.locator("#queue tbody tr").count() == 25
        assert MARKUP[1] in page.inner_text("#queue tbody")
        for first in ("1", "120"):
            page.click("#queue th button")
            assert page.inner_text("#queue tbody td") == first
        page.click("#queue >> text=Next")
        assert page.inner_text("#queue tbody td") == "95"
        page.fill("#queue input", ">119")
        assert page.locator("#queue tbody tr").count() == 1


def test_table_3_has_mean_sd_and_the_best_in_bold(tmp_path):
    scores = {"f1_mean": [0.5, 0.7, np.nan], "f1_sd": 0.01, "cll_mean": [0.3, 0.4, np.nan], "cll_sd": np.nan}
    table = pd.DataFrame(scores | {f"validation_{name}": value for name, value in scores.items()})
    table = table.assign(task="my_task", method=["ds", "agg", "my_own"], diverged=[0, 0, 2])
    printed = next(lay_out("performance", table, {"my_task": r"100% \bad{ $ # ^ ~ | 模型"}))
    assert "| DS | 50.00 ± 1.00 | **0.300** |\n| Agg | **70.00** ± 1.00 | 0.400 |" in markdown(printed)
    assert "Diverged runs are left out: 2 of my_own on my_task" in printed.caption
    assert r"Agg & \textbf{70.00}$_{1.00}$ & 0.400 \\" in latex(printed)
    assert compile_latex(tmp_path, [latex(printed)]).stat().st_size


def test_the_audit_report_shows_ties_repeats_and_what_is_withheld(visit, tmp_path, capsys):
    votes, _ = simulate(60, 2, 2, 2, 0.8)
    pd.concat([votes.head(1), votes]).to_csv(tmp_path / "votes.csv", index=False)
    assert main(["audit", str(tmp_path / "votes.csv"), "--out", str(tmp_path / "audit")]) == 0
    assert "gave the same answer 100% of the time" in capsys.readouterr().out
    assert {path.name for path in (tmp_path / "audit").iterdir()} == {
        "audit.json",
        "report.html",
        *(f"{name}.csv" for name in AUDIT_TABLES),
    }
    with visit(tmp_path / "audit/report.html") as page:
        assert "cannot show who is wrong" in page.inner_text(".findings")
        assert "cannot show which of two" in page.inner_text("#annotators tbody")
        assert "tie: 0 | 1" in page.inner_text("#queue tbody")
        assert "Gwet's AC1" in page.inner_text("#agreement")


def test_an_anonymous_audit_is_written(tmp_path):
    votes, _ = simulate(30, 3, 3)
    counts_of(votes).to_csv(tmp_path / "counts.csv", index=False)
    assert main(["audit", str(tmp_path / "counts.csv"), "--layout", "counts", "--out", str(tmp_path)]) == 0
    page = (tmp_path / "report.html").read_text()
    assert "90 votes, 30 items." in page
    assert "No annotator is flagged" not in page
    assert pd.read_csv(tmp_path / "annotators.csv").empty
