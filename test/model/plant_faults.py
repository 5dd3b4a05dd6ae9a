#!/usr/bin/env python3
# SPDX-License-Identifier: BSL-1.0
"""Plant faults, one at a time, in a copy of the sources, and confirm that the quick checks catch each."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]


class Fault(NamedTuple):
    """`right` must occur once in `file`. The CTest test `test` must fail with `wrong` in its place."""

    name: str
    file: str
    right: str
    wrong: str
    test: str = "model"


FAULTS = [
    Fault(
        "no second look before a worker sleeps",
        "src/reconcile.cpp",
        "if (!sleepers_.empty()) return wake_sleeper();",
        "if (!sleepers_.empty() && worker_in(*this) == nullptr) return wake_sleeper();",
    ),
    Fault(
        "the last searcher does not wake a successor",
        "src/idling.cpp",
        "if (!bell_.remove_searcher()) return;",
        "return void(bell_.remove_searcher());",
    ),
    Fault(
        "a task is left to a worker that turns to a completion",
        "src/running.cpp",
        "task.publish(continues);",
        "task.publish(between_jobs);",
    ),
    Fault(
        "the queues are counted before the doorbell is published",
        "src/reconcile.cpp",
        "  publish();\n  if (state() < run_state::stop) {",
        "  if (state() < run_state::stop) {",
    ),
    Fault(
        "a result does not wake its reader",
        "src/operation.cpp",
        "if ((before & parked) != 0) unpark(&status);",
        "",
    ),
    Fault(
        "the watcher of the reactor is not interrupted",
        "src/idling.cpp",
        "if (at_reactor) return reactor_.interrupt();",
        "if (at_reactor) return;",
    ),
    Fault(
        "a busy worker leaves the reactor unwatched",
        "src/idling.cpp",
        "if ((alerts_.load() & alert_unwatched) == 0) return pass_on_work();",
        "if (self.enlisted) return pass_on_work();",
    ),
    Fault(
        "the queue takes one task too many",
        "src/work_queue.hpp",
        "(takers_count ? takers : 0) < room",
        "(takers_count ? takers : 0) <= room",
    ),
    Fault(
        "a result is visible before its place is free",
        "src/running.cpp",
        "    become_taker(*self);\n    if (!continues)",
        "    if (!continues)",
    ),
    Fault(
        "an abandoned task completes twice",
        "src/running.cpp",
        "  if (abandoned) return;\n",
        "",
    ),
    Fault(
        "start and cancellation both win a task",
        "src/running.cpp",
        "starts = task.advance(op_phase::waiting, op_phase::running);",
        "starts = task.phase.load() == op_phase::waiting && (task.phase.store(op_phase::running), true);",
    ),
    Fault(
        "termination without a look behind the shut gates",
        "src/lifecycle.cpp",
        "if (at_rest() && work_.none()) halt(nullptr);",
        "halt(nullptr);",
    ),
    Fault(
        "the lock-free queue does not look at its gate again",
        "src/lockfree_lane.cpp",
        "if (published().room == gate::closed) {",
        "if (false) {",
    ),
    Fault(
        "a thief does not look again under the lock",
        "src/seat.hpp",
        "    if (looks_empty()) return nullptr;\n    size_.subtract();",
        "    size_.subtract();",
    ),
    Fault(
        "the ringer has no hold on the engine",
        "src/doorbell.hpp",
        "ring = pool_.shared_from_this();",
        "ring = {std::shared_ptr<int>(), pool_.shared_from_this().get()};",
    ),
    Fault(
        "a helping waiter does not answer the doorbell",
        "src/reconcile.cpp",
        " || idle_helper() != nullptr",
        "",
    ),
    Fault(
        "the monitor is not told of an earlier deadline",
        "src/deadlines.cpp",
        "if (monitor_is_late) const section",
        "if (false) const section",
    ),
    Fault(
        "a stopped pool goes on noting deadlines",
        "src/lifecycle.cpp",
        "recent_deadlines_.take_all(true);",
        "recent_deadlines_.take_all(false);",
    ),
    Fault(
        "Spin: no second look before a worker sleeps",
        "test/model/spin/wake_up.pml",
        "reconcile_and_unlock() /* the second look */",
        "publish(); mutex = false",
        "spin_wake_up",
    ),
    Fault(
        "Spin: the last searcher does not wake a successor",
        "test/model/spin/wake_up.pml",
        ":: queued > 0 -> ring()",
        ":: queued > 0",
        "spin_wake_up",
    ),
    Fault(
        "Spin: no look behind the shut gate",
        "test/model/spin/termination.pml",
        ":: queued == 0 -> /* the look behind the shut gate */",
        ":: true ->",
        "spin_termination",
    ),
    Fault(
        "Spin: the last work guard goes without the mutex",
        "test/model/spin/termination.pml",
        "!(awaited && outstanding == 1) ->",
        "true ->",
        "spin_termination",
    ),
]


def run(*command: object) -> subprocess.CompletedProcess[str]:
    """Run a command and collect all that it prints."""
    words = [str(word) for word in command]
    return subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)


def must(*command: object) -> None:
    """Run a command whose failure ends the script."""
    result = run(*command)
    if result.returncode != 0:
        sys.exit(f"{' '.join(result.args)} failed:\n{result.stdout[-4000:]}")


def ctest(build: Path, test: str) -> list[object]:
    """Build what a test needs, and return the command that runs it."""
    if test == "model":
        must("cmake", "--build", build, "--target", "tidepool_model")
    return ["ctest", "--test-dir", build, "--output-on-failure", "--no-tests=error", "-R", f"^{test}$"]


def is_caught(fault: Fault, tree: Path, build: Path) -> bool:
    """Plant a fault, say what its test makes of it, and take it out again."""
    path = tree / fault.file
    original = path.read_text(encoding="utf-8")
    path.write_text(original.replace(fault.right, fault.wrong), encoding="utf-8")
    output = run(*ctest(build, fault.test)).stdout
    path.write_text(original, encoding="utf-8")
    verdict = re.search(r"^FAILED (.*\n.*)|^pan:1: (.*)", output, re.MULTILINE)
    print(f"{'caught' if verdict else 'MISSED'}: {fault.name}", flush=True)
    if verdict:
        print("   ", " ".join((verdict[1] or verdict[2]).replace(f"{tree}/", "").split())[:200], flush=True)
    return verdict is not None


def main() -> int:
    """Return 0 if every fault is caught."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="plant only the faults whose names have one of these")
    words = parser.parse_args().words
    faults = [fault for fault in FAULTS if not words or any(word in fault.name for word in words)]
    if not faults:
        parser.error("no fault has such a name")

    with tempfile.TemporaryDirectory() as scratch:
        tree, build = Path(scratch, "tree"), Path(scratch, "build")
        for folder in "cmake", "include", "src", "test":
            shutil.copytree(ROOT / folder, tree / folder)
        shutil.copy(ROOT / "CMakeLists.txt", tree)
        for fault in faults:
            if (tree / fault.file).read_text(encoding="utf-8").count(fault.right) != 1:
                sys.exit(f"'{fault.name}' is out of date: {fault.file} must have this once:\n{fault.right}")

        settings = "BUILD_EXAMPLES=OFF", "INSTALL=OFF", "TEST_FILES=model", "MODEL_OPTIMISATION=-O0"
        options = [f"-DTIDEPOOL_{setting}" for setting in settings]
        must("cmake", "-S", tree, "-B", build, "-DCMAKE_BUILD_TYPE=None", *options)
        for test in sorted({fault.test for fault in faults}):
            must(*ctest(build, test))  # A test that fails already would seem to catch everything.
        caught = sum(is_caught(fault, tree, build) for fault in faults)
    print(f"{caught} of {len(faults)} faults were caught")
    return 0 if caught == len(faults) else 1


if __name__ == "__main__":
    sys.exit(main())
