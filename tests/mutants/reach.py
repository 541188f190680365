"""Which families of the quick tier run each line of optimized/, as gcov finds them."""

import hashlib
import json
import os
import re
import sys
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

from edits import digest
from tree import LOCKSTEP, Tree

TRACED = "build/traced/lockstep"
# A file's name, or a line that has code: its count, which is ##### for none, and its number.
GCOV_ROW = re.compile(r"(?m)^ *(?:-: +0:Source:(.*)|(#####|-?\d+)\*?: *(\d+):)")


@dataclass(frozen=True)
class Family:
    name: str
    cases: int
    made_from: str
    run: dict[str, list[int]]  # line numbers, by file
    missed: dict[str, list[int]]


def scripts_by_family(tree: Tree) -> dict[str, list[str]]:
    scripts = defaultdict(list)
    for case in re.split(r"\n(?=\S)", tree.read(LOCKSTEP, "conform", "--show")):
        scripts[re.split("[/\n]", case)[0]].append(case)
    return scripts


def code_digest(tree: Tree) -> str:
    """Of all but the cases that can change what a case does."""
    others = ("conformance/cases/", "docs/", "tests/")
    names = sorted(name for name in tree.files if not str(name).startswith(others))
    return hashlib.sha256(b"".join((tree.folder / name).read_bytes() for name in names)).hexdigest()


def trace(tree: Tree, name: str, cases: int, made_from: str) -> Family:
    objects = tree.folder / "build/traced/obj"
    for counts in objects.rglob("*.gcda"):
        counts.unlink()
    if not tree.conforms(TRACED, "--filter", name):
        sys.exit(f"The unedited copy fails, so no catch would mean anything; see {tree.log}")
    listing = tree.read(os.environ.get("GCOV", "gcov"), "--stdout", *objects.rglob("*.gcda"))
    family, file = Family(name, cases, made_from, {}, {}), ""
    for source, count, line in GCOV_ROW.findall(listing):
        file = os.path.normpath(source) if source else file
        if count and file.startswith("optimized/"):
            (family.missed if count == "#####" else family.run).setdefault(file, []).append(
                int(line)
            )
    return family


def survey(tree: Tree, folder: Path) -> list[Family]:
    """Runs each family on the unedited copy, unless `folder` has its trace from the same code."""
    if not tree.makes(TRACED):
        sys.exit(f"The engine does not build for gcov, which needs GCC; see {tree.log}")
    folder.mkdir(exist_ok=True)
    code, families = code_digest(tree), []
    for name, scripts in scripts_by_family(tree).items():
        file, made_from = folder / f"{name}.json", digest(code, scripts)
        family = Family(**json.loads(file.read_text())) if file.exists() else None
        if not family or family.made_from != made_from:
            family = trace(tree, name, len(scripts), made_from)
            file.write_text(json.dumps(asdict(family)))
        families.append(family)
    return families


def reaching(families: list[Family], path: str, line: int) -> list[Family]:
    """A line that gcov knows nothing of, as in a macro or a table, is laid to every family."""
    runners = [family for family in families if line in family.run.get(path, [])]
    return runners if runners or line in families[0].missed.get(path, []) else families
