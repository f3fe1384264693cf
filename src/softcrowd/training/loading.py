"""Load models and tokenisers from a folder, and refuse one that would be partly random."""

import inspect
import json
import os
import re
from pathlib import Path
from typing import Any

import torch
import transformers

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.training.inputs.base import Inputs

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

# Many checkpoints lack these. No feature uses them, and fine-tuning learns the pooler with the head.
_MAY_BE_NEW = re.compile(r"(^|\.)(pooler\.|mask_token$)")
_HEAD_SPREAD = 0.02
_TOWERS: dict[str | None, tuple[str, str]] = {
    "text": ("text_model", "input_ids"),
    "image": ("vision_model", "pixel_values"),
}
_VOCABULARIES = ("tokenizer*", "vocab*", "*.model", "*.spm", "*.tiktoken")


def _from_folder(auto_class: str, folder: Path, **options: Any) -> Any:
    try:
        loader = getattr(transformers, auto_class)
        return loader.from_pretrained(folder, local_files_only=True, trust_remote_code=False, **options)
    except MemoryError:
        raise
    except Exception as error:  # transformers passes on whatever safetensors, tokenizers or a missing package raise
        reason = " ".join(str(error).split())[:400]
        if "trust_remote_code" in str(error):
            reason, fix = "it needs code of its own, which softcrowd never runs.", f"Set {option('model')} to another."
        elif isinstance(error, ImportError):
            fix = "Install the package that it needs."
        else:
            fix = f"Check that its files are whole, and that {option('model')} names a model for this kind of input."
        raise InputError(f"The model in {folder} cannot be loaded by {auto_class}: {reason}\n{fix}") from None


def _load(auto_class: str, folder: Path, **options: Any) -> tuple[Any, set[str]]:
    """The model, and the names of the weights that the checkpoint did not supply."""
    options |= {"dtype": torch.float32, "output_loading_info": True, "ignore_mismatched_sizes": True}
    model, report = _from_folder(auto_class, folder, **options)
    mismatched = {key if isinstance(key, str) else key[0] for key in report["mismatched_keys"]}
    return model, set(report["missing_keys"]) | mismatched


def _names_within(model: Any, part: Any) -> set[str]:
    own = set(map(id, part.parameters()))
    return {name for name, weights in model.named_parameters(remove_duplicate=False) if id(weights) in own}


def _refuse_random(names: set[str], folder: Path) -> None:
    if names := {name for name in names if not _MAY_BE_NEW.search(name)}:
        raise InputError(
            f"The checkpoint in {folder} lacks {len(names):,} of its model's weights, or has them in another shape, "
            f"so they would be random: {quoted(sorted(names), 3)}. Save it again with save_pretrained, or set "
            f"{option('model')} to another."
        )


def load_encoder(folder: Path, modality: str | None = "text") -> Any:
    """Of a model with a tower for texts and one for images, such as CLIP, the one that reads this ``modality``."""
    model, new = _load("AutoModel", folder)
    tower, argument = _TOWERS[modality]
    encoder = model.get_encoder() if model.config.is_encoder_decoder else getattr(model, tower, model)
    taken = inspect.signature(encoder.forward).parameters.keys() & {"input_ids", "pixel_values"}
    if taken != {argument}:
        raise InputError(
            f"The model in {folder} is a {type(model).__name__}, which does not encode {modality}s on their own. "
            f"Set {option('model')} to another."
        )
    _refuse_random(new & _names_within(model, encoder), folder)
    return encoder.eval()


def load_whole(folder: Path) -> Any:
    """With any decoder, and in the precision that it was saved in, so that it can be saved again."""
    return _from_folder("AutoModel", folder, dtype="auto")


def save_network(folder: Path, network: Any, side: Inputs) -> None:
    """The libraries write what they need to load it again, and so nothing else of the user's folder travels."""
    try:
        network.save_pretrained(folder)
        side.save(folder)
    except Exception as error:  # safetensors and tokenizers give the system's errors, such as a full disk, only as text
        if found := re.search(r"\(os error (\d+)\)", str(error)):
            raise OSError(int(found[1]), os.strerror(int(found[1]))) from None
        raise


def load_classifier(auto_class: str, folder: Path) -> Any:
    """A model that was fine-tuned, with its own head."""
    model, new = _load(auto_class, folder)
    _refuse_random(new, folder)
    return model.eval()


def new_classifier(auto_class: str, folder: Path, classes: list[str], seed: int) -> Any:
    """The pretrained model under a new head, which ``seed`` draws, even if the checkpoint has a head that fits."""
    torch.manual_seed(seed)
    numbers = {name: number for number, name in enumerate(classes)}
    model, new = _load(auto_class, folder, id2label=dict(enumerate(classes)), label2id=numbers)
    body = _names_within(model, getattr(model, "vision_model", model.base_model))
    _refuse_random(new & body, folder)
    for name, module in model.named_modules():
        weight = f"{name}.weight"
        if isinstance(module, torch.nn.Linear) and weight not in body and weight not in new:
            torch.nn.init.normal_(module.weight, std=getattr(model.config, "initializer_range", _HEAD_SPREAD))
            if module.bias is not None:
                torch.nn.init.zeros_(module.bias)
    model.config.trained_head_norm = None
    model.config.problem_type = None  # the checkpoint's could make a pipeline apply a sigmoid
    return model


def scale_head(network: Any, gain: float, shift: float = 0.0) -> None:
    """Make the logits ``gain`` times those that the network was trained to give, plus ``shift``.

    Its config keeps the length of the trained weights, so a second gain replaces the first and does not add to it.
    """
    layers = [one for one in network.modules() if isinstance(one, torch.nn.Linear)]
    last = [one for one in layers if one.out_features == network.config.num_labels][-1]
    length = float(last.weight.detach().double().norm())
    network.config.trained_head_norm = getattr(network.config, "trained_head_norm", None) or length
    with torch.no_grad():
        for weights in last.parameters():
            weights.mul_(gain * network.config.trained_head_norm / length)
        if shift:
            last.bias.add_(shift)


def load_tokenizer(folder: Path, *, split_words: bool = False) -> Any:
    if not any(any(folder.glob(pattern)) for pattern in _VOCABULARIES):
        raise _no_vocabulary(folder)
    # Without the prefix space, RoBERTa reads each split word as the tail of the one before.
    tokenizer = _from_folder("AutoTokenizer", folder, **({"add_prefix_space": True} if split_words else {}))
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)) + 1:
        raise _no_vocabulary(folder)
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token or tokenizer.unk_token
    tokenizer.model_max_length = min(tokenizer.model_max_length, _positions(folder) or tokenizer.model_max_length)
    return tokenizer


def _no_vocabulary(folder: Path) -> InputError:
    return InputError(
        f"The model in {folder} has no vocabulary, so it cannot read text. Save its tokeniser there too, or set "
        f"{option('model')} to a text model."
    )


def _positions(folder: Path) -> int | None:
    """How many tokens the model has positions for. Some tokenisers, such as BERTweet's, do not say."""
    config = json.loads((folder / "config.json").read_bytes())
    count = (config.get("text_config") or config).get("max_position_embeddings")
    if not isinstance(count, int) or count < 1:
        return None
    return count - 2 if count % 8 == 2 else count  # RoBERTa's family has 130 or 514, and starts at the third
