"""The benchmark's figures as an SVG chart: a panel for each measure, a dot for each engine."""

import math
from collections.abc import Iterator
from html import escape

from contest import Outcome
from peers import MODES
from tables import MEASURES, figures

LABEL_WIDTH, PANEL_WIDTH, GAP, TOP, ROW = 190, 270, 30, 84, 24
OUR_COLOURS = {"precise": "#0072b2", "fast": "#d55e00", "ref": "#000000"}
PEER_COLOURS = ("#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777", "#882255")
FACTORS = (1, 2, 4, 8, 16)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def dot(x: float, y: float, engine: str, colour: str, title: str) -> str:
    """Ours are filled, and the peers' are rings."""
    fill = colour if engine in MODES else "none"
    return (
        f'<circle cx="{x:.1f}" cy="{y:.0f}" r="4.5" fill="{fill}" stroke="{colour}" '
        f'stroke-width="2"><title>{escape(title)}</title></circle>'
    )


def panel(rows: list[dict[str, float]], left: float, colours: dict[str, str]) -> Iterator[str]:
    def place(factor: float) -> float:
        return left + PANEL_WIDTH * min(1, math.log(factor, FACTORS[-1]))

    for factor in FACTORS:
        yield f'<path d="M{place(factor):.0f} {TOP - 12}v{ROW * len(rows)}" stroke="#ddd"/>'
        yield text(place(factor), TOP - 18, f"{factor}{'+' * (factor == FACTORS[-1])}", "middle")
    for i, row in enumerate(rows):
        for engine, value in row.items():
            x, title = place(value / min(row.values())), f"{engine}: {value:.1f}"
            yield dot(x, TOP + ROW * i, engine, colours[engine], title)


def elements(outcomes: list[Outcome], threads: int) -> Iterator[str]:
    engines = dict.fromkeys(name for outcome in outcomes for name in outcome.reports)
    others = (name for name in engines if name not in MODES)
    colours = OUR_COLOURS | dict(zip(others, PEER_COLOURS, strict=False))
    x = 16
    for engine in engines:
        label = f"Lockstep {engine}" if engine in MODES else engine
        yield dot(x, 16, engine, colours[engine], label) + text(x + 10, 20, label)
        x += 36 + 7 * len(label)
    for i, outcome in enumerate(outcomes):
        yield text(LABEL_WIDTH - 16, TOP + ROW * i + 4, outcome.workload, "end")
    for i, measure in enumerate(MEASURES):
        left = LABEL_WIDTH + i * (PANEL_WIDTH + GAP)
        yield text(left + PANEL_WIDTH / 2, TOP - 38, measure.rpartition(",")[0], "middle")
        yield from panel([figures(o, measure, threads) for o in outcomes], left, colours)
    caption = f"As a multiple of the best in each row, so left is better. Threads: {threads}."
    yield text(LABEL_WIDTH, TOP + ROW * len(outcomes) + 8, caption)


def svg(outcomes: list[Outcome], threads: int) -> str:
    width = LABEL_WIDTH + len(MEASURES) * (PANEL_WIDTH + GAP)
    height = TOP + ROW * (len(outcomes) + 1)
    return "\n".join(
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
            'font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>',
            *elements(outcomes, threads),
            "</svg>\n",
        )
    )
