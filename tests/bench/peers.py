"""Other people's engines. Run as a script, it times one and reports as `lockstep bench` does.

To add a peer, write a function like those here and give it a row in PEERS.
"""

import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Runner = Callable[[dict[str, np.ndarray]], object]


def open_onnxruntime(package: Any, model: str, threads: int) -> Runner:
    options = package.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = package.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return lambda inputs: session.run(None, inputs)


def open_onnx_reference(package: Any, model: str, _: int) -> Runner:
    evaluator = importlib.import_module("onnx.reference").ReferenceEvaluator(package.load(model))
    return lambda inputs: evaluator.run(None, inputs)


@dataclass(frozen=True)
class Peer:
    package: str  # imported before the clock starts
    load: Callable[[Any, str, int], Runner]
    rival: str = "optimized"  # the Lockstep engine that it runs beside


PEERS = {
    "onnxruntime": Peer("onnxruntime", open_onnxruntime),
    "onnx.reference": Peer("onnx", open_onnx_reference, rival="ref"),
}


def timed(action: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return action(), 1000 * (time.perf_counter() - start)


def measure(peer: str, model: str, inputs: dict[str, str], threads: int, runs: int) -> Any:
    package = importlib.import_module(PEERS[peer].package)
    values = {name: np.load(path) for name, path in inputs.items()}
    run, load_ms = timed(lambda: PEERS[peer].load(package, model, threads))
    first_ms, *runs_ms = (timed(lambda: run(values))[1] for _ in range(1 + runs))
    return {
        "version": package.__version__,
        "load_ms": load_ms,
        "first_ms": first_ms,
        "median_ms": statistics.median(runs_ms),
    }


if __name__ == "__main__":
    print(json.dumps(measure(**json.loads(sys.argv[1]))))
