"""Holds generated graphs to ONNX's checker, and their outputs to being finite and varied."""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

LEAST_LIVELY = 0.95
LEAST_OPERATORS = 150
FAILURES_SHOWN = 30


def is_lively(path: Path) -> bool:
    """Whether a stored tensor is finite, and not one value repeated."""
    values = numpy_helper.to_array(onnx.load_tensor(path)).astype(np.float64).ravel()
    return bool(np.isfinite(values).all() and (values.size == 1 or (values != values[0]).any()))


def check(folder: Path) -> bool:
    """Checks every case in `folder`, and prints what it found."""
    operators: set[str] = set()
    counts: Counter[str] = Counter()
    for case in folder.iterdir():
        model = onnx.load(case / "model.onnx")
        operators.update(node.op_type for node in model.graph.node)
        counts["all"] += 1
        try:
            onnx.checker.check_model(model, full_check=True)
        except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
            counts["refused"] += 1
            if counts["refused"] <= FAILURES_SHOWN:
                print(f"graph {case.name}: {str(error).splitlines()[0]}")
        if model.graph.name == "ordinary":
            counts["ordinary"] += 1
            counts["lively"] += all(is_lively(path) for path in case.glob("*/output_*.pb"))
    lively = counts["lively"] / counts["ordinary"]
    print(
        f"{counts['all']} generated graphs with {len(operators)} operators: "
        f"onnx.checker refused {counts['refused']}; of the {counts['ordinary']} without special "
        f"values, {lively:.1%} have finite and varied outputs"
    )
    return not counts["refused"] and lively >= LEAST_LIVELY and len(operators) >= LEAST_OPERATORS


def main() -> int:
    """Exports the graphs and checks them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lockstep")
    parser.add_argument("--cases", default="1000")
    parser.add_argument("--seed", default="0")
    parser.add_argument("--opset")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        options = ["--cases", arguments.cases, "--seed", arguments.seed, "--output", folder]
        if arguments.opset:
            options += ["--opset", arguments.opset]
        subprocess.run([arguments.lockstep, "corpus", "--format", "test", *options], check=True)
        return 0 if check(Path(folder)) else 1


if __name__ == "__main__":
    sys.exit(main())
