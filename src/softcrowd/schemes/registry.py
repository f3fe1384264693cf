"""The schemes by name."""

from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE

SCHEMES: dict[str, Scheme] = {"single": SINGLE}
