"""Times single operators at seeded shapes beside ONNX Runtime, and lists the slowest.

A ratio here is Lockstep's time over ONNX Runtime's, so above 1 Lockstep is slower.
"""

import argparse
import json
import random
import sys
import time
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np
import onnx
import peers
from bench import positive
from command import LockstepError
from onnx import helper, numpy_helper
from operators import DRAWS, Case, Weight

OPSET, IR_VERSION = 20, 9
ROUNDS, TURN_MS = 5, 10
SPIN_SECONDS = 0.1  # longer than ONNX Runtime's threads spin after a run
SLOW = 1.5


def values_of(operand: Any) -> np.ndarray:
    value = operand.value if isinstance(operand, Weight) else operand
    if isinstance(value, tuple):
        return np.random.default_rng(1).random(value, np.float32) * 4 - 2
    return np.asarray(value)


def write_model(case: Case, path: Path) -> tuple[peers.Tensors, str]:
    """Gives the inputs, and a line that describes the case."""
    names, words, weights, inputs = [], [case.op], [], {}
    for i, operand in enumerate(case.operands):
        names.append("" if operand is None else f"x{i}")
        if operand is None:
            continue
        value = values_of(operand)
        words.append(str(value.tolist()) if value.size <= 8 else "x".join(map(str, value.shape)))
        if isinstance(operand, Weight):
            weights.append(numpy_helper.from_array(value, names[i]))
        else:
            inputs[names[i]] = value
    terminals = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in inputs.items()
    ]
    node = helper.make_node(case.op, names, ["y"], **case.attributes)
    graph = helper.make_graph([node], case.op, terminals, [onnx.ValueInfoProto(name="y")], weights)
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
    onnx.save(onnx.shape_inference.infer_shapes(model), path)
    return inputs, " ".join([*words, *(f"{key}={x}" for key, x in case.attributes.items())])


def time_case(case: Case, path: Path, arguments: argparse.Namespace) -> dict[str, Any]:
    inputs, description = write_model(case, path)
    task = peers.Task(str(path), inputs, ["y"], arguments.threads)
    runs = [peers.ENGINES[name].open(task) for name in (arguments.math, "onnxruntime")]
    turns: list[list[float]] = [[], []]
    for _ in range(ROUNDS):
        for run, times in zip(runs, turns, strict=True):
            times.append(peers.take_turn(run, peers.timed(run)[1], TURN_MS))
        time.sleep(SPIN_SECONDS * (arguments.threads > 1))
    ours, theirs = map(median, turns)
    return {"case": description, "file": str(path), "ms": ours, "peer_ms": theirs}


def ratio(row: dict[str, Any]) -> float:
    return row["ms"] / row["peer_ms"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1, help="default %(default)s")
    add("--shapes", type=positive, default=4, help="for each kind of case; default %(default)s")
    add("--ops", help="only these operators, such as Conv,Softmax")
    add("--threads", type=positive, default=1, help="default %(default)s")
    add("--math", choices=("precise", "fast"), default="precise")
    add("--worst", type=positive, default=25, help="how many to list; default %(default)s")
    add("--output", type=Path, default="build/bench", help="the folder for results and models")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    folder = arguments.output / "sweep"
    folder.mkdir(parents=True, exist_ok=True)
    rows, status = [], 0
    for number in range(arguments.shapes * len(DRAWS)):
        case = DRAWS[number % len(DRAWS)](random.Random(f"{arguments.seed} {number}"))
        if arguments.ops and case.op not in arguments.ops.split(","):
            continue
        try:
            rows.append(time_case(case, folder / f"{case.op}-{number}.onnx", arguments))
        except LockstepError as error:
            print(f"{case.op}-{number}: {error}", file=sys.stderr)
            status = 1
    if not rows:
        sys.exit("No case was timed.")
    rows.sort(key=ratio, reverse=True)
    report = {"version": 1, "seed": arguments.seed, "cases": rows}
    (arguments.output / "sweep.json").write_text(json.dumps(report, indent=1) + "\n")
    print(f"{'ratio':>6}{'our ms':>9}{'peer ms':>9}  model in {folder}")
    for row in rows[: arguments.worst]:
        figures = f"{ratio(row):6.2f}{row['ms']:9.3f}{row['peer_ms']:9.3f}"
        print(f"{figures}  {Path(row['file']).name}: {row['case']}")
    print(
        f"{len(rows)} cases, geometric mean {geometric_mean(map(ratio, rows)):.2f}; "
        f"{sum(ratio(row) > SLOW for row in rows)} take over {SLOW} times ONNX Runtime's time"
    )
    return status


if __name__ == "__main__":
    sys.exit(main())
