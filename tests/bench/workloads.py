"""What is timed: a real model, and the shape of its inputs."""

from dataclasses import dataclass
from pathlib import Path

import catalog
import numpy as np


@dataclass(frozen=True)
class Workload:
    model: str
    size: str  # WIDTHxHEIGHT of a picture, or the length of a sequence

    def write_inputs(self, models: Path, folder: Path) -> dict[str, Path]:
        """The model's sample inputs, cut or repeated to this size."""
        extent = tuple(int(side) for side in reversed(self.size.split("x")))
        paths = {}
        for name, source in catalog.input_paths(models, self.model).items():
            sample = np.load(source)
            paths[name] = folder / source.name
            np.save(paths[name], np.resize(sample, (1, *sample.shape[1 : -len(extent)], *extent)))
        return paths


WORKLOADS = (
    Workload("superpoint", "640x480"),
    Workload("superpoint", "1280x720"),
    Workload("superpoint", "1920x1080"),
    Workload("espcn", "640x480"),
    Workload("yolov5n", "640x640"),
    Workload("resnet18", "224x224"),
    Workload("resnet50", "224x224"),
    Workload("mobilenetv2", "224x224"),
    Workload("unet", "256x256"),
    Workload("vit", "224x224"),
    Workload("detr", "480x320"),
    Workload("minilm", "16"),
    Workload("minilm", "256"),
    Workload("distilgpt2", "64"),
    Workload("whisper_encoder", "3000"),
    Workload("lstm", "64"),
    Workload("resnet18.qdq", "224x224"),
    Workload("resnet18.qoperator", "224x224"),
)
