"""Slow versions, written from the definitions."""

import numpy as np


def risk_sets(y, weight):
    """For each event time: the time, and each row's weight at risk and weight as an event."""
    for time in np.unique(y["time"][y["event"]]):
        yield time, weight * (y["time"] >= time), weight * (y["event"] & (y["time"] == time))


def log_rank(y, left, weight, exact=True):
    """``|U| / sqrt(V)``, or -1 where ``V`` is 0."""
    U = V = total = exposure = 0.0
    for _, at_risk, events in risk_sets(y, weight):
        n, d = at_risk.sum(), events.sum()
        share = at_risk[left].sum() / n
        U += events[left].sum() - share * d
        spread = d * (n - d) / (n - 1) if n > 1 else 0.0
        V += share * (1 - share) * spread
        total += spread
        exposure += share * spread
    if not exact and total > 0:
        V = exposure * (total - exposure) / total
    return abs(U) / np.sqrt(V) if V > 1e-9 else -1.0


def cuts(X, min_leaf):
    """Every way to split on one column, with missing values on either side."""
    for column in X.T:
        for value in np.unique(column[~np.isnan(column)]):
            for left in (column <= value, (column <= value) | np.isnan(column)):
                if min_leaf <= left.sum() <= len(left) - min_leaf:
                    yield left


def curves(y, weight, times):
    """Kaplan-Meier and Nelson-Aalen at each time."""
    survival, hazard = np.ones(len(times)), np.zeros(len(times))
    for time, at_risk, events in risk_sets(y, weight):
        step = events.sum() / at_risk.sum()
        survival[np.asarray(times) >= time] *= 1 - step
        hazard[np.asarray(times) >= time] += step
    return survival, hazard


def followed(y, time, just_before=False):
    """The reverse Kaplan-Meier curve, with events first at ties."""
    chance = 1.0
    for at in np.unique(y["time"][~y["event"]]):
        if at < time or (at == time and not just_before):
            censored = np.sum(~y["event"] & (y["time"] == at))
            chance *= 1 - censored / (censored + np.sum(y["time"] > at))
    return chance


def concordance(y, risk, weight):
    concordant = comparable = 0.0
    for i in np.flatnonzero(y["event"]):
        for j in range(len(y)):
            if y["time"][j] > y["time"][i] or (y["time"][j] == y["time"][i] and not y["event"][j]):
                comparable += weight[i]
                concordant += weight[i] * (np.sign(risk[i] - risk[j]) + 1) / 2
    return concordant / comparable if comparable else np.nan
