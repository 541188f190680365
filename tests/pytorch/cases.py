"""Tiny modules that between them use the lowered operators. Each gives a list of tensors."""

import enum
import math

import torch
import torchvision  # noqa: F401 (it registers its operators)
from torch import Tensor, nn
from torch.nn import functional as fn


class Arithmetic(nn.Module):
    def forward(self, x: Tensor) -> list[Tensor]:
        y = x[:, :1] + 2.5
        n = (x * 7).long()
        return [
            torch.add(x, y, alpha=2) - 1 / y,
            (3 - x) * x**2 + y.abs() ** 0.3 + 2**x,
            n / 2 + (n * 0.5).float(),
            torch.div(n, -3, rounding_mode="floor") + torch.div(n, 3, rounding_mode="trunc") * 100,
            n % 3 + torch.fmod(n, 3) * 10 + (n & 5) * 100,
            x % 0.7 + x // 0.7 + x.trunc() + x.round() + x.ceil() + x.sign(),
            ((x > 0) & (y <= 2.5)) | ~(n != 1) | (x >= y) | torch.logical_xor(x < -1, n == 0),
            torch.where(x > 0, x, y).masked_fill(n < -3, 9.0).clamp(min=-1.0).clamp(max=y),
            torch.maximum(x, -y).lerp(y, 0.25).addcmul(x, y, value=2),
            x.sin() + x.cos() + x.atan() + x.erf() + x.exp().log2() + x.square().add(1).rsqrt(),
            fn.relu6(x * 5) + fn.leaky_relu(x, 0.2) + fn.elu(x, 0.5) + fn.selu(x) + fn.celu(x, 2.0),
            fn.gelu(x) + fn.gelu(x, approximate="tanh") + fn.silu(x) + fn.mish(x),
            fn.hardswish(x * 3) + fn.hardsigmoid(x * 3) + fn.hardtanh(x) + fn.logsigmoid(x),
            fn.softplus(x, 2.0, 1.0) + fn.threshold(x, 0.1, 4.0) + fn.glu(x, 1),
            x.to(torch.float16).type_as(x) + n.to(torch.int8) * n.to(torch.uint8),
        ]


class Views(nn.Module):
    def forward(self, x: Tensor) -> list[Tensor]:
        b, c, h, w = x.shape
        left, right = x.chunk(2, 1)
        rows, columns = torch.meshgrid([torch.arange(h), torch.arange(w)], indexing="ij")
        return [
            x.view(b, -1, w).transpose(1, 2).reshape(b * w, c * h),
            x.permute(3, 0, 2, 1).flatten(1, 2).unsqueeze(-1).movedim(0, 2),
            x[-1, :, 1:-1, ::2].unflatten(0, (1, -1)).squeeze(0),
            x[:, :, h // 2 :, : (w + 1) // 2].narrow(2, -1, 1),
            torch.stack([left - right, right], -1).unbind(-1)[0],
            torch.cat(x.split([1, w - 1], 3)[::-1], 3) * (rows * 10 + columns),
            left.expand(-1, 3, -1, -1).flip([1, 3]).roll([1, -2], [2, 3])[:, :2],
            x[0, 0].repeat(2, 1).repeat_interleave(2, 0).t().triu(1),
            fn.pad(x, [1, -1, 0, 1], value=3.0)[0] + fn.pad(x, [0, 0, 1, 0], mode="reflect")[0],
            fn.pad(x, [1, 0, 0, 0], mode="replicate") + fn.pad(x, [0, 1, 0, 0], mode="circular"),
            fn.pixel_unshuffle(fn.pixel_shuffle(torch.cat([x, -x], 1), 2)[:, :, 1:-1], 2)[0],
            x[0].unfold(2, 2, 1)[:, 0] * math.sqrt(h * w),
            fn.unfold(x, [2, 2], padding=[1, 0], stride=[2, 2])[0],
            torch.linspace(-1, 1, w) + torch.full([h, 1], 0.5) + torch.eye(h, w) + x.new_ones([w]),
        ]


class Writes(nn.Module):
    def forward(self, x: Tensor) -> list[Tensor]:
        y = x * 2
        early, flat, column = y[:, 0], y.view(-1), y.transpose(2, 3)[:, :, 1]
        kept = y.clone()
        y.relu_()
        y[:, 1, 1:] += 5.0
        column.mul_(-3)
        y[..., ::2] = x[..., :1]
        flat[0] = 7.0
        z = torch.zeros_like(x)
        z[x > 0.5] = 1.0
        z[:, :, torch.tensor([2, 0]), torch.tensor([1, 3])] = x[:, :, 0, :2]
        copied = x.transpose(1, 2).contiguous()
        return [y, early, column, kept, z, (copied + 1).unsqueeze_(0).sigmoid_()]


class Windows(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(2, 4, (3, 2), (2, 1), (1, 0), (1, 2), groups=2)
        self.same = nn.Conv2d(2, 2, 2, padding="same").to(memory_format=torch.channels_last)
        self.up = nn.ConvTranspose2d(4, 1, 3, 2, 1, 1)
        self.line = nn.Conv1d(2, 1, 3, bias=False)
        self.norm, self.slopes = nn.BatchNorm2d(4), nn.PReLU(4)
        self.group, self.instance = nn.GroupNorm(2, 4), nn.InstanceNorm2d(4)
        for tensor in [*self.norm.parameters(), self.norm.running_var, *self.group.parameters()]:
            nn.init.uniform_(tensor, 0.5, 2)

    def forward(self, x: Tensor) -> list[Tensor]:
        y, one = self.conv(x), x[:1, :1]
        pooled, places = fn.max_pool2d_with_indices(x, [3, 3], [2, 2])
        return [
            self.slopes(self.norm(y)) + self.group(y) + self.instance(y),
            self.up(y)[0],
            self.same(x)[0, 0] + self.line(x.flatten(2))[0, 0, 0],
            fn.max_pool2d(one, 2, 2, 1, ceil_mode=True).view(-1, 1)[-5:] + pooled.sum(),
            places,
            fn.avg_pool2d(one, 3, 2, 1, True, False) + fn.adaptive_avg_pool2d(one, 1),
            fn.adaptive_avg_pool2d(x, [4, 3]) + fn.adaptive_max_pool2d(x, [4, 3]),
            fn.interpolate(one[:, :, :2], scale_factor=2.0),
            fn.interpolate(one, size=[4, 11]) + fn.interpolate(one, [4, 11], mode="nearest-exact"),
            fn.interpolate(one, scale_factor=0.7, mode="bilinear"),
            fn.interpolate(one, size=[3, 8], mode="bicubic", align_corners=True),
            fn.interpolate(one, size=[3, 3], mode="bilinear", antialias=True),
            fn.grid_sample(x, x[:, :, :3, :2], align_corners=False),
        ]


class Statistics(nn.Module):
    def forward(self, x: Tensor) -> list[Tensor]:
        values, places = x.max(3)
        best, order = x.flatten(1).topk(3)
        return [
            x.sum([0, -1]) + x.mean() + x.amin([0, 3]) + x.prod(3).sum(0) + x.logsumexp([0, 3]),
            values + places + x.argmin(3) + (x > 0).sum(3) + (x > 1).any(3) + (x > -1).all(3),
            x.var([2, 3]) + x.std([2, 3], False) + torch.linalg.vector_norm(x, 3.0, [2, 3]),
            fn.normalize(x, dim=1) + x.softmax(2) + x.log_softmax(-1) + x.cumsum(2),
            best + order + x.flatten(1).sort(1)[0][:, :3],
            x.gather(3, places.unsqueeze(3)),
            x.scatter(3, places.unsqueeze(3), 8.0).index_select(2, torch.tensor([2, 0])),
            x[torch.tensor([0, -1]), :, torch.tensor([[1], [2]])],
        ]


class Sequences(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table, self.layer = nn.Embedding(5, 4), nn.LayerNorm(4)
        self.lstm = nn.LSTM(4, 2, 2, batch_first=True, bidirectional=True)
        self.gru = nn.GRU(4, 3)
        self.heads = nn.MultiheadAttention(4, 2, batch_first=True)
        self.linear = nn.Linear(4, 4)

    def forward(self, tokens: Tensor) -> list[Tensor]:
        x = self.table(tokens)
        query = self.linear(x).view(x.shape[0], -1, 2, 2).transpose(1, 2)
        key = query[:, :1] * 2
        mask = (tokens[:, None, :, None] > 0) & (tokens[:, None, None] != 2)
        recurred, (_, cell) = self.lstm(x)
        return [
            self.layer(x) + torch.rms_norm(x, [4], self.linear.bias, 1e-3) + recurred,
            cell,
            self.gru(x)[0],
            fn.scaled_dot_product_attention(query, key, key, is_causal=True, enable_gqa=True),
            fn.scaled_dot_product_attention(query, query, query, mask, scale=0.3),
            self.heads(x, x, x, need_weights=False)[0],
            torch.einsum("b i d, ...jd -> bij", x, x[0]) + torch.baddbmm(x[:, :, :1], x, x.mT),
        ]


class Composites(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.late = nn.TransformerEncoderLayer(4, 2, 3, batch_first=True)
        self.early = nn.TransformerEncoderLayer(
            4, 2, 3, 0.0, "gelu", batch_first=True, norm_first=True
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        rows = x[:, 0, :, :4]
        corners = x[:, 0, :, :2].reshape(-1, 2)
        boxes = torch.cat([corners, corners + 3], 1)
        return [
            self.early(self.late(rows)),
            torch._weight_norm(rows, rows[:, :1, :1], 0),
            fn.cosine_similarity(rows, rows[:1], 2),
            torch.nan_to_num((rows.relu() / (rows > 1)).log(), 2.0, 3.0).clamp(min=-9.0),
            fn.one_hot(rows.argmax(2), 4),
            torch.log1p(rows.abs() * 1e-6) * 1e6 + torch.expm1(rows * 1e-6) * 1e6,
            torch.ops.torchvision.nms(boxes, x[:, 1, :, 0].flatten(), 0.3),
        ]


class Scripted(nn.Module):
    """Branches, loops, lists and dicts, and an unknown operator in a branch that is not taken."""

    def __init__(self) -> None:
        super().__init__()
        self.steps = [2, 3]
        self.spectral = False

    def forward(self, x: Tensor, gain: float = 1.5) -> dict[str, Tensor]:
        assert x.dim() == 4 and x.shape[1] == 2, "two channels are needed"
        assert x.shape[2] < 100, "the picture is too tall"
        parts: list[Tensor] = []
        for i, step in enumerate(self.steps):
            parts.append(x[:, i] * step)
        if self.spectral:
            parts[0] = torch.fft.fft(x).real
        if x.shape[2] > x.shape[3]:
            gain = -gain
        return {"joined": torch.cat(parts[::-1], -1) * gain, "bright": x[x > 0.5]}


class Layout(enum.Enum):
    ROWS = "rows"
    COLUMNS = "columns"


class Gain(enum.Enum):
    LOW = 2
    HIGH = 5


class Choices(nn.Module):
    """Members of an Enum, as attributes and as constants."""

    def __init__(self) -> None:
        super().__init__()
        self.layout, self.gain = Layout.COLUMNS, Gain.HIGH

    def forward(self, x: Tensor) -> list[Tensor]:
        y = x.transpose(2, 3) if self.layout == Layout.COLUMNS else x
        return [y * self.gain.value, x + 1 if self.gain != Gain.LOW else x]


class Small(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv, self.head = nn.Conv2d(2, 2, 2), nn.Linear(2, 3)

    def forward(self, x: Tensor) -> list[Tensor]:
        return [self.head(self.conv(x).relu_().view(x.shape[0], 2, -1).mean(2))]


class Missing(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.lgamma(x.relu()).digamma() + 1


class WritesInput(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        x[0].add_(1)
        return x * 2


class WritesBuffer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("total", torch.zeros(1))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.total.add_(1)


class WritesPerhaps(nn.Module):
    """Whether reshape copies depends on strides."""

    def forward(self, x: Tensor) -> Tensor:
        y = x * 2
        y[:1].reshape(-1).zero_()
        return y
