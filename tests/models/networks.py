"""Small networks that no library supplies, written as PyTorch users write them."""

from itertools import pairwise
from typing import Final

import torch
from torch import Tensor, nn
from torch.nn import functional


def conv3(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


def rectified(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(conv3(inputs, outputs), nn.ReLU(inplace=True))


class SuperPoint(nn.Module):
    """DeTone, Malisiewicz and Rabinovich, 2018: a score per pixel and a descriptor per cell."""

    CELL: Final[int] = 8

    def __init__(self) -> None:
        super().__init__()
        self.conv1a, self.conv1b = rectified(1, 64), rectified(64, 64)
        self.conv2a, self.conv2b = rectified(64, 64), rectified(64, 64)
        self.conv3a, self.conv3b = rectified(64, 128), rectified(128, 128)
        self.conv4a, self.conv4b = rectified(128, 128), rectified(128, 128)
        self.score_a, self.score_b = rectified(128, 256), nn.Conv2d(256, 65, 1)
        self.descriptor_a, self.descriptor_b = rectified(128, 256), nn.Conv2d(256, 256, 1)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        x = functional.max_pool2d(self.conv1b(self.conv1a(image)), 2)
        x = functional.max_pool2d(self.conv2b(self.conv2a(x)), 2)
        x = functional.max_pool2d(self.conv3b(self.conv3a(x)), 2)
        x = self.conv4b(self.conv4a(x))

        scores = self.score_b(self.score_a(x)).softmax(1)[:, :-1]
        batch, _, rows, columns = scores.shape
        scores = scores.permute(0, 2, 3, 1).reshape(batch, rows, columns, self.CELL, self.CELL)
        scores = scores.permute(0, 1, 3, 2, 4).reshape(batch, rows * self.CELL, columns * self.CELL)

        descriptors = self.descriptor_b(self.descriptor_a(x))
        return scores, functional.normalize(descriptors, p=2.0, dim=1)


class Espcn(nn.Module):
    """Super-resolution by sub-pixel convolution, after Shi et al., 2016."""

    def __init__(self, scale: int = 2) -> None:
        super().__init__()
        self.features = nn.Conv2d(3, 64, 5, padding=2)
        self.subpixels = conv3(64, 3 * scale * scale)
        self.shuffle = nn.PixelShuffle(scale)

    def forward(self, image: Tensor) -> Tensor:
        return self.shuffle(self.subpixels(self.features(image).relu()))


def double_conv(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        *(conv3(inputs, outputs), nn.BatchNorm2d(outputs), nn.ReLU()),
        *(conv3(outputs, outputs), nn.BatchNorm2d(outputs), nn.ReLU()),
    )


class UNet(nn.Module):
    """Ronneberger, Fischer and Brox, 2015, padded so that any size keeps its size."""

    def __init__(self, widths: tuple[int, ...] = (32, 64, 128, 256, 512)) -> None:
        super().__init__()
        levels = list(pairwise(widths))
        self.stem = double_conv(3, widths[0])
        self.down = nn.ModuleList(double_conv(fine, coarse) for fine, coarse in levels)
        self.up = nn.ModuleList(nn.ConvTranspose2d(c, f, 2, stride=2) for f, c in levels[::-1])
        self.merge = nn.ModuleList(double_conv(2 * f, f) for f, _ in levels[::-1])
        self.head = nn.Conv2d(widths[0], 2, 1)

    def forward(self, image: Tensor) -> Tensor:
        x = self.stem(image)
        skips = []
        for down in self.down:
            skips.append(x)
            x = down(functional.max_pool2d(x, 2))
        for up, merge, skip in zip(self.up, self.merge, skips[::-1], strict=True):
            x = up(x)
            x = functional.pad(x, (0, skip.shape[3] - x.shape[3], 0, skip.shape[2] - x.shape[2]))
            x = merge(torch.cat((skip, x), 1))
        return self.head(x).sigmoid()


class LstmTagger(nn.Module):
    """A label for each token, from two bidirectional LSTM layers."""

    def __init__(self, vocabulary: int = 5000, width: int = 256, labels: int = 17) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, 128)
        self.lstm = nn.LSTM(128, width, num_layers=2, bidirectional=True, batch_first=True)
        self.head = nn.Linear(2 * width, labels)

    def forward(self, input_ids: Tensor) -> Tensor:
        return self.head(self.lstm(self.embedding(input_ids))[0]).log_softmax(-1)


class RmsNorm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(width).uniform_(0.5, 1.5))

    def forward(self, x: Tensor) -> Tensor:
        return torch.rms_norm(x, [self.weight.shape[0]], self.weight, 1e-5)


def rotated(x: Tensor, angles: Tensor) -> Tensor:
    first, second = x.chunk(2, -1)
    return x * angles.cos() + torch.cat((-second, first), -1) * angles.sin()


class LlamaBlock(nn.Module):
    """One decoder layer after Touvron et al., 2023: grouped heads, rotary positions, SwiGLU."""

    def __init__(self, width: int = 512, heads: int = 8, groups: int = 2) -> None:
        super().__init__()
        self.depth = width // heads
        self.attention_norm, self.feed_norm = RmsNorm(width), RmsNorm(width)
        self.query, self.merge = (nn.Linear(width, width, bias=False) for _ in range(2))
        self.key, self.value = (nn.Linear(width, groups * self.depth, bias=False) for _ in range(2))
        self.gate, self.up = (nn.Linear(width, 3 * width, bias=False) for _ in range(2))
        self.down = nn.Linear(3 * width, width, bias=False)
        rates = 10000 ** -(torch.arange(0, self.depth, 2) / self.depth)
        self.register_buffer("rates", rates.repeat(2))

    def by_head(self, x: Tensor) -> Tensor:
        return x.view(x.shape[0], x.shape[1], -1, self.depth).transpose(1, 2)

    def forward(self, hidden: Tensor) -> Tensor:
        angles = torch.arange(hidden.shape[1], dtype=hidden.dtype)[:, None] * self.rates
        x = self.attention_norm(hidden)
        query = rotated(self.by_head(self.query(x)), angles)
        key = rotated(self.by_head(self.key(x)), angles)
        x = functional.scaled_dot_product_attention(
            query, key, self.by_head(self.value(x)), is_causal=True, enable_gqa=True
        )
        hidden = hidden + self.merge(x.transpose(1, 2).flatten(2))
        x = self.feed_norm(hidden)
        return hidden + self.down(functional.silu(self.gate(x)) * self.up(x))
