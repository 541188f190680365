"""The engines that are timed, each at float32.

To add a peer, write a function like those here and give it a row in PEERS.
"""

import importlib
import importlib.metadata
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

Tensors = dict[str, np.ndarray]
Runner = Callable[[], list[Any]]


@dataclass
class Task:
    model: str
    inputs: Tensors  # in the graph's order
    outputs: list[str]
    threads: int


def open_onnxruntime(package: Any, task: Task, fuse_qdq: bool = True) -> Runner:
    options = package.SessionOptions()
    options.intra_op_num_threads = task.threads
    options.log_severity_level = 3
    options.add_session_config_entry("session.disable_quant_qdq", "0" if fuse_qdq else "1")
    session = package.InferenceSession(task.model, options, providers=["CPUExecutionProvider"])
    return lambda: session.run(task.outputs, task.inputs)


def open_openvino(package: Any, task: Task) -> Runner:
    core = package.Core()
    model = core.read_model(task.model)
    model.reshape({name: list(value.shape) for name, value in task.inputs.items()})
    properties = {"INFERENCE_NUM_THREADS": task.threads, "INFERENCE_PRECISION_HINT": "f32"}
    request = core.compile_model(model, "CPU", properties).create_infer_request()

    def run() -> list[Any]:
        results = request.infer(task.inputs, share_inputs=True, share_outputs=True)
        return [results[name] for name in task.outputs]

    return run


def narrowed(value: np.ndarray) -> np.ndarray:
    """For engines that have no int64."""
    return value.astype(np.int32) if value.dtype == np.int64 else value


def open_ncnn(package: Any, task: Task) -> Runner:
    net = package.Net()
    net.opt.num_threads = task.threads
    for option in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage"):
        setattr(net.opt, f"use_{option}", False)
    if net.load_param(task.model) or net.load_model(str(Path(task.model).with_suffix(".bin"))):
        raise RuntimeError("ncnn cannot load what pnnx wrote")
    samples = [narrowed(value[0]) for value in task.inputs.values()]  # It has no batch axis.

    def run() -> list[Any]:
        with net.create_extractor() as extractor:
            for i, sample in enumerate(samples):
                extractor.input(f"in{i}", package.Mat(sample))
            results = [extractor.extract(f"out{i}") for i in range(len(task.outputs))]
        if any(status for status, _ in results):
            raise RuntimeError("ncnn cannot run what pnnx wrote")
        return [value for _, value in results]

    return run


def open_mnn(package: Any, task: Task) -> Runner:
    expr = package.expr
    settings = {"backend": 0, "precision": "high", "numThread": task.threads}
    runtime = package.nn.create_runtime_manager((settings,))
    module = package.nn.load_module_from_file(
        task.model, list(task.inputs), task.outputs, runtime_manager=runtime, shape_mutable=False
    )
    inputs = [
        expr.const(x, list(x.shape), expr.NCHW, expr.float if x.dtype.kind == "f" else expr.int)
        for x in map(narrowed, task.inputs.values())
    ]
    kept: list[Any] = [runtime]

    def run() -> list[Any]:
        kept[1:] = [expr.convert(value, expr.NCHW) for value in module.forward(inputs)]
        return [value.read() for value in kept[1:]]  # These borrow their memory.

    return run


def open_onnx_reference(package: Any, task: Task) -> Runner:
    evaluator = importlib.import_module("onnx.reference").ReferenceEvaluator(task.model)
    return lambda: evaluator.run(task.outputs, task.inputs)


def open_lockstep(package: Any, task: Task, mode: str) -> Runner:
    return package.load(mode, task.model, list(task.inputs.values()), task.threads)


@dataclass(frozen=True)
class Peer:
    package: str  # imported before the clock starts
    load: Callable[[Any, Task], Runner]

    def open(self, task: Task) -> Runner:
        return self.load(importlib.import_module(self.package), task)


UNFUSED = "onnxruntime-unfused"
PEERS = {
    "onnxruntime": Peer("onnxruntime", open_onnxruntime),
    UNFUSED: Peer("onnxruntime", partial(open_onnxruntime, fuse_qdq=False)),
    "openvino": Peer("openvino", open_openvino),
    "ncnn": Peer("ncnn", open_ncnn),
    "mnn": Peer("MNN", open_mnn),
    "onnx.reference": Peer("onnx", open_onnx_reference),
}
MODES = ("precise", "fast", "ref")
ENGINES = PEERS | {mode: Peer("library", partial(open_lockstep, mode=mode)) for mode in MODES}


def timed(action: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return action(), 1000 * (time.perf_counter() - start)


def take_turn(run: Runner, guess_ms: float, turn_ms: float) -> float:
    """The median time of as many runs as fill the turn, and of one at least."""
    return statistics.median(timed(run)[1] for _ in range(max(1, round(turn_ms / guess_ms))))


def version(peer: str) -> str:
    return importlib.metadata.version(PEERS[peer].package)
