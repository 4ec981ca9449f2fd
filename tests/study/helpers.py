"""Small studies, and callers who fill in their lists."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from survquery.study import Study

ENTRY = date(2020, 1, 1)


def day(n):
    """The date ``n`` days after everybody's entry."""
    return ENTRY + timedelta(days=int(n))


def cohort(n=12, **columns):
    rng = np.random.default_rng(n)
    return pd.DataFrame(
        {
            "id": [f"s{i}" for i in range(n)],
            "entered": ENTRY.isoformat(),
            "phone": [f"555-{i:04d}" for i in range(n)],
            "age": rng.normal(60, 10, n).round(1),
            "site": rng.choice(["north", "south"], n),
        }
        | columns
    )


def start(folder, subjects=12, dated=False, name="study.db", **options):
    """A study without a validation arm, that fits no model, unless ``options`` say otherwise."""
    table = cohort(subjects) if isinstance(subjects, int) else subjects
    defaults = {"validation_share": 0, "strategy": "random", "seed": 1, "contact": ["phone"]}
    Study.create(folder / name, table, id="id", entry="entered" if dated else None, **defaults | options)
    return Study(folder / name, n_jobs=1)


def fill(worklist, outcome, when=""):
    """The list as a table, with one answer for all or with a function of the ID."""
    frame = worklist.frame()
    answers = [outcome(id) if callable(outcome) else (outcome, when) for id in frame["id"]]
    frame["outcome"] = [answer[0] for answer in answers]
    frame["date" if "date" in frame else "time"] = [str(answer[1]) for answer in answers]
    return frame


def ask(study, id, **options):
    """List one subject by name, and return the query's code."""
    (item,) = study.next(0, include=[id], **options).items
    return item.code


def rows(study):
    """The export, by ID."""
    return study.export().set_index("id")


def label(study, id):
    row = rows(study).loc[id]
    return row["time"], row["event"], row["exhausted"]
