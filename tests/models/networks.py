"""Small networks that no library supplies, written as PyTorch users write them."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


def conv3(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


class SuperPoint(nn.Module):
    """DeTone, Malisiewicz and Rabinovich, 2018: a score per pixel and a descriptor per cell."""

    CELL = 8

    def __init__(self) -> None:
        super().__init__()
        self.conv1a, self.conv1b = conv3(1, 64), conv3(64, 64)
        self.conv2a, self.conv2b = conv3(64, 64), conv3(64, 64)
        self.conv3a, self.conv3b = conv3(64, 128), conv3(128, 128)
        self.conv4a, self.conv4b = conv3(128, 128), conv3(128, 128)
        self.score_a, self.score_b = conv3(128, 256), nn.Conv2d(256, 65, 1)
        self.descriptor_a, self.descriptor_b = conv3(128, 256), nn.Conv2d(256, 256, 1)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        x = functional.max_pool2d(self.conv1b(self.conv1a(image).relu()).relu(), 2)
        x = functional.max_pool2d(self.conv2b(self.conv2a(x).relu()).relu(), 2)
        x = functional.max_pool2d(self.conv3b(self.conv3a(x).relu()).relu(), 2)
        x = self.conv4b(self.conv4a(x).relu()).relu()

        scores = self.score_b(self.score_a(x).relu()).softmax(1)[:, :-1]
        batch, _, rows, columns = scores.shape
        scores = scores.permute(0, 2, 3, 1).reshape(batch, rows, columns, self.CELL, self.CELL)
        scores = scores.permute(0, 1, 3, 2, 4).reshape(batch, rows * self.CELL, columns * self.CELL)

        descriptors = self.descriptor_b(self.descriptor_a(x).relu())
        return scores, functional.normalize(descriptors, p=2, dim=1)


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
