"""Single operators at seeded shapes, of the sizes that real models have."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

Shape = tuple[int, ...]


@dataclass
class Case:
    """An operand is an input of that shape, an input with those values, or a Weight."""

    op: str
    operands: list[Any]
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass
class Weight:
    value: Any  # a shape to fill, or the values


def between(r: random.Random, low: int, high: int) -> int:
    return round(math.exp(r.uniform(math.log(low), math.log(high))))


def width(r: random.Random, low: int, high: int) -> int:
    """Mostly a multiple of 8, as layers are."""
    count = between(r, low, high)
    return count if r.random() < 0.25 else -(-count // 8) * 8


def picture(r: random.Random, channels: int | None = None, elements: int = 0) -> Shape:
    channels = channels or width(r, 8, 512)
    side = math.sqrt((elements or between(r, 100_000, 2_000_000)) / channels)
    return (1, channels, *(max(7, round(side * r.uniform(0.8, 1.25))) for _ in range(2)))


def tokens(r: random.Random) -> Shape:
    return (r.choice((1, 1, 4)), between(r, 64, 512), width(r, 256, 1024))


def tensor(r: random.Random) -> Shape:
    return r.choice((picture, tokens))(r)


def integers(*values: int) -> Weight:
    return Weight(np.array(values, np.int64))


def conv(r: random.Random, kernels: Shape, op: str = "Conv") -> Case:
    k, inputs, outputs = r.choice(kernels), width(r, 3, 256), width(r, 8, 256)
    stride = r.choice((1, 1, 2)) if op == "Conv" else 2
    x = picture(r, inputs, min(2_000_000, between(r, 20, 400) * 10**6 // (outputs * k * k)))
    w = (outputs, inputs, k, k) if op == "Conv" else (inputs, outputs, k, k)
    attributes = {"strides": [stride] * 2, "pads": [(k - 1) // 2] * 4}
    return Case(op, [x, Weight(w), Weight((outputs,))], attributes)


def depthwise(r: random.Random) -> Case:
    x, k = picture(r), r.choice((3, 3, 5, 7))
    attributes = {"group": x[1], "strides": [r.choice((1, 2))] * 2, "pads": [k // 2] * 4}
    return Case("Conv", [x, Weight((x[1], 1, k, k)), Weight((x[1],))], attributes)


def dense(r: random.Random) -> Case:
    m, k, n = between(r, 1, 512), width(r, 256, 2048), width(r, 256, 2048)
    return Case("Gemm", [(m, k), Weight((n, k)), Weight((n,))], {"transB": 1})


def batched_product(r: random.Random) -> Case:
    heads, m, k, n = between(r, 2, 16), between(r, 32, 400), width(r, 32, 256), between(r, 32, 400)
    return Case("MatMul", [(heads, m, k), (heads, k, n)])


def integer_product(r: random.Random) -> Case:
    m, k, n = between(r, 8, 512), width(r, 256, 1024), width(r, 256, 1024)
    values = np.random.default_rng(r.getrandbits(32))
    a, b = values.integers(0, 256, (m, k), np.uint8), values.integers(-64, 64, (k, n), np.int8)
    return Case("MatMulInteger", [a, Weight(b)])


def pool(r: random.Random, op: str) -> Case:
    k, stride = r.choice(((2, 2), (3, 2), (3, 1), (5, 1)))
    window = {"kernel_shape": [k] * 2, "strides": [stride] * 2, "pads": [(k - 1) // 2] * 4}
    return Case(op, [picture(r)], window)


def unary(r: random.Random, op: str) -> Case:
    return Case(op, [tensor(r)])


def binary(r: random.Random, op: str) -> Case:
    x = tensor(r)
    return Case(op, [x, r.choice((x, tuple(r.choice((1, side)) for side in x)))])


def reduction(r: random.Random, op: str) -> Case:
    x = tensor(r)
    return Case(op, [x, integers(*r.choice(((-1,), (1,), (-2, -1))))])


def along_axis(r: random.Random, op: str) -> Case:
    return Case(op, [tensor(r)], {"axis": r.choice((-1, -1, 1))})


def layer_norm(r: random.Random) -> Case:
    x = tokens(r)
    return Case("LayerNormalization", [x, Weight(x[-1:]), Weight(x[-1:])])


def channel_norm(r: random.Random, op: str, parameters: int) -> Case:
    x = picture(r)
    return Case(op, [x, *[Weight(np.linspace(0.5, 2, x[1], dtype=np.float32))] * parameters])


def resize(r: random.Random) -> Case:
    scales = Weight(np.array([1, 1, *[r.choice((2, 2, 1.5, 0.5))] * 2], np.float32))
    mode = r.choice(("nearest", "linear"))
    return Case("Resize", [picture(r, elements=300_000), None, scales], {"mode": mode})


def transpose(r: random.Random) -> Case:
    order = r.choice(((0, 2, 3, 1), (0, 3, 1, 2), (0, 2, 1, 3), (0, 1, 3, 2)))
    return Case("Transpose", [picture(r)], {"perm": order})


def concat(r: random.Random) -> Case:
    return Case("Concat", [tensor(r)] * r.choice((2, 3)), {"axis": r.choice((1, -1))})


def cut(r: random.Random) -> Case:
    bounds = (1, 10**6, r.choice((1, -1)), r.choice((1, 2)))
    return Case("Slice", [tensor(r), *map(integers, bounds)])


def pad(r: random.Random) -> Case:
    pads = integers(*[0, 0, r.randint(1, 3), r.randint(1, 3)] * 2)
    return Case("Pad", [picture(r), pads], {"mode": r.choice(("constant", "reflect", "edge"))})


def gather(r: random.Random) -> Case:
    rows = between(r, 1000, 8000)
    indices = np.array(r.choices(range(rows), k=between(r, 200, 2000)), np.int64)
    return Case("Gather", [Weight((rows, width(r, 128, 768))), indices])


def quantize(r: random.Random) -> Case:
    return Case("QuantizeLinear", [tensor(r), Weight(np.float32(0.02)), Weight(np.uint8(128))])


def lstm(r: random.Random) -> Case:
    inputs, hidden = width(r, 32, 256), width(r, 32, 256)
    weights = [Weight((1, 4 * hidden, inputs)), Weight((1, 4 * hidden, hidden))]
    x = (between(r, 16, 100), r.choice((1, 4)), inputs)
    return Case("LSTM", [x, *weights], {"hidden_size": hidden})


def each(draw: Callable[..., Case], ops: str) -> list[Callable[[random.Random], Case]]:
    return [partial(draw, op=op) for op in ops.split()]


DRAWS: list[Callable[[random.Random], Case]] = [
    *(partial(conv, kernels=kernels) for kernels in ((1,), (3,), (5, 7))),
    partial(conv, kernels=(2, 4), op="ConvTranspose"),
    *(depthwise, dense, batched_product, integer_product, layer_norm, lstm, quantize),
    *(resize, transpose, concat, cut, pad, gather),
    *each(pool, "MaxPool AveragePool"),
    *each(unary, "Relu Sigmoid Tanh Erf Exp Gelu HardSwish"),
    *each(binary, "Add Mul Div"),
    *each(reduction, "ReduceMean ReduceSum ReduceMax ReduceL2"),
    *each(along_axis, "Softmax LogSoftmax ArgMax"),
    partial(channel_norm, op="BatchNormalization", parameters=4),
    partial(channel_norm, op="InstanceNormalization", parameters=2),
    lambda r: Case("GlobalAveragePool", [picture(r)]),
    lambda r: Case("DepthToSpace", [picture(r, 4 * width(r, 3, 64))], {"blocksize": 2}),
]
