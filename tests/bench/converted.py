"""What is made once from a workload's model and kept: the peers' own formats, and a few facts."""

import importlib.metadata
import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx

CONVERSION_SECONDS = 600
Inputs = dict[str, Path]


class PeerError(Exception):
    """A peer cannot convert, load or run a model. Holds its last words."""


def call(words: list[Any], seconds: float, **options: Any) -> None:
    try:
        result = subprocess.run(words, capture_output=True, timeout=seconds, **options)
    except subprocess.TimeoutExpired:
        raise PeerError(f"no result in {seconds} s") from None
    if result.returncode != 0:
        lines = (result.stderr or result.stdout).decode(errors="replace").strip().splitlines()
        raise PeerError(f"status {result.returncode}: {lines[-1][:160] if lines else ''}")


def to_ncnn(model: Path, inputs: Inputs, folder: Path) -> None:
    # pnnx leaves many files beside its input, so it gets a link in a folder of its own.
    program = importlib.metadata.distribution("pnnx").locate_file("pnnx/pnnx")
    shapes = ",".join(
        f"[{','.join(map(str, x.shape))}]{x.dtype.kind}{8 * x.dtype.itemsize}"
        for x in map(np.load, inputs.values())
    )
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        Path(scratch, "m.onnx").symlink_to(model)
        targets = (f"ncnn{part}=../model.{part}" for part in ("param", "bin"))
        words = [program, "m.onnx", f"inputshape={shapes}", "fp16=0", *targets]
        call(words, CONVERSION_SECONDS, cwd=scratch)


def to_mnn(model: Path, _: Inputs, folder: Path) -> None:
    # The mnnconvert command is this call, followed by a report of usage over the network.
    program = "import sys, _tools; _tools.mnnconvert(sys.argv)"
    options = ["-f", "ONNX", "--modelFile", model, "--MNNModel", "model.mnn"]
    call([sys.executable, "-c", program, *options], CONVERSION_SECONDS, cwd=folder)


# For each peer that cannot read ONNX: the converter's package, its function and what it writes.
CONVERTERS: dict[str, tuple[str, Callable[[Path, Inputs, Path], None], str]] = {
    "ncnn": ("pnnx", to_ncnn, "model.param"),
    "mnn": ("MNN", to_mnn, "model.mnn"),
}


def is_fresh(path: Path, model: Path) -> bool:
    return path.exists() and path.stat().st_mtime >= model.stat().st_mtime


def model_for(peer: str, model: Path, inputs: Inputs, cache: Path) -> Path:
    """The model in the peer's format. A converter's refusal is kept too."""
    if peer not in CONVERTERS:
        return model
    package, convert, name = CONVERTERS[peer]
    folder = (cache / f"{package}-{importlib.metadata.version(package)}").resolve()
    outcome = folder / "refusal.txt"
    if not is_fresh(outcome, model):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).unlink(missing_ok=True)
        try:
            convert(model.resolve(), inputs, folder)
            outcome.write_text("" if (folder / name).exists() else "it wrote nothing")
        except PeerError as error:
            outcome.write_text(str(error))
    if refusal := outcome.read_text():
        raise PeerError(f"{package} cannot convert it: {refusal}")
    return folder / name


def count_operations(model: onnx.ModelProto, inputs: Inputs) -> int | None:
    """Twice the multiply-adds of a graph whose only products are float convolutions."""
    kinds = {node.op_type for node in model.graph.node}
    if "Conv" not in kinds or kinds & {"MatMul", "ConvTranspose", "DequantizeLinear"}:
        return None
    for terminal in model.graph.input:
        sizes = np.load(inputs[terminal.name]).shape
        for axis, size in zip(terminal.type.tensor_type.shape.dim, sizes, strict=True):
            axis.dim_value = size
    graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    shapes = {weight.name: list(weight.dims) for weight in graph.initializer}
    for value in (*graph.value_info, *graph.output):
        shapes[value.name] = [axis.dim_value for axis in value.type.tensor_type.shape.dim]
    counts = [
        math.prod(shapes.get(node.output[0]) or [0]) * math.prod(shapes[node.input[1]][1:])
        for node in graph.node
        if node.op_type == "Conv"
    ]
    return 2 * sum(counts) if all(counts) else None


def facts_of(model: Path, inputs: Inputs, cache: Path) -> Any:
    """`inputs`, their names in the graph's order, and `operations`, which may be None."""
    path = cache / "facts.json"
    if not is_fresh(path, model):
        proto = onnx.load(model, load_external_data=False)
        names = [terminal.name for terminal in proto.graph.input]
        cache.mkdir(parents=True, exist_ok=True)
        facts = {"inputs": names, "operations": count_operations(proto, inputs)}
        path.write_text(json.dumps(facts))
    return json.loads(path.read_text())
