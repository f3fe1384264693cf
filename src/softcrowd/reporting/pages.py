"""HTML pages that are one file and work offline. Templates escape every value."""

import base64
import hashlib
import json
from collections.abc import Sequence
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup

from softcrowd.files import PathLike, atomic


def data_uri(image: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


def write_page(
    path: PathLike, template: str, *, styles: Sequence[str] = (), scripts: Sequence[str] = (), **values: Any
) -> None:
    """``styles`` and ``scripts`` name files of the templates' folder. All pages have the base and print styles."""
    loader = jinja2.PackageLoader("softcrowd.reporting")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"embedded": _embedded, "css_text": _css_text}
    style = _joined([f"styles/{name}.css" for name in ("base", *styles, "print")])
    script = _joined([f"scripts/{name}.js" for name in scripts])
    # The page's policy lets this one script run, and nothing load.
    allowed = "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() if script else "none"
    pieces = environment.get_template(template).generate(style=style, script=script, script_source=allowed, **values)
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)


def _joined(names: Sequence[str]) -> str:
    folder = resources.files("softcrowd.reporting") / "templates"
    return "\n".join(folder.joinpath(name).read_text(encoding="utf-8") for name in names)


def _embedded(value: object) -> Markup:
    """As JSON for a script element. Without a "<", nothing in it can end that element."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False, ensure_ascii=False)
    return Markup(text.replace("<", "\\u003c"))


def _css_text(text: str) -> str:
    """For a string in a style sheet."""
    return "".join(letter if letter.isalnum() else f"\\{ord(letter):x} " for letter in text)
