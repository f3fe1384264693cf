"""Each item's probabilities from its content, by a head that was fitted without its votes."""

from dataclasses import replace

import numpy as np
from scipy import special

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.methods.bwa import bwa
from softcrowd.progress import Progress, silent

FOLDS = 5


def with_head(crowd: Crowd, seed: int, progress: Progress = silent) -> Crowd:
    """The crowd with the head's probabilities. Any that it had already stay."""
    content = crowd.content
    assert content is not None
    features = content.features.astype(np.float32)
    fold = np.random.default_rng(seed).permutation(content.groups.max() + 1)[content.groups] % FOLDS
    probs = np.empty((len(features), len(crowd.classes)))
    for held in range(FOLDS):
        rest, items, _ = crowd.only((fold[content.rows] != held)[crowd.item])
        soft, seen = bwa(rest), features[content.rows[items]]
        gram = seen.T @ seen + features.shape[1] * np.eye(features.shape[1])
        scores = features[fold == held] @ np.linalg.solve(gram, seen.T @ (soft - soft.mean(axis=0)))
        probs[fold == held] = special.softmax(4 * scores + np.log(soft.mean(axis=0) + 1e-9), axis=1)
        progress("folds fitted", held + 1, FOLDS)
    given = probs[content.rows] if crowd.probs is None else crowd.probs
    return replace(crowd, probs=given, content=replace(content, probs=probs))
