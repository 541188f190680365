"""Tiny modules for the operators and forms that few models use. Each gives a list of tensors."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as fn


class Rarities(nn.Module):
    def forward(self, x: Tensor) -> list[Tensor]:
        row, plane = x[0, 0, 0], x[0, 0]
        variance, mean = torch.var_mean(x, 2)
        deviation, middle = torch.std_mean(x, [0, 3], keepdim=True)
        return [
            torch.outer(row, plane[:, 0]),
            torch.einsum("...ij,...kj->...ik", x, x),
            variance + mean,
            deviation - middle,
            torch.stack([torch.var_mean(x)[0], torch.std_mean(x, False)[0]]),
            torch.linalg.vector_norm(x, math.inf, 1) - torch.linalg.vector_norm(x, -math.inf, 1),
            torch.linalg.vector_norm(x.relu(), 0, 3),
            torch.linalg.norm(x, 1, 2) + torch.norm(x, "fro", 2),
            torch.roll(x, 3),
            row.repeat(2, 3, 1),
            x.tile(2),
            fn.channel_shuffle(torch.cat([x, x * 2, x * 3], 1), 2),
            x.select_scatter(x[:, 0] + 1, 1, 1),
            fn.interpolate(x, scale_factor=1.5, mode="bilinear", recompute_scale_factor=True),
            fn.interpolate(x, scale_factor=2.0, mode="nearest"),
            fn.interpolate(x, scale_factor=[1.1, 1.4], mode="bilinear"),
            fn.interpolate(x, scale_factor=[1.4, 1.1], mode="bicubic", antialias=True),
            fn.interpolate(x, scale_factor=1.1, mode="bicubic"),
            torch.einsum("abcd->abdc", x * 2).add_(1),
        ]


class WritesThroughEinsum(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        y = x * 2
        torch.einsum("abcd->abdc", y).add_(1)
        return y


class AlignedAntialias(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return fn.interpolate(x, [3, 4], mode="bilinear", align_corners=True, antialias=True)


class Selections(nn.Module):
    """The values decide the shapes."""

    def forward(self, x: Tensor) -> list[Tensor]:
        where = torch.where(x[0] > 0.5)
        return [x.nonzero(), (x > 1).nonzero(), where[1] + where[2], x.masked_select(x[0, 0] > 0)]


class Reals(nn.Module):
    """Python's floats, both known while loading and made from sizes."""

    def forward(self, x: Tensor) -> list[Tensor]:
        rank, width = x.dim() + 0.5, x.size(3) + 0.5
        known = rank // 2.0 + rank**1.5 + min(rank, 3.5) + math.ceil(rank) + round(rank) + rank % 2
        listed: list[list[int]] = torch.tensor([[1, 2], [3, 5]]).tolist()
        return [
            x * (known + math.log(rank) + float(rank == 4.5)),
            x * (width // 2.0),
            x * (listed[1][1] - listed[0][1]),
        ]


class Blocks(nn.Module):
    """torch.export keeps each of these blocks as a graph of its own."""

    def forward(self, x: Tensor) -> list[Tensor]:
        with torch.no_grad():
            y = x.sin() + 1
        with torch.autocast("cpu", enabled=False):
            z = y * x
        return [y, z, torch.cond(x.size(2) > 3, lambda v: v + 1, lambda v: v - 1, (z,))]
