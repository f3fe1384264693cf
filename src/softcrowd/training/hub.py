"""Get a model's files onto this machine. Once they are here, nothing needs the network."""

from pathlib import Path

from softcrowd.errors import InputError

_SETTINGS = ["*.json", "*.txt", "*.model"]


def fetch_model(model: str) -> tuple[Path, str]:
    """The folder and commit of ``name`` or ``name@revision``. A local folder has no commit."""
    folder, commit = Path(model).expanduser(), ""
    if not folder.is_dir():
        name, _, revision = model.partition("@")
        folder = _snapshot(name, revision or None, [*_SETTINGS, "model*.safetensors"])
        if not any(folder.glob("*.safetensors")):
            folder = _snapshot(name, revision or None, [*_SETTINGS, "pytorch_model*.bin"])
        commit = folder.name
    if not (folder / "config.json").is_file():
        raise InputError(f"Model {model!r} has no config.json. Name a transformers model, or its saved folder.")
    return folder, commit


def _snapshot(name: str, revision: str | None, patterns: list[str]) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=patterns, ignore_patterns="*/*"))
    except Exception as error:  # the hub client raises its own errors and those of its HTTP library
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Model {name!r} is not a folder, and Hugging Face did not supply it: {reason}\n"
            "Check the name in the config. Without a network, first run `snakemake download` on a machine "
            "that has one, or name a local folder."
        ) from None
