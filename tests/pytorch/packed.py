"""A stand-in for what optimize_for_mobile writes, which needs a PyTorch built with XNNPACK.

It has the same operators, and contexts whose states are those of ATen's xnnpack/OpContext.h.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as fn

LIBRARY = torch.library.Library("prepacked", "FRAGMENT")
for name in ("conv2d_clamp_run", "conv2d_transpose_clamp_run", "linear_clamp_run"):
    LIBRARY.define(f"{name}(Tensor X, Any W_prepack) -> Tensor")

Ints = list[int]
ConvState = tuple[Tensor, Tensor, Ints, Ints, Ints, int, float, float]
TransposeState = tuple[Tensor, None, Ints, Ints, Ints, Ints, int, float, None]
LinearState = tuple[Tensor, Tensor, None, None]


class ConvContext:
    def __init__(self, state: ConvState) -> None:
        self.state = state

    def __getstate__(self) -> ConvState:
        return self.state

    def __setstate__(self, state: ConvState) -> None:
        self.state = state


class TransposeContext:
    def __init__(self, state: TransposeState) -> None:
        self.state = state

    def __getstate__(self) -> TransposeState:
        return self.state

    def __setstate__(self, state: TransposeState) -> None:
        self.state = state


class LinearContext:
    def __init__(self, state: LinearState) -> None:
        self.state = state

    def __getstate__(self) -> LinearState:
        return self.state

    def __setstate__(self, state: LinearState) -> None:
        self.state = state


class Plain(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(2, 4, 2, stride=(1, 2), padding=(1, 0), dilation=(2, 1), groups=2)
        self.up = nn.ConvTranspose2d(4, 2, 2, (2, 3), (0, 1), (1, 2), 2, False, (2, 1))
        self.head = nn.Linear(2, 3)

    def forward(self, x: Tensor) -> list[Tensor]:
        y = fn.relu(self.up(self.conv(x).clamp(-0.25, 0.5)))
        return [self.head(y.permute(0, 2, 3, 1))]


class Packed(nn.Module):
    """It can be saved, but not run."""

    def __init__(self, plain: Plain) -> None:
        super().__init__()
        w = plain.state_dict()
        self.conv = ConvContext(
            (w["conv.weight"], w["conv.bias"], [1, 2], [1, 0], [2, 1], 2, -0.25, 0.5)
        )
        self.up = TransposeContext(
            (w["up.weight"], None, [2, 3], [0, 1], [1, 2], [2, 1], 2, 0.0, None)
        )
        self.head = LinearContext((w["head.weight"], w["head.bias"], None, None))

    def forward(self, x: Tensor) -> list[Tensor]:
        y = torch.ops.prepacked.conv2d_clamp_run(x, self.conv)
        y = torch.ops.prepacked.conv2d_transpose_clamp_run(y, self.up)
        return [torch.ops.prepacked.linear_clamp_run(y.permute(0, 2, 3, 1), self.head)]
