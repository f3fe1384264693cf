"""`next` beside the baseline and five votes for every item, replayed on the public sets or on simulated crowds.

    python benchmarks/buying.py [--simulated] [--named] [--lost] [--rounds 6] [--draws 10] [--sets rte,dog]
    python benchmarks/buying.py --outlook [--simulated]     what `next` foretells, beside what then happens

A replay starts from two random votes an item, and buys 1.5 more. All labels are by `calibrated`.
"""

import argparse
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from common import crowd_sets, quality
from designs import Design, simulate
from next_replay import Market, Rules, by_next, least_sure, replay

from softcrowd import SoftcrowdWarning, next_votes, soft_labels

SIMULATED = {
    "5 annotators": Design(5, 5, 1000),
    "a class of 5%": Design(10, 10, 1500, rare=0.05),
    "20 classes": Design(15, 15, 1000, 20),
    "hard items": Design(15, 15, 1000, 3, hard=0.25),
    "spammers": Design(15, 15, 1000, trouble="spammers"),
    "biased annotators": Design(15, 15, 1000, trouble="biased"),
    "100 items": Design(10, 10, 100),
}


def simulated_sets() -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    for name, design in SIMULATED.items():
        made = simulate(design)
        yield name, made.votes, pd.Series(made.truth)


def accuracy(votes: pd.DataFrame, gold: pd.Series) -> float:
    return quality(soft_labels(votes, "calibrated"), gold)[0]


def replayed(votes: pd.DataFrame, gold: pd.Series, rules: Rules, draw: int) -> dict[str, float]:
    bought = {
        "five": Market(votes, 5, draw).bought,
        "baseline": replay(Market(votes, 2, draw), least_sure, rules, 1.5, draw),
        "next": replay(Market(votes, 2, draw), by_next, rules, 1.5, draw),
    }
    row = {name: accuracy(some, gold) for name, some in bought.items()}
    return row | {"lead": row["next"] - row["baseline"], "votes an item": len(bought["next"]) / votes["item"].nunique()}


def foretold(votes: pd.DataFrame, gold: pd.Series, rules: Rules, draw: int) -> dict[str, float]:
    """In points of accuracy: the gain of a quarter of a vote on top of two, and the cost of fewer than five."""
    market, items = Market(votes, 2, draw), votes["item"].nunique()
    found, before = next_votes(market.bought, items // 4, seed=draw), accuracy(market.bought, gold)
    market.buy(found, items // 4, rules.named)
    row = {"gain, said": 100 * found.attrs["expected_gain"] / items, "gain": accuracy(market.bought, gold) - before}
    five = Market(votes, 5, draw).bought
    for said in next_votes(five, 0, seed=draw).attrs["fewer_votes"]:
        if (cap := said["votes_an_item"]) in (1, 3):
            lost = accuracy(five, gold) - accuracy(Market(five, cap, draw + 1).bought, gold)
            row |= {f"cost of {cap}, said": 100 * said["accuracy_lost"], f"cost of {cap}": lost}
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--simulated", action="store_true")
    parser.add_argument("--outlook", action="store_true")
    parser.add_argument("--named", action="store_true", help="buy the named annotator's vote, where the set has it")
    parser.add_argument("--lost", action="store_true", help="a row for an item with no vote left is not replaced")
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--sets")
    options = parser.parse_args()
    warnings.simplefilter("ignore", SoftcrowdWarning)
    rules, measure = Rules(options.rounds, options.named, options.lost), foretold if options.outlook else replayed
    rows, seeds = {}, range(100, 100 + options.draws)  # next was tuned on lower ones
    for name, votes, gold in simulated_sets() if options.simulated else crowd_sets():
        if not options.sets or name in options.sets.split(","):
            draws = pd.DataFrame([measure(votes, gold, rules, draw) for draw in seeds])
            rows[name] = draws.mean().to_dict() | ({} if options.outlook else {"its error": draws["lead"].sem()})
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    if not options.outlook:
        table.loc["mean", "its error"] = np.linalg.norm(table["its error"].iloc[:-1]) / len(rows)
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
