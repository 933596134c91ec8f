"""The `priorly` command. Each subcommand is a module, imported only when it runs."""

import atexit
import gc
import io
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from priorly.errors import PriorlyError
from priorly.garbage import rarely_collected

COMMANDS = sorted(path.stem for path in Path(__file__).with_name("commands").glob("[a-z]*.py"))


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            from priorly import labels

            ctx.fail(f"unknown command {cmd_name!r}. {labels.advice(cmd_name, COMMANDS)}")
        module = import_module(f"{__name__}.commands.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except PriorlyError as error:
            from priorly.cli.display import printable

            raise _Refusal(printable(str(error))) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="priorly")
@click.pass_context
def main(context: click.Context) -> None:
    """Bayesian reasoning: what to believe, why, and what to ask next.

    \b
    Try:  priorly query asia lung --given xray=yes
    """
    atexit.register(gc.freeze)  # or Python would spend its last moments sweeping numba
    if context.invoked_subcommand != "serve":  # which runs too long to let garbage lie
        context.with_resource(rarely_collected())
