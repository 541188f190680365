"""Whether the reference and PyTorch agree on one of PyTorch's own files, by the same yardstick."""

from pathlib import Path

import numpy as np
import torch
from agreement import Agreement, Tensors, agreement, nudged
from torch.utils import _pytree


def run_pytorch(module: torch.nn.Module, inputs: list[np.ndarray]) -> list[np.ndarray]:
    results = module(*map(torch.from_numpy, inputs))
    return [result.numpy() for result in _pytree.tree_leaves(results)]


@torch.no_grad()
def compare(path: Path, inputs: Tensors, ours: Tensors) -> tuple[Agreement, Tensors]:
    """The agreement of the worst output, and PyTorch's outputs."""
    module = torch.export.load(path).module() if path.suffix == ".pt2" else torch.jit.load(path)
    theirs = run_pytorch(module, list(inputs.values()))
    random = np.random.default_rng(1)
    for weight in module.parameters():
        weight.copy_(torch.from_numpy(nudged(weight.detach().numpy(), random)))
    moved = run_pytorch(module, [nudged(x, random) for x in inputs.values()])
    outputs = [agreement(*each) for each in zip(ours.values(), theirs, moved, strict=True)]
    return max(outputs, key=lambda output: output.ratio), dict(zip(ours, theirs, strict=True))
