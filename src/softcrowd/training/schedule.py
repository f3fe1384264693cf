"""The settings of fine-tuning. The defaults are the paper's."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from softcrowd.sections import Section


class Schedule(Section):
    epochs: PositiveInt = 5
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 2e-5
    warmup_steps: NonNegativeInt = 200
    weight_decay: NonNegativeFloat = 0.0

    def rate(self, step: int, total: int) -> float:
        """Linear from 0 up to the peak after the warm-up, then down to 0."""
        if step < self.warmup_steps:
            return self.learning_rate * step / self.warmup_steps
        return self.learning_rate * (total - step) / (total - self.warmup_steps)
