"""What could bias the validation arm's figures."""

from typing import TYPE_CHECKING

import numpy as np

from survquery.study.answers import Source
from survquery.study.evaluation.arm import Arm
from survquery.tables.text import counted

if TYPE_CHECKING:
    from survquery.study.snapshot import Snapshot

#: Survivors' dates are worth a word once they lag by this many days on average.
_LAG = 14
#: In a starting file, dropping out looks the same, so they must also lag by this share of the events' span.
_STALE = 0.2


def find_cautions(arm: Arm) -> list[str]:
    """A paragraph for each cause of bias that the study shows."""
    snapshot, counts, notes = arm.snapshot, arm.counts, []
    missed = {"lost": counts.lost, "not reached": counts.not_reached}
    if who := " and ".join(f"{n:,} {'was' if n == 1 else 'were'} {how}" for how, n in missed.items() if n):
        notes.append(
            f"In the validation arm, {who}. The estimates assume that they fared like the others. If "
            "subjects who had the event are harder to reach, survival is overstated: report the worst and "
            "best case too."
        )
    if lag := _lag_behind_queries(snapshot):
        notes.append(
            f"Survivors' dates lag behind their queries, by {lag:,.0f} days on average. If events are "
            "known up to the day of the query, survival is understated. Give as `event-free` the last "
            "day up to which you would have learnt of an event."
        )
    if lag := _lag_at_start(snapshot):
        notes.append(
            "The follow-up given at the start counts as checked alike, but its survivors' dates lag behind "
            f"its latest events, by {lag:,.0f} days on average. If events were reported while survivors went "
            "unchecked, survival is understated until those of the validation arm have been asked. To list "
            "them first, run `survquery update STUDY --validation-effort 1`. Or start the study again, with "
            "--follow-up held."
        )
    if waiting := int(snapshot.worklists["open"].sum()):
        notes.append(
            f"The figures are provisional, with {counted(waiting, 'query', 'queries')} still open: "
            "bad news and good news seldom come back at the same speed."
        )
    if counts.held:
        notes.append(
            f"Unasked news is held for {counts.held:,} of the validation arm. It counts once the usual "
            "rule draws them, because counting it sooner would understate survival."
        )
    return notes


def _lag_behind_queries(snapshot: "Snapshot") -> float:
    """The mean days from survivors' dates to their queries, or 0 if that is too little to matter."""
    asked = snapshot.queries[snapshot.queries["event_free"] & snapshot.arm[snapshot.queries["row"]]]
    if not (snapshot.settings.dated and len(asked)):
        return 0.0
    rows, last = np.unique(asked["row"][::-1], return_index=True)
    could_reveal = np.minimum(asked["day"][::-1][last] - snapshot.entry[rows], snapshot.limit[rows])
    lag = float(np.maximum(could_reveal - snapshot.labels.time[rows], 0).mean())
    return lag if lag >= _LAG else 0.0


def _lag_at_start(snapshot: "Snapshot") -> float:
    """The mean days by which the arm's survivors trail the starting file's events, or 0 if that is little.

    They must trail both in the calendar and in time since entry, since checks on one day and checks after
    a fixed time are both sound.
    """
    labels, start = snapshot.labels, snapshot.answers["source"] == Source.START
    rows, times = snapshot.rows[start], snapshot.answers["time"][start]
    event = labels.event[rows] & (labels.time[rows] == times)
    survivors = rows[snapshot.arm[rows] & ~labels.happened[rows]]
    if not (snapshot.settings.dated and event.any() and len(survivors)):
        return 0.0
    day, span = (np.quantile(ends[event], 0.9) for ends in (snapshot.entry[rows] + times, times))
    could_reveal = np.minimum(day - snapshot.entry, np.minimum(span, snapshot.limit))
    lag = float(np.maximum(could_reveal - labels.time, 0)[survivors].mean())
    return lag if lag >= max(_LAG, _STALE * span) else 0.0
