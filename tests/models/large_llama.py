"""Writes a Llama-shaped decoder with seeded float32 weights: 4.4 GB, as TinyLlama 1.1B has.

It uses the operators and names of ONNX Runtime's GenAI builder. Weights go to PATH.data.
"""

import argparse
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WIDTH, HIDDEN, VOCABULARY, POSITIONS = 2048, 5632, 32000, 2048
HEADS, SHARED_HEADS, HEAD_SIZE = 32, 4, 64
ORT = "com.microsoft"


class Writer:
    def __init__(self, data: BinaryIO, location: str) -> None:
        self.data, self.location = data, location
        self.random = np.random.default_rng(0)
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []

    def store(self, name: str, values: np.ndarray) -> str:
        tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=values.shape)
        tensor.data_location = TensorProto.EXTERNAL
        place = {"location": self.location, "offset": self.data.tell(), "length": values.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self.data.write(values.data)
        self.weights.append(tensor)
        return name

    def seeded(self, name: str, shape: tuple[int, ...], low: float, high: float) -> str:
        values = self.random.random(shape, np.float32)
        values *= high - low
        values += low
        return self.store(name, values)

    def node(self, op: str, name: str, inputs: list[str], *more: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(op, inputs, [name, *more], name, **attributes))
        return name

    def linear(self, name: str, x: str, inputs: int, outputs: int) -> str:
        bound = (3 / inputs) ** 0.5
        weight = self.seeded(f"{name}.weight", (inputs, outputs), -bound, bound)
        return self.node("MatMul", name, [x, weight])

    def add_and_normalize(self, name: str, residual: str, x: str) -> tuple[str, str]:
        inputs = [residual, x, self.seeded(f"{name}.weight", (WIDTH,), 0.5, 1.5)]
        op = "SkipSimplifiedLayerNormalization"
        self.node(op, name, inputs, "", "", f"{name}.sum", domain=ORT, epsilon=1e-5)
        return name, f"{name}.sum"


def caches(prefix: str, layer: int) -> list[str]:
    return [f"{prefix}.{layer}.key", f"{prefix}.{layer}.value"]


def add_layer(w: Writer, layer: int, x: str, residual: str) -> tuple[str, str]:
    name = f"layer{layer}"
    qkv = w.linear(f"{name}.qkv", x, WIDTH, (HEADS + 2 * SHARED_HEADS) * HEAD_SIZE)
    x = w.node(
        "GroupQueryAttention",
        f"{name}.attention",
        [qkv, "", "", *caches("past_key_values", layer), "last_keys", "total", "cos", "sin"],
        *caches("present", layer),
        domain=ORT,
        num_heads=HEADS,
        kv_num_heads=SHARED_HEADS,
        do_rotary=1,
    )
    x = w.linear(f"{name}.output", x, WIDTH, WIDTH)
    x, residual = w.add_and_normalize(f"{name}.norm1", residual, x)
    gate = w.linear(f"{name}.gate", x, WIDTH, HIDDEN)
    gate = w.node("Mul", f"{name}.silu", [gate, w.node("Sigmoid", f"{name}.sigmoid", [gate])])
    x = w.node("Mul", f"{name}.gated", [gate, w.linear(f"{name}.up", x, WIDTH, HIDDEN)])
    x = w.linear(f"{name}.down", x, HIDDEN, WIDTH)
    return w.add_and_normalize(f"{name}.norm2", residual, x)


def add_lengths_and_tables(w: Writer) -> None:
    w.weights.append(numpy_helper.from_array(np.array(1, np.int64), "one"))
    w.weights.append(numpy_helper.from_array(np.array([1], np.int64), "axes"))
    count = w.node("ReduceSum", "count", ["attention_mask", "axes"], keepdims=0)
    w.node("Cast", "last_keys", [w.node("Sub", "last", [count, "one"])], to=TensorProto.INT32)
    length = w.node("Gather", "length", [w.node("Shape", "shape", ["attention_mask"]), "one"])
    w.node("Cast", "total", [length], to=TensorProto.INT32)
    angles = np.outer(np.arange(POSITIONS), 1e4 ** -(np.arange(0, HEAD_SIZE, 2) / HEAD_SIZE))
    w.store("cos", np.cos(angles).astype(np.float32))
    w.store("sin", np.sin(angles).astype(np.float32))


def build(w: Writer, layers: int) -> onnx.ModelProto:
    add_lengths_and_tables(w)
    table = w.seeded("embedding.weight", (VOCABULARY, WIDTH), -1, 1)
    residual = w.node("Gather", "embedding", [table, "input_ids"])
    scale = w.seeded("norm.weight", (WIDTH,), 0.5, 1.5)
    x = w.node("SimplifiedLayerNormalization", "norm", [residual, scale], epsilon=1e-5, axis=-1)
    declare = helper.make_tensor_value_info
    inputs = [
        declare("input_ids", TensorProto.INT64, ["batch", "length"]),
        declare("attention_mask", TensorProto.INT64, ["batch", "total_length"]),
    ]
    outputs = [declare("logits", TensorProto.FLOAT, ["batch", "length", VOCABULARY])]
    for layer in range(layers):
        x, residual = add_layer(w, layer, x, residual)
        for ports, prefix, length in (
            (inputs, "past_key_values", "past_length"),
            (outputs, "present", "total_length"),
        ):
            shape: list[str | int] = ["batch", SHARED_HEADS, length, HEAD_SIZE]
            ports.extend(declare(name, TensorProto.FLOAT, shape) for name in caches(prefix, layer))
    w.linear("logits", x, WIDTH, VOCABULARY)
    graph = helper.make_graph(w.nodes, "large_llama", inputs, outputs, w.weights)
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid(ORT, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="the .onnx file to write")
    parser.add_argument("--layers", type=int, default=22, help="176 MB each; default 22")
    arguments = parser.parse_args()
    arguments.path.parent.mkdir(parents=True, exist_ok=True)
    data = arguments.path.with_name(arguments.path.name + ".data")
    with data.open("wb") as stream:
        model = build(Writer(stream, data.name), arguments.layers)
    onnx.save(model, arguments.path)


if __name__ == "__main__":
    main()
