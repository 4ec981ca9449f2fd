"""What more events are likely to add to the model's concordance."""

import numpy as np
from scipy.stats import rankdata

from survquery.study.evaluation.judging import Judge

#: Events outside the arm, for halves of them to say anything.
MIN_TRAINING_EVENTS = 30
#: The model's shortfall is taken to fall as this power of its events. A regression's falls as the first
#: power and a forest's more slowly, and the smaller power errs towards going on.
_POWER = 0.5


def last_doubling(judge: Judge) -> float | None:
    """What the second half of the training data added to the C-index; None if it is too early to tell.

    The arm measures this, but with an error as large as the gains that matter. Models of two halves
    of the data also show it, with no outcome at all: if they rank subjects with a correlation ``r``, then
    by the Spearman-Brown formula a half reaches ``sqrt((1 + r) / 2)`` of the whole's lead over chance. That
    figure serves as a prior, and the arm's moves it as far as its precision warrants.
    """
    fits, snapshot = judge.fits, judge.arm.snapshot
    if judge.objection or snapshot.labels.event[~snapshot.arm].sum() < MIN_TRAINING_EVENTS:
        return None
    whole, half = judge.current, fits.folds(~snapshot.arm, 2)
    models = [fits.fit(half == which) for which in (0, 1)]
    risks = [judge.risk(model) for model in models if model is not None]
    ceiling = whole.estimate().high
    if ceiling is None or any(np.ptp(risk) == 0 for risk in risks):
        return None
    agreement = np.corrcoef(rankdata(risks, axis=1))[0, 1]
    prior = max(ceiling - 0.5, 0.05) * (1 - np.sqrt((1 + agreement) / 2))
    first, second = (judge.score(risk) for risk in risks)
    measured = whole.value - (first.value + second.value) / 2
    noise = np.square(whole.influence - (first.influence + second.influence) / 2).sum()
    doubt = (prior / 2 + 0.001) ** 2
    return float(max(prior + (measured - prior) * doubt / (doubt + noise), prior / 2))


def project(doubling: float, events: float, more: float) -> float:
    """The gain from ``more`` events on top of ``events``, given that of the last doubling."""
    return float(doubling * (1 - (events / (events + more)) ** _POWER) / (2**_POWER - 1))
