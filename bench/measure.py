# SPDX-License-Identifier: BSL-1.0
"""Runs the benchmark, the JDK's reference and the compiler, and gathers their figures."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
JDK_ROWS = ("flood:producers=1", "flood:producers=4", "chains", "tree", "submit_get")
COMPILED_PROGRAMS = {
    "tidepool": ("tidepool.hpp", "tidepool::thread_pool"),
    "asio": ("boost/asio.hpp", "boost::asio::thread_pool"),
}


@dataclass
class Results:
    context: dict[str, str] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    samples: dict[tuple[str, str, str], list[float]] = field(default_factory=lambda: defaultdict(list))

    def by_row(self) -> dict[tuple[str, str], dict[str, list[float]]]:
        """Each contender's figure in each round, by row and unit, with numbers in row names in rising order."""
        table: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(dict)
        for key in sorted(self.samples, key=lambda key: [natural_order(part) for part in key]):
            row, unit, contender = key
            table[row, unit][contender] = self.samples[key]
        return table


def natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)


def run_benchmark(program: Path, pattern: str, quick: bool, results: Results) -> None:
    command = [str(program), f"--benchmark_filter={pattern}", "--benchmark_format=json"]
    command += ["--quick"] if quick else []
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    if not output.strip():
        raise ValueError(f"no case matches {pattern!r}")
    report = json.loads(output)
    results.context.update(report["context"])
    for run in report["benchmarks"]:
        row, contender = run["name"].split("/")[:2]
        if "label" in run:
            results.failures[f"{row}/{contender}"] = run["label"]
        for unit, value in run.items():
            if isinstance(value, float) and unit not in ("real_time", "cpu_time"):
                results.samples[row, unit, contender].append(value)


def run_jdk(pattern: str, results: Results) -> None:
    rows = [row for row in JDK_ROWS if re.search(pattern, f"{row}/jdk")]
    if not rows:
        return
    if not shutil.which("java"):
        print("Running without the JDK's pools: java was not found.", file=sys.stderr)
        return
    command = ["java", str(HERE / "peers" / "JdkPools.java"), results.context["workers"], *rows]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    results.context["jdk"], *lines = output.splitlines()
    for row, contender, value in map(str.split, lines):
        results.samples[row, "ns/task", contender].append(float(value))


def time_compiler(results: Results) -> None:
    """Compiles the same one-line use of each pool."""
    with tempfile.TemporaryDirectory() as folder:
        for contender, (header, pool) in COMPILED_PROGRAMS.items():
            source = Path(folder, "use.cpp")
            source.write_text(
                f"#include <{header}>\n#include <boost/asio.hpp>\n"
                f"int main() {{ {pool} pool(2); boost::asio::post(pool, [] {{}}); pool.join(); }}\n"
            )
            command = [results.context["compiler_path"], "@" + results.context["compiler_options"]]
            start = time.monotonic()
            subprocess.run([*command, "-c", source.name], check=True, cwd=folder)
            results.samples["compile", "s", contender].append(time.monotonic() - start)


def measure(program: Path, pattern: str, quick: bool, passes: int) -> Results:
    results = Results(context={"passes": str(passes)})
    for _ in range(passes):
        run_benchmark(program, pattern, quick, results)
    run_jdk(pattern, results)
    if not quick and re.search(pattern, "compile/"):
        time_compiler(results)
    return results
