"""Holds the engine to the reference, and the reference to a peer, on each real model."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import catalog
import numpy as np
import pytorch_agreement
from agreement import MAX_RATIO, Tensors, compare
from command import LockstepError, lockstep

THREADS = "1,2,3,8"
CLASSIFIERS = ("resnet18", "resnet50", "mobilenetv2", "vit")
IMAGENET_CATS = range(281, 286)


class DisagreementError(Exception):
    """The reference and its peer differ."""


def run_reference(model: Path, inputs: dict[str, Path]) -> Tensors:
    with tempfile.TemporaryDirectory() as scratch:
        report = lockstep("run", model, inputs, "--engine", "ref", "--output", scratch)
        return {output["name"]: np.load(output["file"]) for output in report["outputs"]}


def top_five(outputs: Tensors) -> list[int]:
    return np.argsort(-next(iter(outputs.values()))[0], kind="stable")[:5].tolist()


def against_peer(name: str, model: Path, inputs: dict[str, Path]) -> Iterator[str]:
    ours = run_reference(model, inputs)
    native = name in catalog.PYTORCH
    peer, judge = ("PyTorch", pytorch_agreement.compare) if native else ("ONNX Runtime", compare)
    worst, theirs = judge(model, {key: np.load(path) for key, path in inputs.items()}, ours)
    yield f"{peer} within {worst.difference:.1e}, {worst.ratio:.1f}x the yardstick"
    if not worst.holds():
        raise DisagreementError(f"the difference is over {MAX_RATIO} times the yardstick")
    if catalog.network_of(name) not in CLASSIFIERS:
        return
    classes = top_five(ours)
    yield f"top five {classes}"
    if classes[0] not in IMAGENET_CATS:
        raise DisagreementError("the photograph is of a cat, classes 281 to 285")
    # Quantized scores tie, and one rounding reorders them.
    if name not in catalog.QUANTIZED and classes != top_five(theirs):
        raise DisagreementError(f"{peer}'s top five are {top_five(theirs)}")


def against_engine(model: Path, inputs: dict[str, Path]) -> Iterator[str]:
    lockstep("check", model, inputs, "--threads", THREADS)
    yield f"equal at {THREADS} threads"
    report = lockstep("bench", model, inputs, "--threads", 1, "--runs", 1)
    yield f"fallbacks {report['fallback_share']:.2%} of the time"


def verify(folder: Path, name: str, reference_only: bool) -> bool:
    model, inputs = catalog.model_path(folder, name), catalog.input_paths(folder, name)
    stages = [against_peer(name, model, inputs)]
    if not reference_only:
        stages.append(against_engine(model, inputs))
    findings: list[str] = []
    faults = []
    for stage in stages:
        try:
            findings.extend(stage)
        except (LockstepError, DisagreementError) as fault:
            faults.append(str(fault).rstrip())
    print(f"{'FAIL' if faults else 'ok':5}{name:23}{'; '.join(findings)}", flush=True)
    for line in "\n".join(faults).splitlines():
        print(f"       {line}")
    return not faults


def main() -> int:
    parser = catalog.parser(__doc__)
    parser.add_argument("--reference-only", action="store_true", help="leave the engine out")
    arguments = parser.parse_args()
    names = catalog.chosen(arguments)
    passed = sum(verify(arguments.folder, name, arguments.reference_only) for name in names)
    print(f"{passed} passed, {len(names) - passed} failed")
    return 0 if passed == len(names) else 1


if __name__ == "__main__":
    sys.exit(main())
