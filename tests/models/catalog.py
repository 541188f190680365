"""The real models' names, and where each one's files lie."""

import argparse
import fnmatch
from pathlib import Path

# NAME is from PyTorch's TorchScript exporter, and NAME.dynamo from its torch.export one.
EXPORTED = (
    *("superpoint", "espcn", "resnet18", "yolov5n", "mobilenetv2", "resnet50", "unet", "lstm"),
    *("vit", "detr", "distilgpt2", "whisper_encoder"),
)
QUANTIZED = ("resnet18.qdq", "resnet18.qlinear", "resnet18.qoperator")
# PyTorch's own files: NAME.pt2 is from torch.export, and NAME.ptl for the lite interpreter.
PYTORCH = tuple(
    network + form
    for network in ("superpoint", "espcn", "resnet18", "yolov5n", "mobilenetv2", "llama")
    for form in (".pt2", ".ptl")
)
NAMES = (
    *(name + exporter for name in EXPORTED for exporter in ("", ".dynamo")),
    "llama.dynamo",
    "minilm",
    *QUANTIZED,
    *PYTORCH,
)


def network_of(name: str) -> str:
    return name.partition(".")[0]


def model_path(folder: Path, name: str) -> Path:
    return folder / (name if name in PYTORCH else f"{name}.onnx")


def inputs_folder(folder: Path, name: str) -> Path:
    return folder / f"{network_of(name)}.inputs"


def input_paths(folder: Path, name: str) -> dict[str, Path]:
    """A sample value for each input, as .npy."""
    return {path.stem: path for path in sorted(inputs_folder(folder, name).glob("*.npy"))}


def matching(pattern: str) -> list[str]:
    names = fnmatch.filter(NAMES, pattern)
    if not names:
        raise argparse.ArgumentTypeError(f"no model matches {pattern}; they are {' '.join(NAMES)}")
    return names


def parser(description: str | None) -> argparse.ArgumentParser:
    """The arguments that every script here takes. Read the models with `chosen`."""
    result = argparse.ArgumentParser(description=description)
    result.add_argument("folder", type=Path, help="where the models are kept")
    result.add_argument("models", type=matching, nargs="*", help="names or globs; default all")
    return result


def chosen(arguments: argparse.Namespace) -> list[str]:
    return list(dict.fromkeys(name for names in arguments.models or [NAMES] for name in names))
