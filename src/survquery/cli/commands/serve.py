"""``survquery serve``: the local page for the people who make the calls."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from survquery.cli import studies

if TYPE_CHECKING:
    from survquery.study import Study

port_option = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The page's port; 0 is any free one (default: 8750, or any free one if that is taken).",
)


@click.command()
@studies.study_argument
@port_option
def command(path: Path, port: int | None) -> None:
    """Start a page on this machine for callers to work from, and print its address.

    The address holds a secret, so give it only to people who may see the subjects' details.

    \b
    Example:
      survquery serve study.db --port 8750
    """
    serve(studies.open_study(path), port)


def serve(study: "Study", port: int | None) -> None:
    """Print the page's address, and answer requests until the process is told to stop."""
    from survquery.web import Server

    server = Server(study, port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    studies.say(
        "Open this address in a browser. It holds a secret, so keep it private. Ctrl-C stops the page."
    )
    with suppress(KeyboardInterrupt):
        click.echo(server.address)
        server.run()
