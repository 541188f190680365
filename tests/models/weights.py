"""Weights for networks whose trained ones cannot be had."""

import torch
from torch import Tensor, nn


def scale_to_unit_variance(layer: nn.Module, _: tuple[Tensor], output: Tensor) -> Tensor:
    deviation = output.std()
    for parameter in layer.parameters():
        parameter /= deviation
    return output / deviation


def fit_batch_norm(norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
    norm.running_mean.copy_(inputs[0].mean((0, 2, 3)))
    norm.running_var.fill_(inputs[0].var())
    norm.weight.uniform_(0.5, 1.5)
    norm.bias.uniform_(-0.3, 0.3)


def calibrated(network: nn.Module, *inputs: Tensor) -> nn.Module:
    """Scales the initial weights, layer by layer, so that each output has a variance near 1."""
    hooks = []
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d | nn.Linear):
            hooks.append(layer.register_forward_hook(scale_to_unit_variance))
        elif isinstance(layer, nn.BatchNorm2d):
            hooks.append(layer.register_forward_pre_hook(fit_batch_norm))
    with torch.no_grad():
        network.eval()(*inputs)
    for hook in hooks:
        hook.remove()
    return network
