"""Whether the reference and ONNX Runtime agree on a model as closely as float32 allows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

Tensors = dict[str, np.ndarray]

# The yardstick is how far the outputs move when each input and weight moves by one unit in its
# last place. A plain float32 sum of n terms errs by about sqrt(n) / 5 of those, and the longest
# sums in these models have under 5,000 terms.
MAX_RATIO = 32
# A float tensor smaller than this is structure, such as a scale factor or an exponent.
MIN_WEIGHT_SIZE = 16


@dataclass
class Agreement:
    difference: float  # RMS, as a fraction of the output's RMS
    ratio: float  # to the yardstick, in RMS or in the largest element, whichever is worse

    def holds(self) -> bool:
        return self.ratio <= MAX_RATIO


def run_onnxruntime(model: onnx.ModelProto, inputs: Tensors) -> Tensors:
    """Runs the graph as it is spelled, with no rewriting."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))


def nudged(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    if values.dtype != np.float32 or values.size < MIN_WEIGHT_SIZE:
        return values
    upward = random.integers(2, size=values.shape, dtype=bool)
    limit = np.finfo(np.float32).max
    return np.nextafter(values, np.where(upward, limit, -limit))


def rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values, dtype=np.float64))))


def agreement(ours: np.ndarray, theirs: np.ndarray, moved: np.ndarray) -> Agreement:
    if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype) or not np.isfinite(ours).all():
        return Agreement(np.inf, np.inf)
    error, yardstick = np.abs(ours - theirs), np.abs(moved - theirs)
    yardstick = np.maximum(yardstick, np.spacing(np.abs(theirs)))
    ratio = max(rms(error) / rms(yardstick), float(error.max() / yardstick.max()))
    return Agreement(rms(error) / rms(theirs), ratio)


def compare(path: Path, inputs: Tensors, ours: Tensors) -> tuple[Agreement, Tensors]:
    """The agreement of the worst output, and ONNX Runtime's outputs."""
    model = onnx.load(path)
    theirs = run_onnxruntime(model, inputs)
    random = np.random.default_rng(1)
    for weight in model.graph.initializer:
        values = nudged(numpy_helper.to_array(weight), random)
        weight.CopyFrom(numpy_helper.from_array(values, weight.name))
    moved = run_onnxruntime(model, {name: nudged(x, random) for name, x in inputs.items()})
    outputs = [agreement(ours[name], theirs[name], moved[name]) for name in theirs]
    return max(outputs, key=lambda output: output.ratio), theirs
