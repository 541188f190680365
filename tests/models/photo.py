"""A real photograph, as files and as a network's input.

It is Stefan van der Walt's picture of the cat Chelsea (CC0), from scikit-image's sample data.
"""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32).reshape(3, 1, 1)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32).reshape(3, 1, 1)


class Photo:
    """Fetches photo.png and photo.jpg into `folder`, unless they are there."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "photo.png"
        if self.path.exists():
            return
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "-d", scratch]
            subprocess.run([*pip, "--only-binary", ":all:", "scikit-image==0.25.2"], check=True)
            with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
                picture = Path(wheel.extract("skimage/data/chelsea.png", scratch))
            Image.open(picture).save(folder / "photo.jpg", quality=92)
            picture.replace(self.path)

    def pixels(self, width: int, height: int, mode: str = "RGB") -> np.ndarray:
        """[1, channels, height, width], from 0 to 1."""
        picture = Image.open(self.path).convert(mode).resize((width, height))
        planes = np.atleast_3d(np.asarray(picture, np.float32) / 255).transpose(2, 0, 1)
        return np.ascontiguousarray(planes[np.newaxis])

    def normalized(self, width: int, height: int) -> np.ndarray:
        """As networks trained on ImageNet expect."""
        return (self.pixels(width, height) - IMAGENET_MEAN) / IMAGENET_DEVIATION
