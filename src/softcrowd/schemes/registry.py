"""The schemes by name."""

from softcrowd.schemes.multilabel import MULTILABEL
from softcrowd.schemes.numeric import NUMERIC
from softcrowd.schemes.ordinal import ORDINAL
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE
from softcrowd.schemes.spans import SPANS

SCHEMES: dict[str, Scheme] = {scheme.name: scheme for scheme in (SINGLE, ORDINAL, NUMERIC, MULTILABEL, SPANS)}
