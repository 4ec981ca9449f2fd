"""Real study files, answered from a known truth."""

import numpy as np
import pandas as pd

from survquery import Study

START = np.datetime64("2025-01-01")
TODAY = "2025-03-05"


class World:
    """A cohort whose hazard is 1/1000 a day times ``exp(frailty)``, with an other event at ``other_rate``."""

    def __init__(self, path, n=1000, *, ages=(400, 900), other_rate=1e-9, **options):
        self.rng = rng = np.random.default_rng(0)
        self.frailty, self.entry = rng.normal(size=n).round(2), START - rng.integers(*ages, n)
        first, other = rng.exponential(1000 * np.exp(-self.frailty)), rng.exponential(1 / other_rate, n)
        self.time, self.event = np.ceil(np.minimum(first, other)), first < other
        self.cohort = pd.DataFrame(
            {
                "id": [f"ID{row:05}" for row in range(n)],
                "phone": [f"0555 {row:06}" for row in range(n)],
                "entry": self.entry,
                "frailty": self.frailty,
                "noise": rng.normal(size=n).round(2),
                "site": ["Lone Croft", *rng.choice(["north", "<b>south</b>"], n - 1)],
            }
        )
        options = {"validation_share": 0.4, "seed": 0, "as_of": str(START)} | options
        Study.create(path, self.cohort, id="id", entry="entry", contact="phone", **options)
        self.study, self.day = Study(path, n_jobs=1), START

    def incidence(self, time):
        return np.mean(self.event & (self.time <= time))

    def work(self, size=250, lists=3, *, missed=0.0, lag=0, width=0):
        """Answer monthly lists. Events are known within ``width`` days, survivors ``lag`` days back."""
        for _ in range(lists):
            sheet = self.study.next(size, as_of=str(self.day)).frame()
            rows = sheet["id"].str[2:].astype(int).to_numpy()
            entry, time = self.entry[rows], self.time[rows].astype(int)
            until = (self.day - entry).astype(int)
            over, failed = time <= until, self.rng.random(len(rows)) < missed
            vague = over & self.event[rows] & bool(width) & ~failed
            earliest = (time - 1) // max(width, 1) * width
            time = np.where(vague, np.minimum(earliest + width, until), np.where(over, time, until - lag))
            kinds = {"not-reached": failed, "event-free": ~over, "event-by": vague, "event": self.event[rows]}
            sheet["outcome"] = np.select(list(kinds.values()), list(kinds), "other-event")
            sheet["date"] = np.where(failed, "", (entry + time).astype(str))
            sheet["earliest"] = np.where(vague & (earliest > 0), (entry + earliest).astype(str), "")
            self.study.record(sheet, as_of=str(self.day))
            self.day += np.timedelta64(30, "D")
        return self

    def evaluate(self, *at):
        return self.study.evaluate(at, as_of=str(self.day))


def check_all(path, truth, until, *, outcome="event", other=np.inf, **options):
    """A study in plain durations whose subjects, half of them in the arm, were all checked at ``until``."""
    cohort = pd.DataFrame({"id": range(len(truth)), "x": np.log(truth).round(1)})
    Study.create(path, cohort, id="id", validation_share=0.5, seed=0, **options)
    study = Study(path, n_jobs=1)
    sheet = study.next(len(truth)).frame()
    rows = sheet["id"].astype(int)
    time, other = truth[rows], np.broadcast_to(other, len(truth))[rows]
    kinds = [time <= np.minimum(other, until), other <= until]
    sheet["outcome"] = np.select(kinds, [outcome, "other-event"], "event-free")
    sheet["time"] = np.select(kinds, [time if outcome == "event" else until, other], until)
    study.record(sheet)
    return study
