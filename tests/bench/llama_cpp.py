"""Times llama.cpp, which reads no ONNX, on seeded weights in the shapes of a float32 decoder."""

import json
import subprocess
from pathlib import Path

import gguf
import numpy as np
import onnx


def weight_shapes(graph: onnx.GraphProto, layers: int, shared: float) -> dict[str, tuple[int, ...]]:
    """By llama.cpp's names. `shared` is the number of key heads for each query head."""
    matrices = {(w.dims[0], w.dims[1]) for w in graph.initializer if len(w.dims) == 2}
    vocabulary = max(map(max, matrices))
    width = max(w.dims[0] for w in graph.initializer if len(w.dims) == 1)
    hidden = max(rows for rows, columns in matrices if columns == width and rows < vocabulary)
    keys = round(width * shared)
    block = {
        **dict.fromkeys(("attn_norm", "ffn_norm"), (width,)),
        **dict.fromkeys(("attn_q", "attn_output"), (width, width)),
        **dict.fromkeys(("attn_k", "attn_v"), (keys, width)),
        **dict.fromkeys(("ffn_gate", "ffn_up"), (hidden, width)),
        "ffn_down": (width, hidden),
    }
    return {
        **dict.fromkeys(("token_embd", "output"), (vocabulary, width)),
        "output_norm": (width,),
        **{f"blk.{n}.{name}": shape for n in range(layers) for name, shape in block.items()},
    }


def write_twin(model: Path, twin: Path) -> None:
    graph = onnx.load(model, load_external_data=False).graph
    attentions = [node for node in graph.node if node.op_type == "GroupQueryAttention"]
    counts = {attribute.name: attribute.i for attribute in attentions[0].attribute}
    shapes = weight_shapes(graph, len(attentions), counts["kv_num_heads"] / counts["num_heads"])
    writer = gguf.GGUFWriter(twin, "llama")
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(shapes["output"][0])
    writer.add_embedding_length(shapes["output"][1])
    writer.add_feed_forward_length(shapes["blk.0.ffn_up"][0])
    writer.add_block_count(len(attentions))
    writer.add_head_count(counts["num_heads"])
    writer.add_head_count_kv(counts["kv_num_heads"])
    writer.add_context_length(2048)
    writer.add_layer_norm_rms_eps(1e-5)
    random = np.random.default_rng(0)
    values = {s: (random.random(s, np.float32) - 0.5) / 16 for s in sorted(set(shapes.values()))}
    for name, shape in shapes.items():
        writer.add_tensor(f"{name}.weight", values[shape])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def measure(program: Path, twin: Path, prompt: int, steps: int, threads: int) -> dict[str, float]:
    """Milliseconds, by `llama-bench`."""
    words = ["-m", twin, "-p", prompt, "-n", steps, "-t", threads, "-r", 2, "-o", "json"]
    prefill, decode = json.loads(subprocess.check_output([program, *map(str, words)]))
    return {"prefill": prefill["avg_ns"] / 1e6, "decode": decode["avg_ns"] / 1e6 / steps}
