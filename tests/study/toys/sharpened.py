"""A toy method: Dawid-Skene's labels to a power."""

from softcrowd.labels.method import Method


def sharpened(crowd, ds, *, power: float = 2.0):
    return ds**power / (ds**power).sum(axis=1, keepdims=True)


METHOD = Method(sharpened, "Sharpened", needs=("ds",))
