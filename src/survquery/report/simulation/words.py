"""The answer in words: how many queries, with which strategy, and how far to trust that."""

import numpy as np
import pandas as pd

from survquery.report.simulation.findings import ARM, NEAR, Findings
from survquery.simulation import Results
from survquery.simulation.comparison import BASELINE, MAX_SAVING, Arm, Difference, paired_difference

_ALPHA = 0.05
#: Benchmarks outside these bounds, and fewer events than this, get a caution.
_WEAK, _TOO_GOOD, _FEW_EVENTS = 0.55, 0.95, 30
_REVEALS = {
    "full": "a subject's whole outcome",
    "calendar": "everything up to the day of the round",
    "inspection": "only whether the event has happened by the day of the round",
}
_CLOCK = (
    "The curves also rise because the calendar runs, and each round spends its batch. So the number of "
    "queries holds for this pace of follow-up only: try another --batch-size to see if fewer would do."
)
_LEAK = (
    "These runs use the paper's oracle, fraction, whose interim answers are a share of the hidden final "
    "time. That leaks the outcome as no real follow-up does, so use them only to compare with the paper. "
    "Before you set a budget, simulate again with an oracle that resembles your own follow-up."
)


def answer(results: Results) -> list[str]:
    """The paragraphs that open the report, as plain text."""
    findings = Findings(results)
    return conclusions(findings) + cautions(findings)


def conclusions(findings: Findings) -> list[str]:
    """The number of queries, then the choice of strategy, then that of the model."""
    best = findings.best()
    if best is None:
        return [
            "There are too few events to compare strategies: the C-index is undefined in every test fold."
        ]
    paragraphs = [_how_many(findings, best), _which_strategy(findings)]
    others = [findings.best(model) for model in findings.models if model != best[0]]
    paragraphs += [_which_model(findings, best, other) for other in others if other]
    if len(findings.datasets) == 1:
        paragraphs += [_costs(findings), f"{_pool(findings)} {_query(findings)}".strip()]
    else:
        paragraphs.append(_query(findings))
    return [paragraph for paragraph in paragraphs if paragraph]


def cautions(findings: Findings) -> list[str]:
    """What the results can't be trusted for."""
    notes = [_LEAK] if findings.results.settings.get("oracle") == "fraction" else []
    notes += [_CLOCK] if findings.has_calendar else []
    notes += _doubts(findings) if findings.scores else []
    undefined = findings.curves.loc[findings.curves["c_index"].isna(), "dataset"].unique()
    if len(undefined) and findings.scores:
        notes.append(
            f"Some folds of {_listed(list(undefined))} have too few events for a C-index, and are left out "
            "of the means. Fewer --folds would give each more events."
        )
    datasets = findings.results.datasets
    if competing := list(datasets.loc[datasets["other_events"] > 0, "dataset"]):
        notes.append(f"In {_listed(competing)}, other events rule the event out, so the C-index is Wolbers'.")
    return notes


def times(saving: float) -> str:
    """A saving as a factor, to one decimal."""
    return f"{saving:.1f}\N{MULTIPLICATION SIGN}" + (" or more" if saving >= MAX_SAVING else "")


def _doubts(findings: Findings) -> list[str]:
    """The cohorts on which no number of queries means much."""
    full = findings.milestones["benchmark"].groupby(level="dataset", sort=False).max()
    events = findings.results.datasets.set_index("dataset")["events"]
    doubts = {
        f"there are fewer than {_FEW_EVENTS} events, so these figures are largely chance.": events
        < _FEW_EVENTS,
        f"even full follow-up gives a C-index below {_WEAK}, where 0.5 is guessing. The predictors say too "
        "little about the outcome to set a budget by.": full < _WEAK,
        f"full follow-up gives a C-index above {_TOO_GOOD}. Check that every predictor was known at entry, "
        "and --exclude any that was not.": full > _TOO_GOOD,
    }
    return [f"In {_listed(list(hit.index[hit]))}, {doubt}" for doubt, hit in doubts.items() if hit.any()]


def _pool(findings: Findings) -> str:
    start, pool = findings.results.datasets["start_size"].iloc[0], findings.pools.iloc[0]
    known = (
        "who are followed up to the day of the draw. Those still at risk then are in the pool too"
        if findings.has_calendar
        else "whose outcomes are known"
    )
    return (
        f"The queries go to a pool of {pool:,.0f} subjects in one training fold, and come on top of a "
        f"starting set of {start:,.0f} {known}."
    )


def _query(findings: Findings) -> str:
    """What was counted as one query, without which their number says nothing."""
    settings = findings.results.settings
    oracle, given = settings.get("oracle", ""), settings.get("oracle_settings") or {}
    reveals = _REVEALS.get(oracle)
    if oracle == "window":
        span = given.get("span")
        reveals = (
            f"a further {span:,.10g} units of follow-up time"
            if span
            else "a further fifth of the longest follow-up"
        )
    if not reveals:
        return ""
    share = given.get("failure_share")
    failing = f", except for the {100 * share:.3g}% that fail and still count" if share else ""
    return f"Each query reveals {reveals}{failing}."


def _costs(findings: Findings) -> str:
    """A strategy that picks cheap subjects may lose by the query and win by the cost."""
    if not findings.results.datasets["has_costs"].iloc[0]:
        return ""
    spent = findings.results.rounds.groupby([*ARM, "repeat", "fold"])["cost"].max().groupby(level=ARM).mean()
    parts = [f"{_amount(spent[arm])} with {findings.names[arm]}" for arm in findings.arms]
    return (
        "These comparisons count queries, whatever they cost. By the last round, the cost is "
        f"{_listed(parts)}. The report also has the curves against cost."
    )


def _amount(cost: float) -> str:
    return f"{cost:,.0f}" if cost >= 100 else f"{cost:.3g}"


def _how_many(findings: Findings, best: Arm) -> str:
    rows = findings.milestones_of(best)
    name = _strategy(best) + (f" and the {best[0]} model" if len(findings.models) > 1 else "")
    if rows.empty:
        return (
            f"The highest mean C-index is {findings.scores[best]:.3f}, with {name}. To learn how many "
            "queries are enough, simulate with the benchmark."
        )
    several = len(findings.datasets) > 1
    text = _on_several(name, rows) if several else _on_one(name, rows.iloc[0])
    baseline = findings.baseline(best)
    if baseline is None or (rows["near"] == 0).all():
        return text
    near = findings.milestones_of(baseline)["near"]
    near = near[np.isfinite(near)]
    if near.empty:
        return f"{text} Asking at random does not get that close within the simulation."
    if several and set(near.index) != set(rows.index[np.isfinite(rows["near"])]):
        # No median here: one over other datasets than the first would mislead.
        return f"{text} Asking at random gets there on {len(near)} of the {len(rows)}."
    return f"{text} Asking at random gets there {_after(near)}."


def _on_one(name: str, row: pd.Series) -> str:
    start, goal = f"{row['start_c_index']:.3f}", f"the {row['benchmark']:.3f} that full follow-up gives"
    if row["near"] == 0:
        return f"Queries add little here: the starting set alone gives a C-index of {start}, against {goal}."
    if np.isfinite(row["near"]):
        return (
            f"With {name}, {_about(row['near'])} queries bring the C-index from {start} "
            f"to within {NEAR} of {goal}."
        )
    if row["final_c_index"] >= row["benchmark"] - NEAR:
        return (
            f"With {name}, the {row['queries']:,.0f} queries simulated take the C-index from {start} to "
            f"{row['final_c_index']:.3f}, against {goal}. The curve has not settled there, so simulate more "
            "--rounds or --repeats before you quote a number."
        )
    half = f", and is halfway after {_about(row['half'])} queries" if np.isfinite(row["half"]) else ""
    return (
        f"It takes more than the {row['queries']:,.0f} queries simulated to bring the C-index within {NEAR} "
        f"of {goal}. With {name}, it goes from {start} to {row['final_c_index']:.3f}{half}."
    )


def _on_several(name: str, rows: pd.DataFrame) -> str:
    near = rows["near"][np.isfinite(rows["near"])]
    goal = f"within {NEAR} of what full follow-up gives"
    if near.empty:
        return f"With {name}, no dataset's C-index settles {goal}: it takes more queries than were simulated."
    return f"With {name}, the C-index comes {goal} on {len(near)} of {len(rows)} datasets, {_after(near)}."


def _which_strategy(findings: Findings) -> str:
    """Compare the strategies of the best model that was run with more than one."""
    for best in sorted(findings.scores, key=findings.scores.__getitem__, reverse=True):
        if rivals := [arm for arm in findings.scores if arm[0] == best[0] and arm != best]:
            where = f"With the {best[0]} model" if len(findings.models) > 1 else "On these data"
            return f"{where}, {_verdict(findings, best, rivals)}"
    return ""


def _verdict(findings: Findings, best: Arm, rivals: list[Arm]) -> str:
    other = findings.baseline(best) or max(rivals, key=findings.scores.__getitem__)
    # The winner is picked after the fact, so the intervals allow for every rival that it had.
    leads = {arm: paired_difference(findings.curves, best, arm, alpha=_ALPHA / len(rivals)) for arm in rivals}
    contrast = _contrast(findings, best, other, leads[other])
    if best[1] == BASELINE:
        return f"no strategy beats asking at random. {contrast}"
    if not leads[other].low > 0:
        return f"no strategy is clearly better than {_strategy(other)}. {contrast}"
    tied = [_strategy(arm) for arm in rivals if not leads[arm].low > 0]
    ties = f" The lead over {_listed(tied)} is within noise." if tied else ""
    return f"{_strategy(best)} beats {_strategy(other)}. {contrast}{ties}"


def _which_model(findings: Findings, best: Arm, other: Arm) -> str:
    lead = paired_difference(findings.curves, best, other, alpha=_ALPHA / (len(findings.scores) - 1))
    verdict = "beats" if lead.low > 0 else "is not clearly better than"
    return f"The {best[0]} model {verdict} the {other[0]} model. {_contrast(findings, best, other, lead)}"


def _contrast(findings: Findings, best: Arm, other: Arm, lead: Difference) -> str:
    ours, theirs = (
        f"{findings.scores[arm]:.3f} with {_strategy(arm)}"
        + (f" ({arm[0]} model)" if best[0] != other[0] else "")
        for arm in (best, other)
    )
    text = f"The mean C-index over all rounds is {ours} and {theirs}"
    # A C-index lies between 0 and 1, so a wider interval says nothing.
    if np.isnan(lead.low) or lead.high - lead.low > 1:
        return f"{text}, from too few runs to tell a gain from noise."
    interval = f"95% interval {lead.low:.3f} to {lead.high:.3f}"
    if lead.low <= 0:
        return f"{text}, a difference within noise ({interval})."
    saving = findings.savings.get((best, other), pd.Series(dtype=float)).dropna()
    return f"{text}, a gain of {lead.gain:.3f} ({interval}).{_saving(saving, findings.repeats)}"


def _saving(saving: pd.Series, repeats: int) -> str:
    if saving.empty:
        return ""
    worst = f" at the median and {times(saving.min())} at worst" if len(saving) > 1 else ""
    rough = ", a rough figure from one repeat" if repeats == 1 else ""
    return f" The query saving is {times(saving.median())}{worst}{rough}."


def _after(queries: pd.Series) -> str:
    if queries.min() == queries.max():
        return f"after {_about(queries.min())} queries" if queries.min() else "with the starting set alone"
    return f"after a median of {_about(queries.median())} queries"


def _about(queries: float) -> str:
    """Two significant digits are all that a learning curve supports."""
    return f"about {float(f'{queries:.2g}'):,.0f}" if queries else "0"


def _strategy(arm: Arm) -> str:
    return "the default strategy" if arm[1] == "default" else arm[1]


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
