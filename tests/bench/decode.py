"""Times a decoder's prompt and its later tokens beside ONNX Runtime, and compares their tokens.

ONNX Runtime gets its cache as bound values, so Python copies none of it, and computes MatMulNBits
in float32, as Lockstep does. A ratio is its time over Lockstep's.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from command import lockstep


def in_float32(path: Path) -> Path:
    """The model, or a copy of its graph beside it that allows no 8-bit arithmetic."""
    model = onnx.load(path, load_external_data=False)
    levels = [a for node in model.graph.node for a in node.attribute if a.name == "accuracy_level"]
    if not levels:
        return path
    for level in levels:
        level.i = 1
    copy = path.with_suffix(".float32.onnx")
    onnx.save(model, copy)
    return copy


def run_peer(path: Path, prompt: np.ndarray, arguments: argparse.Namespace) -> dict[str, Any]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = arguments.threads
    options.log_severity_level = 3
    start = time.perf_counter()
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    load_ms = (time.perf_counter() - start) * 1e3
    wrap = onnxruntime.OrtValue.ortvalue_from_numpy
    names = [port.name for port in session.get_inputs()]
    feed = {
        port.name: wrap(np.zeros((1, port.shape[1], 0, arguments.head_size), np.float32))
        for port in session.get_inputs()
        if "past" in port.name
    }
    pasts = list(feed)
    outputs = ["logits", *(name.replace("past_key_values", "present") for name in pasts)]
    ids, length, times, tokens = prompt, 0, [], []
    for _ in range(arguments.steps):
        positions = np.arange(length, length + ids.size)[None]
        length += ids.size
        mask = np.ones((1, length), np.int64)
        given = {"input_ids": ids, "attention_mask": mask, "position_ids": positions}
        feed |= {name: wrap(value) for name, value in given.items() if name in names}
        start = time.perf_counter()
        logits, *presents = session.run_with_ort_values(outputs, feed)
        times.append((time.perf_counter() - start) * 1e3)
        feed |= dict(zip(pasts, presents, strict=True))
        tokens.append(int(logits.numpy()[0, -1].argmax()))
        ids = np.array([tokens[-1:]], np.int64)
    median_ms = statistics.median(times[1:])
    return {"load_ms": load_ms, "prefill_ms": times[0], "median_ms": median_ms, "tokens": tokens}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--prompt", type=int, default=64, help="tokens; default 64")
    parser.add_argument("--steps", type=int, default=32, help="at least 2; default 32")
    parser.add_argument("--threads", type=int, default=2, help="default 2")
    parser.add_argument("--head-size", type=int, default=64, help="default 64")
    arguments = parser.parse_args()
    prompt = np.random.default_rng(0).integers(100, 1000, (1, arguments.prompt))
    with tempfile.TemporaryDirectory() as folder:
        ids = Path(folder, "ids.npy")
        np.save(ids, prompt)
        words = ("--steps", arguments.steps, "--threads", arguments.threads)
        ours = lockstep("bench", arguments.model, {"input_ids": ids}, *words)
    theirs = run_peer(in_float32(arguments.model), prompt, arguments)
    print(f"{'':10} {'our ms':>10} {'peer ms':>10} {'ratio':>6}")
    for label, key in (("load", "load_ms"), ("prefill", "prefill_ms"), ("decode", "median_ms")):
        print(f"{label:10} {ours[key]:10.2f} {theirs[key]:10.2f} {theirs[key] / ours[key]:6.2f}")
    print("The tokens", "agree." if ours["tokens"] == theirs["tokens"] else "differ.")


if __name__ == "__main__":
    main()
