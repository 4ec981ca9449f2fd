"""Long work in a command: its workers, its progress, and stopping it."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from survquery.simulation import Progress

_INTERRUPTED = 130  # What shells report after Ctrl-C.

jobs_option = click.option(
    "--jobs", type=int, default=-1, metavar="N", help="Worker processes (default: one for each core)."
)


@contextmanager
def stopping_with(sentence: str) -> Iterator[None]:
    """On Ctrl-C, end the command with a sentence."""
    try:
        yield
    except KeyboardInterrupt:
        click.echo(f"\n{sentence}", err=True)
        raise click.exceptions.Exit(_INTERRUPTED) from None


@contextmanager
def showing_progress() -> Iterator[Callable[["Progress"], None]]:
    """A callback that draws a bar on a terminal, and elsewhere writes a line for each tenth of the work."""
    from rich import console, progress

    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}"),
        console=console.Console(stderr=True),
        refresh_per_second=4,
    )
    task, clock = bar.add_task("", total=1, start=False), _Clock()
    tenths: set[int] = set()

    def show(now: "Progress") -> None:
        words, tenth = clock.describe(now), int(10 * now.share) + (now.finished == now.runs)
        if sys.stderr.isatty():
            bar.update(task, completed=now.share, description=words)
            bar.start_task(task)
            bar.start()
        elif tenth not in tenths:
            tenths.add(tenth)
            click.echo(words, err=True)

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()


class _Clock:
    """Estimates the time left from the work of this sitting, so that resumed runs don't flatter it."""

    def __init__(self) -> None:
        self._marks: list[tuple[float, float]] = []

    def describe(self, now: "Progress") -> str:
        moment, words = time.monotonic(), f"{now.finished:,} of {now.runs:,} runs finished"
        if len(self._marks) < 2:
            self._marks.append((moment, now.share))
        if len(self._marks) < 2 or now.finished == now.runs:
            return words
        # The first run also pays for starting workers and compiling, so it is left out as soon as it can be.
        start, first = self._marks
        since, share = first if moment - first[0] > (first[0] - start[0]) / 2 else start
        left = (moment - since) * (1 - now.share) / (now.share - share)
        return f"{words}, about {timedelta(seconds=round(left))} left"
