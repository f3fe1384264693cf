"""The built-in tasks by name."""

from softcrowd.datasets import cifar10h, convabuse, digits, hs_brexit, md_agreement, pos, rte, sentiment, toxicity

DATASETS = {
    "digits_input": digits.INPUT_SHIFT,
    "digits_pool": digits.POOL_SHIFT,
    "rte": rte.DATASET,
    "pos": pos.DATASET,
    "hs_brexit": hs_brexit.DATASET,
    "md_agreement": md_agreement.DATASET,
    "convabuse": convabuse.DATASET,
    "sentiment": sentiment.DATASET,
    "toxicity": toxicity.DATASET,
    "cifar10h": cifar10h.DATASET,
}
SOURCES = {source.name: source for dataset in DATASETS.values() for source in dataset.sources}
