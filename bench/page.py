# SPDX-License-Identifier: BSL-1.0
"""Writes the measured parts of doc/performance.md, and its chart."""

import math
import platform
import re
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from compare import HEADINGS, REFERENCE_HEADINGS, Line, references, summary
from goals import is_peer
from measure import Results

DOC = Path(__file__).resolve().parent.parent / "doc"

WIDTH, ROW_HEIGHT, TOP = 900, 16, 56
EVEN_X, DOUBLING_WIDTH = 560, 48  # where a ratio of 1 is, and the length of a factor of 2
LEAST_POWER, GREATEST_POWER = -3, 5
MET_COLOUR, MISSED_COLOUR = "#2b7bba", "#d9730d"


def hardware(context: dict[str, str]) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    software = [context["compiler"], "Boost " + context["boost"].replace("_", "."), context["peers"]]
    missing = f" Not measured: {context['missing_peers']}." if context["missing_peers"] else ""
    return (
        f"Measured on {context['workers']} CPUs ({model[1] if model else platform.machine()}, {platform.system()}) "
        f"with {', '.join(filter(None, [*software, context.get('jdk')]))}. Passes: {context['passes']}.{missing}"
    )


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headings, ["---"] * len(headings), *rows))


def position(ratio: float) -> float:
    return EVEN_X + DOUBLING_WIDTH * math.log2(min(max(ratio, 2**LEAST_POWER), 2**GREATEST_POWER))


def text(x: float, y: float, anchor: str, content: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(content)}</text>'


def bar(line: Line, y: int) -> list[str]:
    left, right = sorted((EVEN_X, position(line.ratio)))
    goal = position(line.goal or 1)
    colour = MET_COLOUR if line.met else MISSED_COLOUR
    return [
        text(position(0) - 8, y + 10, "end", f"{line.row} {line.through} ({line.unit})"),
        f'<rect x="{left:.0f}" y="{y}" width="{max(right - left, 1):.0f}" height="12" fill="{colour}"/>',
        f'<path d="M{goal:.0f} {y - 1}v14" stroke="black"/>',
        text(WIDTH - 8, y + 10, "end", f"{line.ratio:.2f}x"),
    ]


def chart(lines: list[Line]) -> str:
    """One bar a row: the lowest ratio to a peer among the main interfaces, whatever its unit."""
    main = [line for line in lines if line.through in ("", "execute", "post", "stealing")]
    ranked = sorted((line for line in main if is_peer(line.rival, line.row, line.contender)), key=lambda x: -x.ratio)
    bars = sorted({line.row: line for line in ranked}.values(), key=lambda line: -line.ratio)
    height = TOP + ROW_HEIGHT * len(bars) + 8
    title = "Each row's lowest ratio to a peer. The black mark is the goal: blue meets it, orange does not."
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        text(WIDTH / 2, 20, "middle", title),
    ]
    for ratio in (2.0**power for power in range(LEAST_POWER, GREATEST_POWER + 1)):
        parts.append(f'<path d="M{position(ratio):.0f} {TOP - 6}V{height - 8}" stroke="#ddd"/>')
        parts.append(text(position(ratio), TOP - 12, "middle", f"{ratio:g}x"))
    for index, line in enumerate(bars):
        parts += bar(line, TOP + ROW_HEIGHT * index)
    return "\n".join([*parts, "</svg>\n"])


def replace_region(page: str, name: str, content: str) -> str:
    start, end = f"<!-- bench: {name} -->", f"<!-- /bench: {name} -->"
    before, _, rest = page.partition(start)
    _, found, after = rest.partition(end)
    if not found:
        raise ValueError(f"doc/performance.md needs the markers {start} and {end}")
    return f"{before}{start}\n{content}\n{end}{after}"


def write_docs(results: Results, lines: list[Line]) -> None:
    regions = {
        "hardware": hardware(results.context),
        "chart": "![Each row's lowest ratio to a peer](performance.svg)",
        "table": f"{summary(lines)}\n\n{markdown_table(HEADINGS, (line.cells() for line in lines))}",
        "references": markdown_table(REFERENCE_HEADINGS, references(results)),
    }
    path = DOC / "performance.md"
    page = path.read_text(encoding="utf-8")
    for name, content in regions.items():
        page = replace_region(page, name, content)
    path.write_text(page, encoding="utf-8")
    (DOC / "performance.svg").write_text(chart(lines), encoding="utf-8")
