"""The trainers by name."""

from softcrowd.training.trainers import finetune, frozen
from softcrowd.training.trainers.base import Trainer

TRAINERS: dict[str, Trainer] = {
    "frozen": frozen.TRAINER,
    "finetune": finetune.TRAINER,
}
