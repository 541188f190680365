"""The YOLOv5n detector, in its version 6 layout, with boxes decoded for any input size."""

import torch
from torch import Tensor, nn
from torch.nn import functional

CLASSES = 80
STRIDES = (8, 16, 32)
ANCHORS = (
    ((10, 13), (16, 30), (33, 23)),
    ((30, 61), (62, 45), (59, 119)),
    ((116, 90), (156, 198), (373, 326)),
)


def unit(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs, eps=1e-3), nn.SiLU())


class CrossStage(nn.Module):
    """Half of the channels pass through bottlenecks, and half go round them."""

    def __init__(self, inputs: int, outputs: int, depth: int = 1, residual: bool = True) -> None:
        super().__init__()
        half = outputs // 2
        self.residual = residual
        self.enter, self.bypass = unit(inputs, half), unit(inputs, half)
        self.bottlenecks = nn.ModuleList(
            nn.Sequential(unit(half, half), unit(half, half, 3)) for _ in range(depth)
        )
        self.join = unit(outputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        y = self.enter(x)
        for bottleneck in self.bottlenecks:
            y = y + bottleneck(y) if self.residual else bottleneck(y)
        return self.join(torch.cat((y, self.bypass(x)), 1))


class Pyramid(nn.Module):
    """A map beside itself pooled once, twice and three times."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.enter, self.join = unit(width, width // 2), unit(2 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        maps = [self.enter(x)]
        for _ in range(3):
            maps.append(functional.max_pool2d(maps[-1], 5, 1, 2))
        return self.join(torch.cat(maps, 1))


class Head(nn.Module):
    """For each anchor and cell: centre, size, objectness and class scores."""

    def __init__(self, inputs: int, level: int) -> None:
        super().__init__()
        self.stride = STRIDES[level]
        self.conv = nn.Conv2d(inputs, 3 * (5 + CLASSES), 1)
        self.register_buffer("anchors", torch.tensor(ANCHORS[level]).float().view(1, 3, 1, 1, 2))

    def forward(self, x: Tensor) -> Tensor:
        batch, _, rows, columns = x.shape
        y = self.conv(x).view(batch, 3, 5 + CLASSES, rows, columns).permute(0, 1, 3, 4, 2)
        centre, size, scores = y.sigmoid().split((2, 2, 1 + CLASSES), 4)
        row, column = torch.meshgrid(
            torch.arange(rows, dtype=x.dtype), torch.arange(columns, dtype=x.dtype), indexing="ij"
        )
        grid = torch.stack((column, row), 2).expand(1, 3, rows, columns, 2) - 0.5
        boxes = ((centre * 2 + grid) * self.stride, (size * 2) ** 2 * self.anchors, scores)
        return torch.cat(boxes, 4).view(batch, 3 * rows * columns, 5 + CLASSES)


def enlarge(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0, mode="nearest")


class YoloV5n(nn.Module):
    """Height and width must be multiples of 32."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(unit(3, 16, 6, 2), unit(16, 32, 3, 2), CrossStage(32, 32))
        self.stage3 = nn.Sequential(unit(32, 64, 3, 2), CrossStage(64, 64, 2))
        self.stage4 = nn.Sequential(unit(64, 128, 3, 2), CrossStage(128, 128, 3))
        self.stage5 = nn.Sequential(unit(128, 256, 3, 2), CrossStage(256, 256), Pyramid(256))
        self.lateral5, self.top4 = unit(256, 128), CrossStage(256, 128, residual=False)
        self.lateral4, self.out3 = unit(128, 64), CrossStage(128, 64, residual=False)
        self.down3, self.out4 = unit(64, 64, 3, 2), CrossStage(128, 128, residual=False)
        self.down4, self.out5 = unit(128, 128, 3, 2), CrossStage(256, 256, residual=False)
        self.heads = nn.ModuleList(Head(64 << level, level) for level in range(3))

    def forward(self, images: Tensor) -> Tensor:
        stage3 = self.stage3(self.stem(images))
        stage4 = self.stage4(stage3)
        lateral5 = self.lateral5(self.stage5(stage4))
        lateral4 = self.lateral4(self.top4(torch.cat((enlarge(lateral5), stage4), 1)))
        out3 = self.out3(torch.cat((enlarge(lateral4), stage3), 1))
        out4 = self.out4(torch.cat((self.down3(out3), lateral4), 1))
        out5 = self.out5(torch.cat((self.down4(out4), lateral5), 1))
        levels = zip(self.heads, (out3, out4, out5), strict=True)
        return torch.cat([head(x) for head, x in levels], 1)
