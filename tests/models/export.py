"""Exports, downloads or quantizes each real model that the folder lacks."""

import collections
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import catalog
import numpy as np
import onnx
import torch
from huggingface_hub import hf_hub_download
from onnxruntime import quantization
from photo import Photo
from recipes import RECIPES, Recipe, tokenized

Inputs = dict[str, np.ndarray]


def export_traced(recipe: Recipe, path: Path) -> None:
    torch.onnx.export(
        recipe.network.eval(),
        tuple(torch.from_numpy(value) for value in recipe.inputs.values()),
        path,
        input_names=list(recipe.inputs),
        output_names=recipe.outputs,
        dynamic_axes=dict.fromkeys(recipe.inputs, recipe.axes),
        opset_version=17,
        dynamo=False,
    )


def dynamic_samples(recipe: Recipe) -> tuple[tuple[torch.Tensor, ...], Any]:
    """Arguments for torch.export, and their dynamic shapes."""
    # torch.export fixes any axis whose sample has length 1.
    samples = tuple(torch.from_numpy(np.concatenate([x, x])) for x in recipe.inputs.values())
    shapes = torch.export.ShapesCollection()
    for sample in samples:
        shapes[sample] = dict.fromkeys(recipe.axes, torch.export.Dim.AUTO)
    return samples, shapes.dynamic_shapes(recipe.network, samples)


def export_dynamo(recipe: Recipe, path: Path) -> None:
    samples, shapes = dynamic_samples(recipe)
    program = torch.onnx.export(
        recipe.network.eval(),
        samples,
        input_names=list(recipe.inputs),
        output_names=recipe.outputs,
        dynamic_shapes=shapes,
        dynamo=True,
        verbose=False,
    )
    program.save(path, external_data=True)


def export_program(recipe: Recipe, path: Path) -> None:
    samples, shapes = dynamic_samples(recipe)
    program = torch.export.export(recipe.network.eval(), samples, dynamic_shapes=shapes)
    torch.export.save(program, path)


def export_lite(recipe: Recipe, path: Path) -> None:
    network = recipe.network.eval()
    if recipe.fused:
        network = torch.ao.quantization.fuse_modules(network, recipe.fused)
    samples = tuple(torch.from_numpy(value) for value in recipe.inputs.values())
    module = torch.jit.script(network) if recipe.scriptable else torch.jit.trace(network, samples)
    module._save_for_lite_interpreter(str(path))


EXPORTERS = {"": export_traced, "dynamo": export_dynamo, "pt2": export_program, "ptl": export_lite}


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, photo: Photo) -> None:
        sizes = ((224, 224), (336, 224), (160, 160))
        self.samples: Iterator[Inputs] = ({"image": photo.normalized(*size)} for size in sizes)

    def get_next(self) -> Inputs | None:
        return next(self.samples, None)


def quantize(source: Path, form: str, photo: Photo, path: Path) -> None:
    """`qlinear` keeps to ONNX's own operators; `qoperator` also has ONNX Runtime's."""
    formats = quantization.QuantFormat
    quantization.quantize_static(
        source,
        path,
        Calibration(photo),
        quant_format=formats.QDQ if form == "qdq" else formats.QOperator,
        op_types_to_quantize=["Conv", "Relu", "MaxPool"] if form == "qlinear" else None,
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
        weight_type=quantization.QuantType.QInt8,
    )


def produce(folder: Path, name: str, photo: Photo, path: Path) -> tuple[Inputs, str]:
    """Writes the model to `path`, and gives its sample inputs and a word on its weights."""
    network, _, form = name.partition(".")
    if network == "minilm":
        shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)
        return tokenized("sentence-transformers/all-MiniLM-L6-v2"), "trained"
    if name in catalog.QUANTIZED:
        ensure(folder, network, photo)
        quantize(catalog.model_path(folder, network), form, photo, path)
        return {}, "quantized"
    torch.manual_seed(1)
    recipe = RECIPES[network](photo)
    EXPORTERS[form](recipe, path)
    return recipe.inputs, "trained" if recipe.trained else "seeded"


def operator_counts(path: Path) -> str:
    nodes = onnx.load(path, load_external_data=False).graph.node
    counts = collections.Counter(f"{node.domain}.{node.op_type}".lstrip(".") for node in nodes)
    return ", ".join(f"{operator} {count}" for operator, count in counts.most_common())


def ensure(folder: Path, name: str, photo: Photo) -> None:
    final = catalog.model_path(folder, name)
    if final.exists():
        return
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        draft = Path(scratch, final.name)
        inputs, weights = produce(folder, name, photo, draft)
        catalog.inputs_folder(folder, name).mkdir(exist_ok=True)
        for input_name, value in inputs.items():
            np.save(catalog.inputs_folder(folder, name) / f"{input_name}.npy", value)
        # The model goes last, so that its presence means that all of its files are whole.
        for path in [*Path(scratch).glob("*.data"), draft]:
            path.replace(folder / path.name)
    counts = "" if name in catalog.PYTORCH else f": {operator_counts(final)}"
    print(f"{final.name} ({weights}){counts}", flush=True)


def main() -> None:
    arguments = catalog.parser(__doc__).parse_args()
    warnings.simplefilter("ignore")  # The exporters warn of every traced shape.
    arguments.folder.mkdir(parents=True, exist_ok=True)
    photo = Photo(arguments.folder)
    for name in catalog.chosen(arguments):
        ensure(arguments.folder, name, photo)


if __name__ == "__main__":
    main()
