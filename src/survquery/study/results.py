"""A study's results as tables of one row a subject: its export, and its predictions."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from survquery import tables
from survquery.errors import InputError
from survquery.outcome import Labels
from survquery.study.answers import Kind, Source, is_held
from survquery.study.clock import to_dates
from survquery.study.ledger import Ledger
from survquery.study.snapshot import Snapshot
from survquery.study.status import has_held_news

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


def export_table(snapshot: Snapshot, predictors: bool = True) -> "pd.DataFrame":
    """One row a subject. ``time`` and ``event`` hold only what counts; held news has columns of its own."""
    import pandas as pd

    labels, known, held = snapshot.labels, snapshot.known, has_held_news(snapshot)
    source = _label_sources(snapshot)
    if (labels.time > snapshot.limit).any():
        logger.info(
            "Times are not cut at the end of follow-up, because an event's interval spans that point."
        )
    columns: dict[str, Any] = {
        "time": labels.time,
        "event": labels.event,
        "exhausted": labels.exhausted,
        "pending": snapshot.listed,
        "answered": labels.answered,
        "outcome": _outcomes(labels, snapshot.lost, snapshot.refused & snapshot.lost, snapshot.not_reached),
        "other_event": labels.other_event,
        "event_code": labels.event + 2 * labels.other_event,
        "earliest": labels.earliest,
        "arm": np.where(snapshot.arm, "validation", "active"),
        "asked": np.isin(source, ["asked", "drawn-notice"]),
        "source": source,
        "attempts": snapshot.attempts,
        "held_outcome": np.where(held, _outcomes(known, snapshot.standing.held, snapshot.refused), ""),
        "held_time": np.where(held & known.answered, known.time, np.nan),
        "held_earliest": np.where(held, known.earliest, np.nan),
    }
    if snapshot.settings.dated:
        columns["entry_date"] = to_dates(snapshot.entry)
        columns["date"] = to_dates(np.where(labels.answered, snapshot.entry + labels.time, np.nan))
    columns = {
        name: values.astype(int) if values.dtype == bool else values for name, values in columns.items()
    }
    columns = {_free_name(snapshot.settings.list_id, columns, "subject"): snapshot.ids} | columns
    for name, values in snapshot.X.items() if predictors else ():
        columns[_free_name(name, columns, "predictor")] = values
    return pd.DataFrame(columns, copy=False)


def predict_table(
    snapshot: Snapshot,
    at: Sequence[float],
    schema: "tables.Schema",
    cohort: Any,
    n_jobs: int | None,
    **options: Any,
) -> "pd.DataFrame":
    """Risk, and the chance of the event by each time, for the study's subjects or for a new file."""
    import pandas as pd

    from survquery.study.evaluation import predict_risk

    labels, id_column = snapshot.labels, snapshot.settings.id_column
    if not labels.event.any() and snapshot.known.event.any():
        raise InputError(
            "No event counts yet: the known ones came unasked, and are held until their subjects are drawn. "
            "Record a worklist first. If the cohort file's events and survivors were checked alike, say so "
            "with `survquery update STUDY --follow-up checked-alike`."
        )
    if cohort is None:
        survived = np.where(labels.answered & ~labels.happened, labels.time, np.nan)
        prediction = predict_risk(snapshot, at, survived=survived, n_jobs=n_jobs)
        outcomes = _outcomes(labels, snapshot.lost, snapshot.refused & snapshot.lost)
        columns = {"outcome": outcomes, "time": np.where(labels.answered, labels.time, np.nan)}
        columns = {_free_name(snapshot.settings.list_id, columns, "subject"): snapshot.ids} | columns
        if held := int(snapshot.standing.held.sum()):
            logger.info(
                "%d subjects have a held notice, which these figures don't use. `export` shows who.", held
            )
        probability = _given_events(prediction.probability, prediction.times, labels)
    else:
        schema = replace(schema, date_order=options.pop("date_order", None) or schema.date_order)
        table = tables.read_table(cohort, columns=schema.names, optional=[id_column], **options)
        prediction = predict_risk(snapshot, at, schema.apply(table), n_jobs=n_jobs)
        columns = {id_column: table.text(id_column)} if id_column in table else {"row": table.rows}
        probability = prediction.probability
    for note in prediction.notes:
        logger.info("%s", note)
    chances = {f"event_by_{time:.15g}": probability[:, k] for k, time in enumerate(prediction.times)}
    return pd.DataFrame(columns | {"risk": prediction.risk} | chances)


def _given_events(probability: Any, times: Any, labels: Labels) -> Any:
    """The chances once it is known what happened. A time within an event's interval gets NaN."""
    times = np.asarray(times)[None, :]
    by_then = labels.event[:, None] & (labels.time[:, None] <= times)
    unsure = labels.event[:, None] & (labels.earliest[:, None] < times) & ~by_then
    return np.where(unsure, np.nan, np.where(labels.happened[:, None], by_then, probability))


def _outcomes(labels: Labels, lost: Any, refused: Any, not_reached: Any = False) -> Any:
    states = {
        "event-by": labels.event & ~np.isnan(labels.earliest),
        "event": labels.event,
        "other-event": labels.other_event,
        "do-not-contact": refused,
        "lost": lost,
        "event-free": labels.answered,
        "not-reached": np.broadcast_to(not_reached, len(labels)),
    }
    return np.array([*states, ""], dtype=object)[np.select(list(states.values()), range(len(states)), -1)]


def _label_sources(ledger: Ledger) -> Any:
    """Where each label came from: the source of the last answer that counts in its own right."""
    answers = ledger.answers
    held = is_held(answers)
    words = np.array([source.word for source in Source], dtype=object)[answers["source"]]
    counted = np.isfinite(ledger.counts_from) & (~np.isnan(answers["time"]) | (answers["kind"] >= Kind.LOST))
    chosen = np.flatnonzero(counted)
    chosen = chosen[np.lexsort((~held[chosen], ledger.counts_from[chosen]))]
    sources = np.full(len(ledger), "", dtype=object)
    sources[ledger.rows[chosen]] = np.where(held, "drawn-notice", words)[chosen]
    return sources


def _free_name(name: str, taken: dict[str, Any], suffix: str) -> str:
    while name.lower() in map(str.lower, taken):
        name = f"{name}_{suffix}"
    return name
