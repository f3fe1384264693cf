"""How fast the audit's page opens, beside the last release's.

python benchmarks/page.py [--items 100000] [--words 40]

The votes and texts are simulated. The page is open once it has loaded and drawn the queue. It needs chromium.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from common import simulated_votes
from playwright.sync_api import Browser, Page, sync_playwright
from released import SOFTCROWD, measure, versions

VOTES_AN_ITEM = 5
OPENINGS = 5
DRAWN = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def simulated_export(items: int, words: int) -> pd.DataFrame:
    """Each item's text stands on its first vote. Some words have an accent, which makes a search slower."""
    rng = np.random.default_rng(0)
    letters = np.array(list("aaeeiioouubcdfghlmnprstv" * 4 + "é"))
    vocabulary = np.array(["".join(rng.choice(letters, size)) for size in rng.integers(2, 8, 5000)], object)
    texts = np.array([" ".join(row) for row in vocabulary[rng.integers(len(vocabulary), size=(items, words))]], object)
    votes = simulated_votes(items * VOTES_AN_ITEM, each=VOTES_AN_ITEM)
    return votes.assign(text=np.where(votes.duplicated("item"), "", texts[votes["item"]]))


def timed(page: Page, action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    page.evaluate(DRAWN)
    return time.perf_counter() - started


def visit(browser: Browser, path: Path) -> dict[str, float]:
    """Seconds for each action, in a new tab. The CPU seconds are those of the tab's process."""
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        tab = context.new_cdp_session(page)
        tab.send("Performance.enable")
        found = {"open": timed(page, lambda: page.goto(path.as_uri(), timeout=0))}
        metrics = {metric["name"]: metric["value"] for metric in tab.send("Performance.getMetrics")["metrics"]}
        found["open, CPU"] = metrics["ProcessTime"]
        assert page.locator("#queue tbody tr").count() == 25
        found["first search"] = timed(page, lambda: page.fill("#queue input", "abe"))
        found["next search"] = timed(page, lambda: page.fill("#queue input", "abel"))
        if page.locator("dialog").count():
            found["open an annotator"] = timed(page, lambda: page.click("#annotators tbody a"))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--words", type=int, default=40, help="in each text")
    arguments = parser.parse_args()
    rows = {}
    with tempfile.TemporaryDirectory() as name, versions() as checkouts, sync_playwright() as playwright:
        folder = Path(name)
        simulated_export(arguments.items, arguments.words).to_parquet(folder / "votes.parquet")
        for version, checkout in checkouts.items():
            cost = measure([*SOFTCROWD, "audit", "votes.parquet", "--out", version], checkout, folder)
            megabytes = (folder / version / "report.html").stat().st_size / 1e6
            rows[version] = {"whole audit, CPU": cost.cpu_seconds, "peak MB": cost.megabytes, "page MB": megabytes}
        with playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser:
            visits = [{one: visit(browser, folder / one / "report.html") for one in rows} for _ in range(OPENINGS)]
    for version, row in rows.items():
        row |= {action: statistics.median(one[version][action] for one in visits) for action in visits[0][version]}
    table = pd.DataFrame(rows).reindex(rows["now"])
    print(f"{arguments.items:,} simulated items of {arguments.words} words. Seconds; medians of {OPENINGS} openings.")
    print(table.assign(ratio=table["now"] / table.iloc[:, 0]).round(2).to_string())


if __name__ == "__main__":
    main()
