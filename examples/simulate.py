"""Write the examples' data. All of it is simulated: no person wrote these reviews or cast these votes."""

from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
OPINIONS = {
    "negative": ["broke in a week", "is a waste of money", "never worked", "feels cheap", "let me down"],
    "neutral": ["does what it says", "is about average", "came on Tuesday", "is as pictured", "is fine, I guess"],
    "positive": ["works perfectly", "is worth every cent", "made my day", "feels solid", "beat my hopes"],
}
THINGS = ["kettle", "lamp", "backpack", "charger", "tent", "blender", "chair", "radio", "drill", "scarf", "clock"]
NEW_THINGS = ["toaster", "umbrella"]
GOLD_ITEMS = 40


def votes_on(rng: np.random.Generator, items: pd.DataFrame, skills: list[float], each: int) -> pd.DataFrame:
    classes = sorted(set(items["gold"]))
    rows = [
        (item, f"simulated-{who + 1}", gold if rng.random() < skills[who] else rng.choice(classes))
        for item, gold in zip(items["item"], items["gold"], strict=True)
        for who in sorted(rng.permutation(len(skills))[:each])
    ]
    return pd.DataFrame(rows, columns=["item", "annotator", "label"])


def reviews(rng: np.random.Generator) -> None:
    rows = [(f"The {thing} {said}.", gold) for gold in OPINIONS for said in OPINIONS[gold] for thing in THINGS]
    items = pd.DataFrame(rng.permutation(rows), columns=["text", "gold"]).assign(item=lambda table: table.index + 1)
    items["date"] = pd.date_range("2024-01-01", periods=len(items), freq="2D").strftime("%Y-%m-%d")
    wide = votes_on(rng, items, [0.9, 0.85, 0.8, 0.7, 0.1], 3).pivot(index="item", columns="annotator", values="label")
    items[["item", "date", "text"]].join(wide, on="item").to_csv(HERE / "reviews" / "votes.csv", index=False)
    items[["item", "gold"]][:GOLD_ITEMS].to_csv(HERE / "reviews" / "gold.csv", index=False)
    new = [(f"The {thing} {OPINIONS[gold][n]}.", gold) for n, thing in enumerate(NEW_THINGS) for gold in OPINIONS]
    table = pd.DataFrame(new, columns=["text", "gold"], index=[f"new-{n + 1}" for n in range(len(new))])
    table.to_csv(HERE / "reviews" / "new.csv", index_label="item")


def sensors(rng: np.random.Generator) -> None:
    state, site = rng.integers(3, size=300), rng.integers(5, size=300)
    values = rng.normal(size=(300, 3)) + 2 * np.eye(3)[state] + rng.normal(0, 0.5, (5, 3))[site]
    items = pd.DataFrame(values.round(2), columns=["vibration", "heat", "noise"])
    items.insert(0, "item", [f"m{number:03}" for number in items.index])
    items = items.assign(site=[f"site-{n + 1}" for n in site], gold=np.array(["loose", "hot", "worn"])[state])
    items.to_csv(HERE / "sensors" / "items.csv", index=False)
    votes_on(rng, items, [0.85, 0.8, 0.7, 0.7, 0.6, 0.6, 0.5, 0], 4).to_csv(HERE / "sensors" / "votes.csv", index=False)


if __name__ == "__main__":
    reviews(np.random.default_rng(0))
    sensors(np.random.default_rng(0))
