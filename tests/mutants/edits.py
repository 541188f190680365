"""The small faults that can be written into C source, and a seeded choice among them."""

import hashlib
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

# What is between the parentheses of a call, to a depth of three.
ARGUMENTS = r"(?:[^()]|\((?:[^()]|\([^()]*\))*\))*"
STATEMENT = r"(?m)^ +\K"
STRIDE = r"[\w.>-]*(?:stride|step|pitch|dilation)\w*(?:\[\w+\])?"

# By kind: a pattern, of which the part after any \K is replaced, and its replacement.
RULES = {
    "bound": [
        (r" < ", " <= "),
        (r" <= ", " < "),
        (r" > ", " >= "),
        (r" >= ", " > "),
        (r"for \(\w+ \w+ = \K0\b", "1"),
        (r"\bmin64\(", "max64("),
        (r"\bmax64\(", "min64("),
    ],
    "tail": [
        (r" [-+] 1\b(?!\.)", ""),
        (r"\bceil_div\(", "-1 + ceil_div("),
        (r"\b(?:min64|round_up)\K\(", "(-1 + "),
        (rf"\bv_(?:load|store)_part\({ARGUMENTS}\K\)", " - 1)"),
        (r" % ", " / "),
    ],
    "stride": [
        (rf" \* {STRIDE}", ""),
        (rf"(?<![\w.>-]){STRIDE} \* ", ""),
        (r" \* LANES\b", " * (LANES - 1)"),
        (r" \+= ", " += 1 + "),
    ],
    "store": [
        (rf"{STATEMENT}(?:v_store\w*|memcpy|memmove|memset)\({ARGUMENTS}\);", "(void)0;"),
        (rf"{STATEMENT}[\w.>-]+\[[^;=\n]*\] = [^;{{}}]*;", "(void)0;"),
    ],
    "synchronization": [
        (
            r"(?s)\bpthread_mutex_lock(\([^;]*\));(.*?)pthread_mutex_unlock\1;",
            r"(void)0;\2(void)0;",
        ),
        (rf"\bpthread_(?:cond_(?:wait|signal|broadcast)|join)\({ARGUMENTS}\)", "(void)0"),
        (r"\bmemory_order_(?:acquire|release|acq_rel|seq_cst)\b", "memory_order_relaxed"),
        (
            rf"\b(atomic_(?:load|store|exchange|fetch_[a-z]+))\(({ARGUMENTS})\)",
            r"\1_explicit(\2, memory_order_relaxed)",
        ),
    ],
}

# Comments, strings, directives and assertions, where an edit could not change a result.
INERT = re.compile(
    r'/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|^#[^\n]*|\b(?:_Static_)?assert\([^;]*;',
    re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class Edit:
    name: str  # stays the same while other lines of the file change
    kind: str
    path: str
    line: int
    before: str
    after: str
    start: int
    end: int
    replacement: str

    def apply(self, source: str) -> str:
        return source[: self.start] + self.replacement + source[self.end :]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]


def line_at(source: str, offset: int) -> str:
    return source[source.rfind("\n", 0, offset) + 1 :].partition("\n")[0].strip()


def spans(source: str, pattern: str, template: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and replacement of each match in live code."""
    live = INERT.sub(lambda inert: re.sub(r"\S", "@", inert[0]), source)
    kept, marked, replaced = pattern.partition(r"\K")
    rule = re.compile(f"{kept}(?P<edit>{replaced})" if marked else pattern)
    for found in rule.finditer(live):
        if match := rule.match(source, found.start()):
            yield match.start("edit" if marked else 0), match.end(), match.expand(template)


def edits_of(path: str, source: str) -> Iterator[Edit]:
    seen: Counter[tuple[str, str]] = Counter()
    for kind, rules in RULES.items():
        for start, end, text in itertools.chain(*(spans(source, *rule) for rule in rules)):
            lines = line_at(source, start), line_at(source[:start] + text + source[end:], start)
            seen[lines] += 1
            line = source.count("\n", 0, start) + 1
            yield Edit(digest(path, lines, seen[lines]), kind, path, line, *lines, start, end, text)


def drawn(edits: list[Edit], seed: int) -> list[Edit]:
    """All of the edits in a seeded order, in which the kinds take turns."""
    shuffled = sorted(edits, key=lambda edit: digest(seed, edit.name))
    by_kind = [[edit for edit in shuffled if edit.kind == kind] for kind in RULES]
    return [edit for turn in itertools.zip_longest(*by_kind) for edit in turn if edit]
