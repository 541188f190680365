"""A scripted module that leans on Python itself: containers, text, interfaces and number rules."""

from typing import Any

import torch
from torch import Tensor, nn


@torch.jit.interface
class Stage(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        pass


class Doubling(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x + x


def kind_of(value: Any) -> int:
    if isinstance(value, int):
        return 1
    if isinstance(value, torch.Tensor):
        return 2
    return 3 if torch.jit.isinstance(value, list[int]) else 4


def from_lists(rank: int) -> list[int]:
    items = [rank, 2] * 2
    items[1] = 7
    items.extend([5, 6])
    items.insert(1, 9)
    items.append(items.pop(2) + 1)
    items += [int(9 in items), int(3 in items), int(items[:2] == [4, 9])]
    return items


def from_dicts(rank: int) -> list[int]:
    table: dict[str, int] = dict()  # noqa: C408 - its own instruction
    table["a" + str(rank)] = 3
    table["b{}c{}".format(rank, "d")] = 4
    table["a4"] = table["a4"] + table.get("z", 10) + table.get("b4cd", 0)
    found = [len(key) * value for key, value in table.items()]
    found += [len(key) for key in table.keys()] + list(table.values())  # noqa: SIM118
    found += [int("a4" in table), int("a" in table), len(table), len("abc")]
    return found


def from_numbers(x: Tensor) -> list[int]:
    rest = (1, abs(1 - x.size(1) * 3), len(x[0]), x.numel())[1:]
    truths = [x.is_floating_point(), x.is_contiguous(), x.layout == torch.strided]
    kinds = [kind_of(rest[0]), kind_of(x), kind_of([1, 2]), kind_of("text")]
    return [rest[0], rest[1], rest[2]] + [int(truth) for truth in truths] + kinds


class Language(nn.Module):
    stage: Stage

    def __init__(self) -> None:
        super().__init__()
        self.stage = Doubling()
        self.across = nn.Parameter(torch.randn(3, 4, 2).permute(2, 0, 1)[:, ::2])

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        weighted = x
        for number in from_lists(x.dim()) + from_dicts(x.dim()) + from_numbers(x):
            weighted = weighted * 0.9 + number
        return weighted, self.stage.forward(x), self.across + x.sum()
