"""`softcrowd export`: a saved model as an ONNX graph."""

from argparse import Namespace

from softcrowd.api.models import load


def run(arguments: Namespace) -> None:
    load(arguments.model).export(arguments.out)
    files = ", ".join(sorted(path.name for path in arguments.out.iterdir()))
    print(f"Wrote {files} to {arguments.out}. The manual's page on models shows how to serve them.")
