"""Whole commands on a file of ten million rows of alarm, 2 GB as CSV: time and peak memory."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import harness

ROWS = 10_000_000


# A child's peak starts at the size of its parent, so a small process comes in between.
LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss * 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def measured(*arguments):
    """The seconds and the peak bytes of a command."""
    command = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "priorly", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return tuple(map(float, done.stdout.split()))


def run(options):
    alarm = harness.data("networks", "alarm.bif.gz")
    harness.heading(f"Commands on {ROWS:,} rows", "command", "time", "peak memory")
    with tempfile.TemporaryDirectory() as folder:
        rows, out = Path(folder, "rows.csv"), Path(folder, "out")
        commands = {
            "sample": lambda count: ["sample", alarm, str(count), "-o", rows],
            "predict": lambda _: ["predict", alarm, rows, "LVFAILURE", "-o", f"{out}.csv"],
            "predict --score": lambda _: ["predict", alarm, rows, "LVFAILURE", "--score"],
            "fit": lambda _: ["fit", alarm, rows, "-o", f"{out}.yaml"],
        }
        for command in commands.values():
            measured(*command(20_000))  # compiles
        for name, command in commands.items():
            seconds, peak = measured(*command(ROWS))
            harness.row(f"`priorly {name}`", harness.duration(seconds), f"{peak / 1e6:,.0f} MB")
