"""In a study, messages name options as config keys."""

from dataclasses import fields

from softcrowd.callers import Config
from softcrowd.readers.options import ReadOptions

STUDY = Config(
    {field.name: f"read.{field.name}" for field in fields(ReadOptions) if field.name != "classes"}
    | {name: f"hardware.{name}" for name in ("device", "precision", "piece_size")}
    | {"model": "models", "method": "methods"}
)
