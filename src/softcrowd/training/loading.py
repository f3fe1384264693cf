"""Load models and tokenisers from a folder, with errors that name the setting."""

from pathlib import Path
from typing import Any

import transformers

from softcrowd.errors import InputError

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def load(auto_class: str, folder: Path, kind: str, **options: Any) -> Any:
    try:
        return getattr(transformers, auto_class).from_pretrained(folder, local_files_only=True, **options)
    except (OSError, ValueError, KeyError, TypeError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"The model in {folder} cannot be used for {kind} inputs: {reason}\n"
            "Set the task's `model` to one that fits them."
        ) from None


def load_tokenizer(folder: Path, kind: str) -> Any:
    # Without the prefix space, RoBERTa reads each split word as the tail of the one before.
    tokenizer = load("AutoTokenizer", folder, kind, **({"add_prefix_space": True} if kind == "tokens" else {}))
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token or tokenizer.unk_token
    return tokenizer
