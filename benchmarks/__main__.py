"""Time Priorly and its peers in turn, check that they agree, and print the ratios."""

import argparse
import compileall
import os
import pkgutil
import platform
import sys
from importlib import import_module
from importlib.metadata import version

import priorly
from benchmarks import harness, suites

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of: {', '.join(SUITES)}")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="only these networks or inputs")
    parser.add_argument("--seed", type=int, default=0, help="for the random inputs")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"unknown suite {unknown.pop()!r}")
    if "PRIORLY_DATA" not in os.environ:
        parser.error("set PRIORLY_DATA to the data folder; docs/development.md describes it")
    compileall.compile_dir(priorly.__path__[0], quiet=1)  # as pip does, but not for a checkout
    packages = ", ".join(f"{name} {version(name)}" for name in ("priorly", "numba", "numpy"))
    print(f"Python {platform.python_version()}, {packages}; {os.cpu_count()} cores")
    for suite in options.suites or SUITES:
        import_module(f"benchmarks.suites.{suite}").run(options)
    sys.exit("Some answers disagree." if harness.disagreements else 0)


if __name__ == "__main__":
    main()
