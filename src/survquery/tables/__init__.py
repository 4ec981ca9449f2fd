"""Users' files, in and out."""

from typing import TYPE_CHECKING

from survquery._lazy import lazy_names

if TYPE_CHECKING:
    from survquery.tables.atomic import atomic_path as atomic_path
    from survquery.tables.atomic import write_atomically as write_atomically
    from survquery.tables.cohort import Cohort as Cohort
    from survquery.tables.cohort import open_cohort as open_cohort
    from survquery.tables.cohort import read_cohort as read_cohort
    from survquery.tables.cohort import read_ids as read_ids
    from survquery.tables.columns import Columns as Columns
    from survquery.tables.dates import Dates as Dates
    from survquery.tables.dates import parse_date as parse_date
    from survquery.tables.dates import parse_dates as parse_dates
    from survquery.tables.dates import settle_date_order as settle_date_order
    from survquery.tables.events import Events as Events
    from survquery.tables.events import parse_flags as parse_flags
    from survquery.tables.events import read_events as read_events
    from survquery.tables.numbers import parse_numbers as parse_numbers
    from survquery.tables.predictors import Predictors as Predictors
    from survquery.tables.predictors import choose_predictors as choose_predictors
    from survquery.tables.reading import read_table as read_table
    from survquery.tables.schema import Schema as Schema
    from survquery.tables.table import Parsed as Parsed
    from survquery.tables.table import Problem as Problem
    from survquery.tables.table import Table as Table
    from survquery.tables.text import normalise as normalise
    from survquery.tables.writing import Layout as Layout
    from survquery.tables.writing import table_bytes as table_bytes
    from survquery.tables.writing import write_table as write_table

_HOMES = {
    "atomic_path": "atomic",
    "write_atomically": "atomic",
    "Cohort": "cohort",
    "open_cohort": "cohort",
    "read_cohort": "cohort",
    "read_ids": "cohort",
    "Columns": "columns",
    "Dates": "dates",
    "parse_date": "dates",
    "parse_dates": "dates",
    "settle_date_order": "dates",
    "Events": "events",
    "parse_flags": "events",
    "read_events": "events",
    "parse_numbers": "numbers",
    "Predictors": "predictors",
    "choose_predictors": "predictors",
    "read_table": "reading",
    "Schema": "schema",
    "Parsed": "table",
    "Problem": "table",
    "Table": "table",
    "normalise": "text",
    "Layout": "writing",
    "table_bytes": "writing",
    "write_table": "writing",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
