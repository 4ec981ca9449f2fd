"""A generated study that is already under way, to try the page on."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from survquery.study import Study, Worklist

_SUBJECTS, _MARKERS = 2000, 20
#: The lists so far: how many days ago each was drawn, and its size.
_EARLIER_LISTS = ((130, 50), (95, 80), (60, 120), (25, 150))
_NOTES = ("No answer after ten rings.", "Left a message.", "Line busy twice.", "Best reached after 17:00.")
_BY = "Demo"


def start_demo_study(path: Path) -> Study:
    """Make a study with four finished lists, and an open one that has its first answers."""
    rng, today = np.random.default_rng(0), date.today()
    cohort, event_dates = _generate_cohort(rng, today)
    study = Study.create(
        path,
        cohort,
        id="record_id",
        entry="enrolled_on",
        contact=["name", "phone"],
        budget=1500,
        validation_share=0.4,
        strategy="random",  # So that the page opens without waiting for five fits.
        seed=0,
        by=_BY,
    )
    for days_ago, size in _EARLIER_LISTS:
        day = today - timedelta(days_ago)
        answers = _call(study.next(size, as_of=day, by=_BY), event_dates, rng)
        if days_ago == _EARLIER_LISTS[-1][0]:
            answers.loc[answers.index[answers["outcome"] == "not-reached"][:8], "call_back"] = str(today)
        study.record(answers, as_of=day, by=_BY)
    study.record(_call(study.next(16, by=_BY), event_dates, rng)[:4], by=_BY)
    study.update(strategy="default", by=_BY)
    return study


def _generate_cohort(rng: np.random.Generator, today: date) -> tuple[pd.DataFrame, pd.Series]:
    ids = [f"{number:04d}" for number in range(1, _SUBJECTS + 1)]
    age, pressure = rng.normal([[66], [135]], [[10], [18]], (2, _SUBJECTS)).round()
    smoker = rng.random(_SUBJECTS) < 0.25
    enrolled = np.datetime64(today) - rng.integers(900, 2200, _SUBJECTS)
    markers = rng.normal(size=(_MARKERS, _SUBJECTS)).round(2)
    risk = (age - 66) / 15 + (pressure - 135) / 50 + 0.6 * smoker + markers[::2].sum(axis=0) / 4
    days = np.clip(3600 * np.exp(-risk) * rng.weibull(1.2, _SUBJECTS), 1, 30_000).astype(int)
    columns = {
        "record_id": ids,
        "name": [f"Participant {id}" for id in ids],
        "phone": [f"555-01{number % 100:02d}" for number in range(_SUBJECTS)],  # Kept for fiction.
        "enrolled_on": enrolled.astype(str),
        "age": age,
        "blood_pressure": pressure,
        "smoker": np.where(smoker, "yes", "no"),
        **{f"marker_{number}": values for number, values in enumerate(markers, start=1)},
    }
    return pd.DataFrame(columns), pd.Series((enrolled + days).astype(str), index=ids)


def _call(worklist: Worklist, event_dates: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    """The list as its callers would fill it in on the day that it was drawn."""
    frame, day = worklist.frame(), str(worklist.day)
    dates = event_dates[frame["record_id"]].to_numpy()
    missed, happened = rng.random(len(frame)) < 0.1, dates <= day
    return frame.assign(
        outcome=np.select([missed, happened], ["not-reached", "event"], "event-free"),
        date=np.where(missed, "", np.where(happened, dates, day)),
        note=np.where(missed, rng.choice(_NOTES, len(frame)), ""),
    )
