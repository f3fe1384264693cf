"""A researcher's own method: a function in a file, or soft labels made elsewhere."""

import ast
import importlib.util
import inspect
import sys
import traceback
from pathlib import Path

import pandas as pd

from softcrowd.errors import InputError, unknown
from softcrowd.labels.estimate import Labels
from softcrowd.question import Question
from softcrowd.readers.probabilities import read_probs


def check_function(path: Path, name: str) -> None:
    """Catch a misspelt name or a syntax error before any job, without running the file."""
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not valid Python: {error}.") from None
    defined = {getattr(node, field, None) for node in ast.walk(tree) for field in ("name", "asname", "id")}
    if name not in defined:
        functions = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]
        raise InputError(f"{path}: {unknown('function', name, functions)}")


def run_own(question: Question, name: str, path: str, function: str | None) -> Labels:
    table, source = (path, path) if function is None else _called(question, path, function)
    return Labels(question, name, read_probs(table, question, source).reindex(question.coded.items).to_numpy())


def _called(question: Question, path: str, function: str) -> tuple[pd.DataFrame, str]:
    """The function's result, and a name for it."""
    classes = question.classes
    source = f"{path}:{function}"
    spec = importlib.util.spec_from_file_location("softcrowd_own_method", path)
    assert spec is not None and spec.loader is not None
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    sys.path.append(str(Path(path).parent.absolute()))
    sys.dont_write_bytecode = True  # a cached copy can miss an edit made within the same second
    try:
        spec.loader.exec_module(module)
        method = getattr(module, function)
        wants_classes = "classes" in inspect.signature(method).parameters
        result = method(question.answers, **({"classes": classes} if wants_classes else {}))
    except MemoryError:
        raise
    except Exception as error:  # anything that the user's code raises
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == spec.origin]
        place = f" in line {lines[-1]}" if lines else ""
        raise InputError(
            f"{source} failed{place}: {type(error).__name__}: {error}. It is called as {function}(votes, classes), "
            "where votes is a DataFrame of item, annotator and label."
        ) from None
    if not isinstance(result, pd.DataFrame):
        raise InputError(
            f"The result of {source} is a {type(result).__name__}. It must be a DataFrame: item ids by classes."
        )
    return result, f"The result of {source}"
