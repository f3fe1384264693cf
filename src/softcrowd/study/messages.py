"""What jobs tell the user. In a quiet run they share one log with Snakemake, so their lines there are marked."""

import json
import os
from typing import Any

QUIET_VARIABLE = "SOFTCROWD_QUIET"
_MARK = "softcrowd> "


def is_quiet() -> bool:
    return bool(os.environ.get(QUIET_VARIABLE))


def marked(**message: Any) -> str:
    return _MARK + json.dumps(message, ensure_ascii=False)


def unmarked(line: str) -> dict[str, Any] | None:
    try:
        return json.loads(line.partition(_MARK)[2])
    except ValueError:
        return None
