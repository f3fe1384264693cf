"""The built-in tasks by name."""

from softcrowd.datasets import cifar10h, digits, hs_brexit, pos, rte, toxicity

DATASETS = {
    "digits_input": digits.INPUT_SHIFT,
    "digits_pool": digits.POOL_SHIFT,
    "rte": rte.DATASET,
    "pos": pos.DATASET,
    "hs_brexit": hs_brexit.DATASET,
    "toxicity": toxicity.DATASET,
    "cifar10h": cifar10h.DATASET,
}
SOURCES = {source.name: source for dataset in DATASETS.values() for source in dataset.sources}
