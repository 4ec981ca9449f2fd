"""Are a live study's figures honest? Simulates whole studies with a known truth, and prints Markdown.

python benchmarks/honest_studies.py [--studies 1000] [estimates] [bounds] [answers] [stopping] [arm] [speed]
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from honest_studies_world import SHAPES, Plan, Shape, SimulatedStudy
from timing import print_header, print_row

from survquery.metrics.estimates import incidence_curve
from survquery.models import make_model
from survquery.study.evaluation import predict_risk
from survquery.study.evaluation.advice import advise
from survquery.study.evaluation.arm import Arm
from survquery.study.evaluation.fits import Fits
from survquery.study.evaluation.judging import Judge
from survquery.study.settings import Settings
from survquery.study.snapshot import make_learner

HARD_TO_REACH = Plan(reach=(0.8, 0.4), strategy="random")
INSPECTIONS = Plan(inspections=True, notices=0)
GENEROUS = Plan(n_subjects=4000, n_lists=10, days_apart=30)
#: Many weak predictors and few events: its learning curve is still rising when the budget ends.
WIDE = Shape("60 weak predictors", 60, 0.7, 12_000, (-120, 540), 365)


def small_default():
    return make_model("default").set_params(n_estimators=10)


def covers(figure, truth):
    return float(figure.low <= truth <= figure.high) if figure.known else np.nan


def measure_estimates(shape, plan, seed):
    """One study's errors, and whether its intervals cover the truth. NaN where it gave no figure."""
    snapshot = SimulatedStudy(shape, plan, seed).finish()
    arm, fits, at = Arm(snapshot), Fits(snapshot), [shape.horizon]
    found, judge = arm.survival_at(shape.horizon).incidence, Judge(arm, fits, shape.horizon)
    c_index, X = judge.c_index(), shape.population[0]
    truth = shape.incidence
    raw = 1 - fits.fit(snapshot.labels.answered).predict_survival_function(X, at).mean()
    chance = np.nan if judge.objection else 1 - judge.model.predict_survival_function(X, at)[:, 0]
    return {
        "brier_covered": covers(judge.brier(), np.mean((shape.population[1]["event"] - chance) ** 2)),
        "ratio_covered": covers(judge.calibration().ratio, truth / np.mean(chance)),
        "events": arm.sample.events_by(shape.horizon),
        "bias": found.estimate - truth if found.known else np.nan,
        "covered": covers(found, truth),
        "c_covered": covers(c_index, shape.true_c_index(judge.model)) if c_index.known else np.nan,
        "risk_bias": predict_risk(snapshot, at, X).probability.mean() - truth,
        "raw_risk_bias": raw - truth,
        "naive_bias": incidence_curve(snapshot.labels.outcome(), at)[0] - truth,
    }


def measure_bounds(shape, plan, seed):
    state = Arm(SimulatedStudy(shape, plan, seed).finish()).survival_at(shape.horizon)
    truth = 1 - shape.incidence
    return (
        {
            "bias": state.survival.estimate - truth,
            "covered": covers(state.survival, truth),
            "bounded": state.worst.low <= truth <= state.best.high,
            "width": state.best.high - state.worst.low,
        }
        if state.survival.known
        else {}
    )


def measure_stopping(shape, plan, seed):
    """What is saved and lost by stopping at the first such advice, against spending the whole budget."""
    stop = None
    for snapshot in SimulatedStudy(shape, plan, seed).run():
        fits, budget = Fits(snapshot), snapshot.budget
        if stop is None and budget.left:
            arm = Arm(snapshot)
            if advise(Judge(arm, fits, arm.choose_horizon([]))).verdict == "stop":
                stop = budget.left / budget.total, shape.true_c_index(fits.fit(snapshot.labels.answered))
    if stop is None:
        return {"stopped": 0, "saved": 0, "lost": 0}
    lost = shape.true_c_index(fits.fit(snapshot.labels.answered)) - stop[1]
    return {"stopped": 1, "saved": stop[0], "lost": lost, "lost_if_stopped": lost}


def measure_arm(shape, plan, seed):
    """The final model's true concordance after each list, and the widths of the last intervals."""
    found = {}
    for number, snapshot in enumerate(SimulatedStudy(shape, plan, seed).run(), 1):
        model = Fits(snapshot).fit(snapshot.labels.answered)
        found[number] = 0.5 if model is None else shape.true_c_index(model)
    arm = Arm(snapshot)
    figures = {
        "c": Judge(arm, Fits(snapshot), shape.horizon).c_index(),
        "s": arm.survival_at(shape.horizon).survival,
    }
    return found | {name: (f.high - f.low) / 2 if f.known else np.nan for name, f in figures.items()}


def repeat(measure, shape, plan, n_studies):
    return pd.DataFrame([measure(shape, plan, seed) for seed in range(n_studies)], dtype=float)


def coverage(column):
    """The share covered, with the number of studies that gave the figure if not all did."""
    if not column.count():
        return "null"
    return f"{column.mean():.1%}" + f" ({column.count():,})" * bool(column.hasnans)


def estimates(n_studies, cells=None):
    print_header(
        "Cohort", "True risk", "Arm's events", "Bias of the risk", "Its coverage", "Of C", "Of Brier",
        "Of O/E", "Bias of `predict`", "Not recalibrated", "Both arms pooled",
    )  # fmt: skip
    for name, shape, plan in cells or [(shape.name, shape, Plan()) for shape in SHAPES]:
        found = repeat(measure_estimates, shape, plan, n_studies)
        bias, *others = (
            f"{found[n].mean():+.3f}" for n in ("bias", "risk_bias", "raw_risk_bias", "naive_bias")
        )
        covered = map(coverage, (found[f"{kind}covered"] for kind in ("", "c_", "brier_", "ratio_")))
        print_row(name, f"{shape.incidence:.3f}", f"{found['events'].mean():.0f}", bias, *covered, *others)


def answers(n_studies):
    kinds = [("inspections", False, INSPECTIONS), ("other events", True, Plan()), ("both", True, INSPECTIONS)]
    cells = [
        (f"{k}: {s.name}", replace(s, competing=other), plan) for k, other, plan in kinds for s in SHAPES
    ]
    estimates(n_studies, cells)


def bounds(n_studies):
    print_header(
        "Cohort", "Bias of survival", "Coverage of its interval", "Coverage of the bounds", "Their width"
    )
    for shape in SHAPES:
        found = repeat(measure_bounds, shape, HARD_TO_REACH, n_studies)
        covered = map(coverage, (found["covered"], found["bounded"]))
        print_row(shape.name, f"{found['bias'].mean():+.3f}", *covered, f"{found['width'].mean():.2f}")


def stopping(n_studies):
    print_header("Cohort", "Model", "Studies", "Stopped early", "Budget saved", "C lost", "C lost by those")
    default = replace(GENEROUS, model=small_default(), strategy="default")
    cells = [(shape, "linear", GENEROUS, n_studies) for shape in SHAPES] + [
        (WIDE, "linear", GENEROUS, n_studies // 10)
    ]
    for shape, model, plan, n in cells + [(shape, "default", default, n_studies // 4) for shape in SHAPES]:
        found = repeat(measure_stopping, shape, plan, max(n, 1)).mean()
        by_those = f"{found['lost_if_stopped']:.4f}" if found["stopped"] else ""
        print_row(
            shape.name,
            model,
            n,
            f"{found['stopped']:.0%}",
            f"{found['saved']:.0%}",
            f"{found['lost']:.4f}",
            by_those,
        )


def arm(n_studies):
    """Queries to reach what a study without an arm has after two of its five lists."""
    print_header("Cohort", "Share", "Last C", "Queries needed", "C given", "C within", "Survival within")
    lists = np.arange(1, Plan.n_lists + 1)
    for shape in SHAPES:
        for share in (0, 0.1, 0.2, 0.3):
            plan = Plan(share=share, model=small_default(), strategy="default")
            found = repeat(measure_arm, shape, plan, max(n_studies // 5, 1))
            curve = found[lists].mean().cummax().to_numpy()
            if not share:
                target = curve[1]
            needed = np.interp(target, curve, lists * plan.list_size, right=np.nan)
            reach = (f"±{found[name].mean():.3f}" if found[name].count() else "" for name in "cs")
            print_row(
                shape.name,
                share,
                f"{curve[-1]:.4f}",
                f"{needed:,.0f}",
                f"{found['c'].notna().mean():.0%}",
                *reach,
            )


def speed(_):
    """Seconds of one core to fit the default model and pick a list, by the kinds of answer at hand."""
    print_header("Answers", "Seconds", "Against exact times")
    plan = Plan(n_subjects=20_000, n_lists=1, list_size=4000, reach=(1, 1), notices=0)
    kinds = {"exact times": (0, 0), "intervals": (1, 0), "other events": (0, 1), "both": (1, 1)}
    seconds = {}
    for name, (vague, other) in kinds.items():
        shape = replace(SHAPES[0], n_columns=20, competing=other)
        snapshot = SimulatedStudy(shape, replace(plan, inspections=bool(vague)), 0).finish()
        runs = []
        for _ in range(4):
            start = time.process_time()
            learner = make_learner(snapshot.X.original, snapshot.labels, ~snapshot.arm, Settings("id"), 1)
            learner.pick(200, ~snapshot.arm, until=snapshot.until + 60)
            runs.append(time.process_time() - start)
        seconds[name] = min(runs)
        print_row(name, f"{seconds[name]:.2f}", f"{seconds[name] / seconds['exact times']:.1f}x")


if __name__ == "__main__":
    tables = {table.__name__: table for table in (estimates, bounds, answers, stopping, arm, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(tables)} (default: all)"
    )
    parser.add_argument("--studies", type=int, default=1000, help="studies a cell")
    options = parser.parse_args()
    for name in options.tables or tables:
        start = time.process_time()
        tables[name](options.studies)
        print(f"\n{name}: {time.process_time() - start:.0f} s of one core\n", flush=True)
