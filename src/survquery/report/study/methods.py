"""A methods paragraph that says what this study did."""

from survquery import __version__
from survquery.metrics.estimates import estimator_name
from survquery.study.answers import Source, is_held
from survquery.study.evaluation import Evaluation
from survquery.study.evaluation.words import show_span
from survquery.study.snapshot import Snapshot
from survquery.tables.text import counted

_MODELS = {
    "default": "a blend of a penalised Cox model and a random survival forest",
    "forest": "a random survival forest",
}
_PLAIN_RULES = {"random": "at random", "longest-overdue": "by how long their follow-up was overdue"}
_NO_ESTIMATES = "We give no population estimates."


def describe_methods(snapshot: Snapshot, evaluation: Evaluation) -> str:
    """Sentences to adapt for a paper. Each is there only if it is true of this study."""
    settings, arm = snapshot.settings, evaluation.arm
    lists = int((snapshot.worklists["queries"] > 0).sum())
    queries = counted(int(snapshot.attempts.sum()), "query", "queries")
    made = f", making {queries} in {counted(lists, 'worklist')}"
    sentences = [
        f"We followed up a cohort of {counted(len(snapshot), 'subject')} with survquery {__version__}"
        f"{made * bool(lists)}."
    ]
    if arm.subjects:
        queried = ", and queried in order of the time since the last attempt" * bool(lists)
        sentences.append(
            f"At enrolment, {counted(arm.subjects, 'subject')} ({arm.subjects / len(snapshot):.0%}) were "
            f"assigned at random to a validation arm{queried}."
        )
    if snapshot.attempts[~snapshot.arm].any():
        how = _PLAIN_RULES.get(settings.strategy, f"by active learning (strategy “{settings.strategy}”)")
        sentences.append(f"{'The other subjects' if arm.subjects else 'Subjects'} were selected {how}.")
        sentences += ["Worklists showed neither arm nor risk."] * bool(arm.subjects)
    model, predictors = _MODELS.get(settings.model, settings.model), counted(snapshot.X.shape[1], "predictor")
    sentences += [f"The model was {model} on {predictors}.", *_sources(snapshot)]
    return " ".join(sentences + (_estimates(evaluation) if arm.subjects else [_NO_ESTIMATES]))


def _sources(snapshot: Snapshot) -> list[str]:
    source = snapshot.answers["source"]
    sentences = {
        "Follow-up known at enrolment was declared to be gathered alike for all, and counted in full.": (
            source == Source.START
        ),
        "A source declared complete for the whole cohort counted in full.": source == Source.COMPLETE,
        "Unsolicited information entered the analysis only when its subject was drawn in the usual way, and "
        "then with the same chance of success as a call.": is_held(snapshot.answers),
    }
    return [sentence for sentence, answers in sentences.items() if answers.any()]


def _estimates(evaluation: Evaluation) -> list[str]:
    arm, sentences = evaluation.arm, []
    if any(state.incidence.known for state in evaluation.survival):
        what = "Cumulative incidence" if evaluation.judge.arm.competing else "Survival"
        intervals = (
            "profile-likelihood intervals"
            if arm.intervals
            else "Wilson intervals on its delta-method variance"
        )
        sentences.append(
            f"{what} was estimated in the validation arm alone ({arm.answered:,} with follow-up, "
            f"{counted(arm.events, 'event')}) by {estimator_name(evaluation.judge.arm.sample)}, "
            f"with 95% {intervals}."
        )
        if arm.lost + arm.not_reached:
            sentences.append(
                f"Subjects of that arm who were lost ({arm.lost:,}) or not reached ({arm.not_reached:,}) "
                "were censored at their last known follow-up; worst-case and best-case bounds assume that "
                "all or none of them had the event."
            )
    if evaluation.c_index.known and evaluation.horizon is not None:
        sentences.append(
            "The model was fitted without the validation arm and assessed on it up to "
            f"{show_span(evaluation.horizon, evaluation.unit)}, by Uno's concordance and the Brier score, "
            "with inverse probability of censoring weights and 95% intervals on the logit scale."
            + " Subjects with a competing event counted as never having the event." * bool(arm.other_events)
            + " Times known within a narrow interval were set to its midpoint." * bool(arm.intervals)
        )
    elif evaluation.calibration.ratio.known and evaluation.horizon is not None:
        sentences.append(
            "The model was fitted without the validation arm and assessed on it at "
            f"{show_span(evaluation.horizon, evaluation.unit)}"
            + ", by the Brier score with a 95% interval on the logit scale" * evaluation.brier.known
            + "."
        )
    if evaluation.calibration.ratio.known:
        sentences.append(
            "Calibration was assessed in the validation arm as observed over mean predicted risk."
        )
    return sentences
