"""What a budget should gain."""

import numpy as np

from softcrowd.curation.buying.choices import Choices
from softcrowd.curation.buying.needs import Outlook


def outlook(choices: Choices, bought: np.ndarray) -> Outlook:
    return Outlook([], {})
