"""The ``survquery`` command: parse, call the library, print."""

import io
import logging
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from survquery import __version__
from survquery.cli import commands
from survquery.cli.progress import stopping_with
from survquery.errors import SurvqueryError


class _Commands(click.Group):
    """Loads only the command that is asked for, and prints users' errors without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return import_module(f"{commands.__name__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with stopping_with(
                "Stopped. A change to a study is saved whole or not at all; `history` shows it."
            ):
                return super().invoke(ctx)
        except SurvqueryError as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException(
                "There is not enough memory. Close other programs, use fewer rows or columns, "
                "or lower --jobs where the command has it."
            ) from error
        except BrokenPipeError:
            raise  # Click ends quietly when a reader such as `head` has had enough.
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}.") from error


class _Messages(logging.Handler):
    """Shows the library's notices on stderr."""

    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


_MESSAGES = _Messages()


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="survquery")
def main() -> None:
    """Tell a time-to-event study whom to follow up next.

    \b
    Try it:        survquery demo
    Plan a study:  survquery simulate cohort.csv --out results
    """
    # On Windows, redirected output has a code page that lacks most of the letters in people's names.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("survquery")
    logger.setLevel(logging.INFO)
    logger.addHandler(_MESSAGES)
