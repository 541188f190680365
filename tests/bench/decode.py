"""Times a decoder's prompt and its later tokens beside ONNX Runtime and llama.cpp.

They take turns, and each figure is the best of the rounds. The first token is timed from the
start of Lockstep's process, but only from the opening of ONNX Runtime's session. ONNX Runtime gets
its cache as bound values, so Python copies none of it, and computes MatMulNBits in float32, as
Lockstep does. A ratio is its time over Lockstep's.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import llama_cpp
import numpy as np
import onnx
import onnxruntime
from command import lockstep

WARM_RUNS = 3

Figures = dict[str, float]


def since(start: float) -> float:
    return (time.perf_counter() - start) * 1e3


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


def generate(
    session: onnxruntime.InferenceSession, prompt: np.ndarray, steps: int, head_size: int
) -> tuple[list[float], list[int]]:
    """Gives each step's milliseconds and token."""
    wrap = onnxruntime.OrtValue.ortvalue_from_numpy
    names = [port.name for port in session.get_inputs()]
    feed = {
        port.name: wrap(np.zeros((1, port.shape[1], 0, head_size), np.float32))
        for port in session.get_inputs()
        if "past" in port.name
    }
    pasts = list(feed)
    outputs = ["logits", *(name.replace("past_key_values", "present") for name in pasts)]
    ids, length, times, tokens = prompt, 0, [], []
    for _ in range(steps):
        positions = np.arange(length, length + ids.size)[None]
        length += ids.size
        mask = np.ones((1, length), np.int64)
        given = {"input_ids": ids, "attention_mask": mask, "position_ids": positions}
        feed |= {name: wrap(value) for name, value in given.items() if name in names}
        start = time.perf_counter()
        logits, *presents = session.run_with_ort_values(outputs, feed)
        times.append(since(start))
        feed |= dict(zip(pasts, presents, strict=True))
        tokens.append(int(logits.numpy()[0, -1].argmax()))
        ids = np.array([tokens[-1:]], np.int64)
    return times, tokens


def run_peer(path: Path, ids: Path, arguments: argparse.Namespace) -> tuple[Figures, list[int]]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = arguments.threads
    options.log_severity_level = 3
    prompt, size = np.load(ids), arguments.head_size
    start = time.perf_counter()
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    load_ms = since(start)
    times, tokens = generate(session, prompt, arguments.steps, size)
    warm = [generate(session, prompt, 1, size)[0][0] for _ in range(WARM_RUNS)]
    return {
        "first token": load_ms + times[0],
        "prefill": statistics.median(warm),
        "decode": statistics.median(times[1:]),
    }, tokens


def run_ours(ids: Path, arguments: argparse.Namespace) -> tuple[Figures, list[int]]:
    words = ("--input", f"input_ids={ids}", "--threads", arguments.threads)
    start = time.perf_counter()
    lockstep("bench", arguments.model, {}, *words, "--steps", 1)
    first_ms = since(start)
    warm = lockstep("bench", arguments.model, {}, *words, "--runs", WARM_RUNS)
    decoded = lockstep("bench", arguments.model, {}, *words, "--steps", arguments.steps)
    return {
        "first token": first_ms,
        "prefill": warm["median_ms"],
        "decode": decoded["median_ms"],
    }, decoded["tokens"]


def report(rounds: dict[str, list[Figures]]) -> None:
    for label in rounds["Lockstep"][0]:
        best = {
            name: min(f[label] for f in runs) for name, runs in rounds.items() if label in runs[0]
        }
        cells = (f"{name} {ms:.1f} ms ({ms / best['Lockstep']:.2f})" for name, ms in best.items())
        print(f"  {label:12}", ", ".join(cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--prompt", type=int, default=64, help="tokens; default 64")
    parser.add_argument("--steps", type=int, default=32, help="at least 2; default 32")
    parser.add_argument("--rounds", type=int, default=2, help="default 2")
    parser.add_argument("--threads", type=int, default=2, help="default 2")
    parser.add_argument("--head-size", type=int, default=64, help="default 64")
    parser.add_argument("--llama-bench", type=Path, help="that program, for a float32 model")
    arguments = parser.parse_args()
    peer_model = in_float32(arguments.model)
    rounds: dict[str, list[Figures]] = {"Lockstep": [], "ONNX Runtime": []}
    with tempfile.TemporaryDirectory(dir=arguments.model.parent) as folder:
        ids, twin = Path(folder, "ids.npy"), Path(folder, "twin.gguf")
        np.save(ids, np.random.default_rng(0).integers(100, 1000, (1, arguments.prompt)))
        if arguments.llama_bench and peer_model == arguments.model:
            llama_cpp.write_twin(arguments.model, twin)
            rounds["llama.cpp"] = []
        for _ in range(arguments.rounds):
            figures, our_tokens = run_ours(ids, arguments)
            rounds["Lockstep"].append(figures)
            figures, their_tokens = run_peer(peer_model, ids, arguments)
            rounds["ONNX Runtime"].append(figures)
            if "llama.cpp" in rounds:
                sizes = (arguments.prompt, arguments.steps, arguments.threads)
                rounds["llama.cpp"].append(llama_cpp.measure(arguments.llama_bench, twin, *sizes))
    print(arguments.model)
    report(rounds)
    print("Our tokens and ONNX Runtime's", "agree." if our_tokens == their_tokens else "differ.")


if __name__ == "__main__":
    main()
