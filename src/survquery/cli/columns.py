"""The options that say how a file is read, shared by every command that takes one."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import wraps
from typing import Any, TypeAlias

import click

from survquery.tables.columns import Columns

Command: TypeAlias = Callable[..., Any]

_MARKS = {"point": ".", ".": ".", "comma": ",", ",": ","}


def _decimal(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    if value is not None and value.lower() not in _MARKS:
        raise click.BadParameter(f"{value!r} is neither point nor comma.")
    return None if value is None else _MARKS[value.lower()]


def _conditions(ctx: click.Context, param: click.Parameter, values: Sequence[str]) -> list[tuple[str, str]]:
    parts = [value.partition("=") for value in values]
    for column, equals, _ in parts:
        if not (column and equals):
            raise click.BadParameter("write it as COLUMN=VALUE, such as --where visit=baseline.")
    return [(column, value) for column, _, value in parts]


def _repeatable(flag: str, name: str, metavar: str, text: str, **more: Any) -> Callable[[Command], Command]:
    return click.option(flag, name, metavar=metavar, multiple=True, help=f"{text} Repeatable.", **more)


_OUTCOME = (
    click.option("--time", metavar="COLUMN", help="Time to the event, or to the last contact."),
    click.option("--event", metavar="COLUMN", help="Whether the event happened."),
    _repeatable(
        "--event-value",
        "event_values",
        "VALUE",
        "The value that means the event. Needed unless the column is 'event' and holds 0/1 or true/false.",
    ),
    _repeatable(
        "--other-event-value", "other_event_values", "VALUE", "A value that means a competing event."
    ),
    _repeatable(
        "--censored-value", "censored_values", "VALUE", "A value that means no event (default: the rest)."
    ),
)
_PREDICTORS = (
    _repeatable(
        "--predictor", "predictors", "COLUMN", "Use only these predictors (default: all safe columns)."
    ),
    _repeatable("--exclude", "exclude", "COLUMN", "A column that is not a predictor."),
    _repeatable("--categorical", "categorical", "COLUMN", "A predictor whose numbers are codes."),
    _repeatable("--missing", "missing", "TEXT", "A marker of missing values, such as UNK or -999."),
    _repeatable(
        "--where", "where", "COLUMN=VALUE", "Read only the rows with this value.", callback=_conditions
    ),
)
_FILE = (
    click.option("--sheet", metavar="NAME", help="The sheet to read, if several have the columns."),
    click.option(
        "--decimal", metavar="point|comma", callback=_decimal, help="The decimal mark, if 1,234 is in doubt."
    ),
    click.option(
        "--date-order",
        type=click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False),
        help="The order of day, month and year, if 03/04/2024 is in doubt.",
    ),
)


def add_options(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    """Add options, so that ``--help`` shows them in this order."""
    for option in reversed(options):
        command = option(command)
    return command


def file_options(command: Command) -> Command:
    """Add the options that reach the command as ``sheet``, ``decimal`` and ``date_order``."""
    return add_options(command, _FILE)


def column_options(*, outcome: bool = True, require_id: bool = False) -> Callable[[Command], Command]:
    """Add the options that describe a cohort file. They reach the command as one argument, ``columns``."""
    subject = click.option("--id", metavar="COLUMN", required=require_id, help="Each subject's ID.")

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gather(*args: Any, **options: Any) -> Any:
            given = {
                field.name: options.pop(field.name) for field in fields(Columns) if field.name in options
            }
            return command(*args, columns=Columns(**given), **options)

        return add_options(gather, (subject, *(_OUTCOME if outcome else ()), *_PREDICTORS, *_FILE))

    return decorate
