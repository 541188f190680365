"""For each network that is exported from PyTorch: its weights, a sample input, and its axes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import timm
import torch
from huggingface_hub import hf_hub_download
from networks import Espcn, LlamaBlock, LstmTagger, SuperPoint, UNet
from photo import Photo
from safetensors.torch import load_file
from torch import Tensor, nn
from weights import calibrated
from yolo import YoloV5n

PICTURE_AXES = {0: "batch", 2: "height", 3: "width"}
TOKEN_AXES = {0: "batch", 1: "length"}
TEXT = (
    "A plain interpreter and a fast engine run the same network side by side. If one bit of "
    "their outputs differs, the report names the first node that went wrong, and how to replay it."
)


@dataclass
class Recipe:
    network: nn.Module
    inputs: dict[str, np.ndarray]
    outputs: list[str]
    axes: dict[int, str] = field(default_factory=dict)  # the dynamic ones, of every input
    trained: bool = True
    # For the lite interpreter: the modules that fuse_modules joins, and whether to script or trace.
    fused: list[list[str]] = field(default_factory=list)
    scriptable: bool = True


def seeded(
    network: nn.Module, name: str, sample: np.ndarray, outputs: list[str], axes: dict[int, str]
) -> Recipe:
    network = calibrated(network, torch.from_numpy(sample))
    return Recipe(network, {name: sample}, outputs, axes, trained=False)


def superpoint_weights(path: str) -> dict[str, Tensor]:
    """The published checkpoint, under the names that SuperPoint gives its layers."""
    layers = {
        f"conv{block + 1}{half}.0": f"encoder.conv_blocks.{block}.conv_{half}"
        for block in range(4)
        for half in "ab"
    }
    for half, layer in (("a", "a.0"), ("b", "b")):
        layers[f"score_{layer}"] = f"keypoint_decoder.conv_score_{half}"
        layers[f"descriptor_{layer}"] = f"descriptor_decoder.conv_descriptor_{half}"
    stored = load_file(path)
    return {
        f"{ours}.{part}": stored[f"{theirs}.{part}"]
        for ours, theirs in layers.items()
        for part in ("weight", "bias")
    }


def superpoint(photo: Photo) -> Recipe:
    sample = photo.pixels(640, 480, "L")
    outputs = ["scores", "descriptors"]
    network = SuperPoint()
    pairs = [name for name, layer in network.named_children() if isinstance(layer, nn.Sequential)]
    fused = [[f"{name}.0", f"{name}.1"] for name in pairs]
    try:
        path = hf_hub_download("magic-leap-community/superpoint", "model.safetensors")
    except OSError as error:
        print(f"superpoint: cannot download the trained weights: {error.__cause__ or error}")
        return replace(seeded(network, "image", sample, outputs, PICTURE_AXES), fused=fused)
    network.load_state_dict(superpoint_weights(path))
    return Recipe(network, {"image": sample}, outputs, PICTURE_AXES, fused=fused)


def espcn(photo: Photo) -> Recipe:
    return seeded(Espcn(), "image", photo.pixels(640, 480), ["enlarged"], PICTURE_AXES)


def yolov5n(photo: Photo) -> Recipe:
    recipe = seeded(YoloV5n(), "images", photo.pixels(640, 640), ["boxes"], PICTURE_AXES)
    return replace(recipe, scriptable=False)


def unet(photo: Photo) -> Recipe:
    return seeded(UNet(), "image", photo.pixels(256, 256), ["mask"], PICTURE_AXES)


def lstm(_: Photo) -> Recipe:
    letters = np.array([list(TEXT[:64].encode()), list(TEXT[64:128].encode())], np.int64)
    return seeded(LstmTagger(), "input_ids", letters, ["labels"], TOKEN_AXES)


def llama(_: Photo) -> Recipe:
    return seeded(LlamaBlock(), "hidden", torch.randn(1, 128, 512).numpy(), ["next"], TOKEN_AXES)


def classifier(checkpoint: str) -> Callable[[Photo], Recipe]:
    def recipe(photo: Photo) -> Recipe:
        network = timm.create_model(checkpoint, pretrained=True)
        return Recipe(network, {"image": photo.normalized(224, 224)}, ["logits"], PICTURE_AXES)

    return recipe


class Positional(nn.Module):
    """A Transformers model that takes and gives plain tuples."""

    def __init__(self, model: nn.Module, inputs: list[str], outputs: list[str]) -> None:
        super().__init__()
        self.model, self.inputs, self.outputs = model, inputs, outputs

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        results = self.model(**dict(zip(self.inputs, tensors, strict=True)))
        return tuple(results[name] for name in self.outputs)


def pretrained(kind: str, checkpoint: str, **options: Any) -> Any:
    import transformers  # Slow to import, and most networks do without it.

    return getattr(transformers, kind).from_pretrained(checkpoint, **options)


def wrapped(
    model: nn.Module, inputs: dict[str, np.ndarray], outputs: list[str], axes: dict[int, str]
) -> Recipe:
    return Recipe(Positional(model, list(inputs), outputs), inputs, outputs, axes)


def tokenized(checkpoint: str) -> dict[str, np.ndarray]:
    return dict(pretrained("AutoTokenizer", checkpoint)([TEXT], return_tensors="np"))


def vit(photo: Photo) -> Recipe:
    model = pretrained("ViTForImageClassification", "google/vit-base-patch16-224")
    return wrapped(
        model, {"pixel_values": photo.pixels(224, 224) * 2 - 1}, ["logits"], {0: "batch"}
    )


def detr(photo: Photo) -> Recipe:
    model = pretrained("DetrForObjectDetection", "facebook/detr-resnet-50")
    inputs = {"pixel_values": photo.normalized(480, 320)}
    return wrapped(model, inputs, ["logits", "pred_boxes"], PICTURE_AXES)


def distilgpt2(_: Photo) -> Recipe:
    model = pretrained("GPT2LMHeadModel", "distilbert/distilgpt2", use_cache=False)
    return wrapped(model, tokenized("distilbert/distilgpt2"), ["logits"], TOKEN_AXES)


def whisper_encoder(_: Photo) -> Recipe:
    rate = 16000
    seconds = np.arange(30 * rate) / rate
    sweep = np.sin(2 * np.pi * 100 * seconds * (1 + seconds)) * np.sin(7 * seconds)
    extractor = pretrained("WhisperFeatureExtractor", "openai/whisper-tiny")
    inputs = dict(extractor(sweep, sampling_rate=rate, return_tensors="np"))
    model = pretrained("WhisperModel", "openai/whisper-tiny").encoder
    return wrapped(model, inputs, ["last_hidden_state"], {0: "batch"})


RECIPES: dict[str, Callable[[Photo], Recipe]] = {
    "superpoint": superpoint,
    "espcn": espcn,
    "resnet18": classifier("resnet18.a1_in1k"),
    "yolov5n": yolov5n,
    "mobilenetv2": classifier("mobilenetv2_100.ra_in1k"),
    "resnet50": classifier("resnet50.a1_in1k"),
    "unet": unet,
    "lstm": lstm,
    "llama": llama,
    "vit": vit,
    "detr": detr,
    "distilgpt2": distilgpt2,
    "whisper_encoder": whisper_encoder,
}
