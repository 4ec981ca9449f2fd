"""Whether to go on, wait or stop, and at what pace."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from survquery.study.clock import to_date
from survquery.study.evaluation.arm import MIN_FOLLOWED
from survquery.study.evaluation.gain import last_doubling, project
from survquery.study.evaluation.judging import CurvePoint, Judge
from survquery.study.evaluation.outlook import Outlook
from survquery.study.evaluation.words import show_amount, show_span
from survquery.tables.text import counted

Verdict = Literal["go on", "wait", "stop"]

#: The least gain in C-index for which the rest of the budget is worth spending. It is small, because
#: projections miss what a model has yet to discover.
WORTHWHILE = 0.003
#: Waiting is advised if the same queries would then find this many times the events.
_WORTH_WAITING = 1.5
_USUAL_WAIT, _MONTH = 90, 30


@dataclass(frozen=True)
class Advice:
    """What to do next, and why.

    Attributes
    ----------
    sentence, pace, reserve : str
        The reason for the verdict; how fast to spend, given an end date; and what to keep for the arm.
    gain : float or None
        What the remaining queries are likely to add to the C-index. None if it is too early to tell.
    curve : tuple of CurvePoint
        The validated learning curve, which shows ``measure``.
    """

    verdict: Verdict
    sentence: str
    pace: str = ""
    reserve: str = ""
    gain: float | None = None
    curve: tuple[CurvePoint, ...] = ()
    measure: str = "C-index"

    @property
    def sentences(self) -> list[str]:
        """All that there is to say."""
        return [text for text in (self.sentence, self.pace, self.reserve) if text]


def advise(judge: Judge, aim: float | None = None) -> Advice:
    """Advice, without its curve, for a study that wants to report at the time ``aim``."""
    snapshot = judge.arm.snapshot
    outlook = Outlook(snapshot)
    if not outlook.queries_left:
        why = "the budget is used up" if outlook.open.any() else "nobody is left to ask"
        waiting = " Record the open worklists." if snapshot.worklists["open"].any() else ""
        return Advice("stop", f"Stop: {why}.{waiting}")

    if aim is None or (snapshot.limit >= aim).sum() < MIN_FOLLOWED:
        aim = snapshot.settings.max_follow_up
    gain, likely = _likely_gain(judge, outlook)
    # The default horizon is only as far as follow-up has come. An end date says that more is wanted.
    so_far = judge.horizon if outlook.days_left is None else None
    keep, reserve = _reserve(outlook, aim or so_far or np.inf)
    # A model that has yet to see the times of interest has not levelled off there.
    unseen = aim is not None and _still_to_come(judge, outlook, aim)
    if gain is not None and gain < WORTHWHILE and not unseen:
        if reserve:
            reserve += (
                " Ask them before you close the study, since their answers still narrow the intervals. "
                "To list only them, run `survquery update STUDY --validation-effort 1`."
            )
        why = "the remaining queries are unlikely to improve the model."
        return Advice("stop", f"Stop: {why} {likely}", "", reserve, gain)
    pace = _pace(outlook, keep)
    if unseen:
        likely = f"Follow-up has yet to reach {show_span(aim or 0, snapshot.settings.unit)}. {likely}"
    if why := _reason_to_wait(outlook):
        return Advice("wait", f"Wait: {why} {likely}", pace, reserve, gain)
    return Advice("go on", f"Go on. {likely}", pace, reserve, gain)


def _still_to_come(judge: Judge, outlook: Outlook, time: float) -> bool:
    """Whether the arm's follow-up falls short of a time that it can yet reach."""
    snapshot = outlook.snapshot
    may_reach = snapshot.arm & (snapshot.limit >= time) & (outlook.open | (snapshot.labels.time >= time))
    return bool(may_reach.sum() >= MIN_FOLLOWED and not judge.arm.reaches(time))


def _likely_gain(judge: Judge, outlook: Outlook) -> tuple[float | None, str]:
    snapshot, doubling = outlook.snapshot, last_doubling(judge)
    if not snapshot.arm.any():
        return None, "Without a validation arm, there is no telling what more worklists would add."
    if snapshot.arm.all():
        return None, "Every subject is in the validation arm, so the answers serve the estimates alone."
    if doubling is None:
        return None, "It is too early to tell what more worklists will add."
    events, left, size = (
        int(snapshot.labels.event[~snapshot.arm].sum()),
        outlook.queries_left,
        outlook.list_size,
    )
    days = _USUAL_WAIT if outlook.days_left is None else max(outlook.days_left, 0)
    gain = project(doubling, events, outlook.training_events(left, days))
    soon = project(doubling, events, outlook.training_events(size))
    rest = f"The {counted(left, 'query', 'queries')} that the budget still buys"
    if snapshot.budget.left is None:
        rest = f"Asking the {counted(left, 'open subject')} once more"
    sentence = f"{rest} should add {_show_gain(gain)} to the model's concordance."
    if size < left:
        sentence += f" A next list of {size:,} should add {_show_gain(soon)}."
    return gain, sentence


def _show_gain(gain: float) -> str:
    return "less than 0.001" if gain < 0.001 else f"about {gain:.3f}"


def _reason_to_wait(outlook: Outlook) -> str:
    snapshot, days = outlook.snapshot, _USUAL_WAIT
    if not snapshot.settings.dated:
        return ""
    if outlook.days_left is not None:  # The last month is kept free for the last lists.
        days = min(max(days, outlook.days_left // 4), outlook.days_left - _MONTH)
    now, later = (outlook.chance_of_event(ahead, outlook.list_size) for ahead in (0, max(days, 0)))
    if later <= _WORTH_WAITING * now:
        return ""
    more = f"about {later / now:.1f} times as many" if later < 10 * now else "many more"
    return (
        "little time has passed since the subjects entered or last answered. "
        f"On {to_date(snapshot.today + days)}, the same queries should find {more} events."
    )


def _reserve(outlook: Outlook, horizon: float) -> tuple[float, str]:
    """What to keep for the arm, and the sentence that says so."""
    budget, settings = outlook.snapshot.budget, outlook.snapshot.settings
    behind, need = outlook.arm_to_follow(horizon)
    if not behind:
        return 0.0, ""
    goal = f"to {show_span(horizon, settings.unit)}" if np.isfinite(horizon) else "once more"
    task = f"follow {counted(behind, 'subject')} of the validation arm {goal}"
    if not need:
        return 0.0, f"It costs nothing to {task}."
    if budget.left is None or need <= budget.left:
        return need, f"Keep about {show_amount(need, budget.in_money)} to {task}."
    return budget.left * settings.effort, (
        f"It would take about {show_amount(need, budget.in_money)} to {task}, which is more than is left. "
        "Those who are asked are still a random sample."
    )


def _pace(outlook: Outlook, keep: float) -> str:
    budget, end = outlook.snapshot.budget, outlook.snapshot.settings.end
    if end is None or outlook.days_left is None or not outlook.snapshot.cost[outlook.open].any():
        return ""
    if outlook.days_left <= _MONTH:
        closes = "closed" if outlook.days_left < 0 else "closes"
        return f"Follow-up {closes} on {to_date(end)}, so there is nothing to gain by holding queries back."
    total = float(outlook.snapshot.cost[outlook.open].sum()) if budget.left is None else budget.left
    monthly = max(total - keep, 0) * _MONTH / outlook.days_left
    aim = "To ask every open subject once more by" if budget.left is None else "To last until"
    kept = (
        f", which leaves {show_amount(keep, budget.in_money)} for the arm's last round" if keep >= 1 else ""
    )
    return f"{aim} {to_date(end)}, spend about {show_amount(monthly, budget.in_money)} a month{kept}."
