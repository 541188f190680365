"""Checks that an exported decoder chooses the tokens that PyTorch does."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from command import lockstep
from transformers import AutoModelForCausalLM, AutoTokenizer

PROMPT = "The history of the printing press begins in"


def choose_tokens(source: str, prompt: list[int], steps: int) -> list[int]:
    model = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32).eval()
    model.generation_config.eos_token_id = None
    text = model.generate(torch.tensor([prompt]), do_sample=False, max_new_tokens=steps)
    return [int(token) for token in text[0, len(prompt) :]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="the model's name on the hub, or its folder")
    parser.add_argument("exports", type=Path, nargs="+", help="ONNX files, with their caches")
    parser.add_argument("--steps", type=int, default=64, help="default 64")
    arguments = parser.parse_args()
    prompt = AutoTokenizer.from_pretrained(arguments.source).encode(PROMPT)
    expected = choose_tokens(arguments.source, prompt, arguments.steps)
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        ids = Path(folder, "ids.npy")
        np.save(ids, np.array([prompt], np.int64))
        words = ("--input", f"input_ids={ids}", "--steps", arguments.steps)
        for export in arguments.exports:
            tokens = lockstep("bench", export, {}, *words)["tokens"]
            same = sum(ours == theirs for ours, theirs in zip(tokens, expected, strict=True))
            print(f"{export}: {same} of {arguments.steps} tokens are PyTorch's")
            failed |= tokens != expected
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
