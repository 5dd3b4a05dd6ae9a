#!/usr/bin/env python3
# SPDX-License-Identifier: BSL-1.0
"""Runs the benchmark and prints, for each row, our figure, the best peer's, the ratio and the goal.

A missed goal is a result. The exit status is 1 only if a case could not be measured.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from compare import HEADINGS, REFERENCE_HEADINGS, compare, references, summary
from measure import measure
from page import hardware, write_docs


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = [headings, *rows]
    if len(table) == 1:
        return
    widths = [max(map(len, column)) for column in zip(*table)]
    print()
    for cells in table:
        print("  ".join(map(str.ljust, cells, widths)).rstrip())


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, metavar="BENCH_EXE", help="the built `bench` program")
    parser.add_argument("--filter", metavar="REGEX", help="run only the cases whose row/contender matches")
    parser.add_argument("--quick", action="store_true", help="repeat less, and leave out the longest rows")
    parser.add_argument("--passes", type=int, default=1, metavar="N", help="measure N times as many rounds")
    parser.add_argument("--write-docs", action="store_true", help="put the figures in doc/performance.md")
    arguments = parser.parse_args()
    if arguments.passes < 1:
        parser.error(f"--passes must be at least 1, but is {arguments.passes}")
    if arguments.write_docs and (arguments.filter or arguments.quick):
        parser.error("--write-docs needs a full run, without --filter or --quick")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    print("Measuring. All rows take up to 5 minutes, or 90 seconds with --quick.", file=sys.stderr)
    results = measure(arguments.program.resolve(), arguments.filter or ".", arguments.quick, arguments.passes)
    lines = list(compare(results))
    print(hardware(results.context))
    print_table(HEADINGS, (line.cells() for line in lines))
    print_table(REFERENCE_HEADINGS, references(results))
    print(f"\n{summary(lines)}")
    for case, reason in results.failures.items():
        print(f"{case} {reason}", file=sys.stderr)
    if results.failures:
        return 1
    if arguments.write_docs:
        write_docs(results, lines)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError, re.error, subprocess.CalledProcessError) as error:
        sys.exit(f"report.py: {error}")
