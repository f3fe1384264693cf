"""Simulated files in the layouts of the toxicity and cifar10h downloads, which the tests use in miniature.

Run it to load both at their real size:  python benchmarks/layouts.py
"""

import io
import resource
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from softcrowd.datasets import cifar10h, toxicity


def toxicity_files(folder: Path, comments: int = 25_500, other_comments: int = 1_780_000) -> dict[str, str]:
    """The last two comments share a rounded id, as two of the real ones do."""
    rng = np.random.default_rng(0)
    comment = np.repeat(np.arange(comments), 15)
    pool = np.tile(np.repeat(np.arange(3), 5), comments)
    score = np.where(comment % 3 == 0, rng.choice(["-2", "-1"], len(comment)), rng.choice(["0", "1"], len(comment)))
    score[1::15] = ""
    pooled = {
        "id": np.where(comment >= comments - 2, "1.05408E+18", comment.astype(str)),
        "unique_contributor_id": pool * 320 + (comment * 7 + np.arange(len(comment)) % 5) % 320,
        **dict.fromkeys(["identity_attack", "insult", "obscene", "threat"], 1),
        "toxic_score": score,
        "comment_text": [f'Simulated comment {number},\nwith "quotes". ' * 6 for number in comment],
        "rater_group": np.array(toxicity.POOLS)[pool],
    }
    rated = np.repeat(np.arange(comments + other_comments), 8)
    place = np.arange(len(rated)) % 8
    original = {
        "id": rated,
        "worker": (rated + place) % 8000,
        # Every third comment gets five toxic votes of eight, the next exactly half, the next none.
        "toxic": ((rated % 3 < 2) & (place < 4)).astype(np.int8),
        "severe_toxic": ((rated % 3 == 0) & (place == 4)).astype(np.int8),
        **dict.fromkeys(["identity_attack", "insult", "obscene", "sexual_explicit", "threat"], np.int8(0)),
    }
    files = {source.name: str(folder / source.name) for source in toxicity.SOURCES}
    for path, columns in zip(files.values(), (pooled, original), strict=True):
        pd.DataFrame(columns).to_csv(path, index=False)
    return files


def cifar10h_files(
    folder: Path, images: int = 10_000, annotators: int = 2571, each: int = 200, cinic: int = 7000
) -> dict[str, str]:
    """``cinic`` ImageNet images for each class and folder, beside 2/7 as many from CIFAR-10."""
    rng = np.random.default_rng(0)
    files = {source.name: str(folder / source.name) for source in cifar10h.SOURCES}
    votes, parquet, archive = files.values()
    pictures = []
    for _ in range(50):
        Image.fromarray(rng.integers(256, size=(32, 32, 3), dtype=np.uint8) // 4).save(buffer := io.BytesIO(), "png")
        pictures.append(buffer.getvalue())
    label = rng.integers(10, size=images)
    pd.DataFrame(
        {"img": [{"bytes": pictures[i % 50], "path": None} for i in range(images)], "label": label}
    ).to_parquet(parquet)

    index = np.c_[
        (np.arange(annotators * each) % images).reshape(annotators, each), np.full((annotators, 10), -99999)
    ].ravel()
    true = label[index.clip(0)]
    chosen, names = np.where(rng.random(len(true)) < 0.95, true, (true + 1) % 10), np.array(cifar10h.CLASSES)
    raw = {
        "annotator_id": np.repeat(np.arange(annotators), each + 10),
        "trial_index": np.tile(np.arange(each + 10), annotators),
        "is_attn_check": (index < 0).astype(int),
        "true_category": names[true],
        "chosen_category": names[chosen],
        "true_label": true,
        "chosen_label": chosen,
        "correct_guess": (true == chosen).astype(int),
        "cifar10_test_test_idx": index,
        "image_filename": "simulated.png",
        "subcategory": "simulated",
        "reaction_time": 1000,
        "time_elapsed": 1000,
    }
    pd.DataFrame(raw).to_csv(votes, index=False, compression={"method": "zip", "archive_name": "cifar10h-raw.csv"})

    stems = [f"n0123_{n}" for n in range(cinic)] + [f"cifar10-train-{n}" for n in range(cinic * 2 // 7)]
    with tarfile.open(archive, "w:gz", compresslevel=1) as tar:
        for part in ("train", "valid", "test"):
            for name in cifar10h.CLASSES:
                for number, stem in enumerate(stems):
                    member = tarfile.TarInfo(f"{part}/{name}/{stem}.png")
                    member.size = len(pictures[number % 50])
                    tar.addfile(member, io.BytesIO(pictures[number % 50]))
    return files


if __name__ == "__main__":
    for module, generate in ((cifar10h, cifar10h_files), (toxicity, toxicity_files)):
        with tempfile.TemporaryDirectory() as scratch:
            generated = generate(Path(scratch))
            start = time.perf_counter()
            task = module.load(generated)
            task.save(*(Path(scratch, f"{name}.parquet") for name in ("items", "votes", "test_votes")), {})
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            print(f"{module.__name__}: {len(task.votes):,} votes, items {task.items['split'].value_counts().to_dict()}")
            print(f"  {time.perf_counter() - start:.0f} s; peak memory so far {peak:.1f} GB, generating included")
            del task
