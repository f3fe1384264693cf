"""HTML pages that are one file and work offline. Templates escape every value."""

import base64
import hashlib
from importlib import resources
from typing import Any

import jinja2

from softcrowd.files import PathLike, write_text


def data_uri(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()


def write_page(path: PathLike, template: str, **values: Any) -> None:
    loader = jinja2.PackageLoader("softcrowd.reporting")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    script = resources.files("softcrowd.reporting").joinpath("templates/tables.js").read_text(encoding="utf-8")
    # The page's policy lets this one script run, and nothing load.
    allowed = "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    write_text(path, environment.get_template(template).render(script=script, script_hash=allowed, **values))
