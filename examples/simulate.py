"""Write the examples' data. All of it is simulated: no person wrote these texts or cast these votes."""

from pathlib import Path

import numpy as np
import pandas as pd

from softcrowd import next_votes

HERE = Path(__file__).parent
OPINIONS = {
    "negative": ["broke in a week", "is a waste of money", "never worked", "feels cheap", "let me down"],
    "neutral": ["does what it says", "is about average", "came on Tuesday", "is as pictured", "is fine, I guess"],
    "positive": ["works perfectly", "is worth every cent", "made my day", "feels solid", "beat my hopes"],
}
THINGS = ["kettle", "lamp", "backpack", "charger", "tent", "blender", "chair", "radio", "drill", "scarf", "clock"]
NEW_THINGS = ["toaster", "umbrella"]
GOLD_ITEMS = 40
# How rude a remark seems to the moderators and to the members, as log-odds.
REMARKS = {
    "thanks for sharing": (-3, -3),
    "I see it differently": (-2.5, -2.5),
    "have you even read it": (1.5, -1.5),
    "well, that is a bold take": (1, -2),
    "calm down": (1.5, -1),
    "you are an idiot": (3, 3),
    "get lost": (3, 2),
}
TOPICS = ["parking", "the rent", "the match", "recycling", "the trains", "school lunches", "the weather", "taxes"]
OPENINGS = ["About {}: {}.", "As for {}, {}.", "On {}, {}!"]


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


def comments(rng: np.random.Generator) -> None:
    roster = pd.DataFrame(
        {"annotator": [f"simulated-{n + 1}" for n in range(8)], "group": ["moderators", "members"] * 4}
    )
    roster.to_csv(HERE / "comments" / "roster.csv", index=False)
    texts = [(form.format(topic, remark), remark) for remark in REMARKS for topic in TOPICS for form in OPENINGS]
    rows = [
        (item, f"simulated-{who + 1}", "rude" if rng.logistic() < REMARKS[remark][who % 2] else "fine", text)
        for item, (text, remark) in enumerate(rng.permutation(texts), 1)
        for who in sorted(rng.permutation(8)[:5])
    ]
    pd.DataFrame(rows, columns=["item", "annotator", "label", "text"]).to_csv(
        HERE / "comments" / "votes.csv", index=False
    )


def answers(rng: np.random.Generator) -> None:
    """Three judges are fooled by the same wrong answers. The gold is that of the sample which the manual draws."""
    items = pd.DataFrame({"item": range(1, 1001), "system": ["old", "new"] * 500})
    is_right = rng.random(len(items)) < np.where(items["system"] == "new", 0.75, 0.55)
    looks_right = is_right | (rng.random(len(items)) < 0.35)
    for name in ("judge-a", "judge-b", "judge-c"):
        items[name] = np.where(looks_right ^ (rng.random(len(items)) < 0.06), "right", "wrong")
    votes = items.melt(["item", "system"], var_name="annotator", value_name="label").sort_values("item", kind="stable")
    votes.to_csv(HERE / "answers" / "votes.csv", index=False)
    drawn = next_votes(votes, gold_sample=200)["item"].to_numpy(int)
    gold = pd.DataFrame({"item": drawn, "gold": np.where(is_right[drawn - 1], "right", "wrong")})
    gold.to_csv(HERE / "answers" / "gold.csv", index=False)


if __name__ == "__main__":
    reviews(np.random.default_rng(0))
    sensors(np.random.default_rng(0))
    comments(np.random.default_rng(0))
    answers(np.random.default_rng(0))
