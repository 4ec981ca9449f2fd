"""The settings of a simulation: presets, arms and sizes, all checked before any work starts."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any, NamedTuple, Self

from survquery.errors import InputError, LimitError, unknown_name
from survquery.models import make_model
from survquery.simulation.chance import MIN_START_EVENTS
from survquery.simulation.cohorts import KnownCohort
from survquery.simulation.comparison import BENCHMARK
from survquery.simulation.fingerprint import part_checksum
from survquery.simulation.oracles import ORACLES, CalendarOracle, Oracle, make_oracle, oracle_name
from survquery.strategies import PAPER_STRATEGIES, find_strategy

#: The most rows of learning curves: some 200 times the paper's study.
MAX_CURVE_ROWS = 10_000_000
MAX_RUNS = 100_000


@dataclass(frozen=True)
class Preset:
    """The values of the settings that are not given."""

    arms: tuple[tuple[str, str], ...]
    oracle: str
    rounds: int
    batch_size: str
    start_size: str = "5%"
    folds: int = 5

    def protocol(self, **given: Any) -> "Protocol":
        """These settings, but for those that are given and not None."""
        settings = {name: value for name, value in vars(self).items() if name != "arms"}
        settings |= {name: value for name, value in given.items() if value is not None}
        settings["oracle"] = make_oracle(settings["oracle"])
        for name in ("batch_size", "start_size"):
            settings[name] = Size.parse(settings[name], name.replace("_", " "))
        return Protocol(**settings)


PRESETS = {
    "default": Preset(
        (("default", "default"), ("forest", "variance+density"), ("default", "random")), "window", 100, "2%"
    ),
    "paper": Preset(tuple(("forest", name) for name in PAPER_STRATEGIES), "fraction", 200, "1%"),
}


def find_preset(name: str | None) -> Preset:
    """The preset of that name, or the default one."""
    if name is not None and name not in PRESETS:
        raise unknown_name("preset", name, PRESETS)
    return PRESETS[name or "default"]


@dataclass(frozen=True)
class Size:
    """A number of subjects: a count, or a percentage of some whole."""

    amount: float
    is_percent: bool

    @classmethod
    def parse(cls, given: object, what: str) -> Self:
        """Read ``20``, ``"20"``, ``"1%"`` or ``0.01``."""
        text = str(given).strip()
        try:
            number = float(text.removesuffix("%"))
        except ValueError:
            number = 0
        if text.endswith("%"):
            if 0 < number <= 100:
                return cls(number, is_percent=True)
        elif 0 < number < 1:
            return cls(round(100 * number, 10), is_percent=True)
        elif number >= 1 and number.is_integer():
            return cls(number, is_percent=False)
        raise InputError(f"The {what} is {given!r}. Give a count such as 20, or a share such as 1%.")

    def of(self, whole: int) -> int:
        """The count, from 1 to ``whole``."""
        return max(min(round(whole * self.amount / 100 if self.is_percent else self.amount), whole), 1)

    def to_json(self) -> int | str:
        """As a user would give it."""
        return f"{self.amount:.10g}%" if self.is_percent else int(self.amount)


class Part(NamedTuple):
    """A model or a strategy, and what the results call it."""

    label: str
    value: Any


def choose_arms(preset: Preset, models: Any, strategies: Any, arms: Any) -> list[tuple[Part, Part]]:
    """Pairs of a model and a strategy. If only models or strategies are given, the preset has the rest."""
    if arms is not None and (models is not None or strategies is not None):
        raise InputError("Give either arms, or models and strategies to cross, but not both.")
    if arms is None and models is None and strategies is None:
        arms = preset.arms
    elif arms is None:
        models = _listed(preset.arms[0][0] if models is None else models)
        strategies = _listed([name for _, name in preset.arms] if strategies is None else strategies)
        arms = [(model, strategy) for model in models for strategy in strategies]
    arms = list(arms)
    if not arms or not all(isinstance(arm, tuple | list) and len(arm) == 2 for arm in arms):
        raise InputError("Give at least one arm, and each as a pair, as in arms=[('forest', 'random')].")
    chosen_models = _labelled([model for model, _ in arms], "model")
    chosen_strategies = _labelled([strategy for _, strategy in arms], "strategy")
    for model, strategy in zip(chosen_models, chosen_strategies, strict=True):
        make_model(model.value)
        find_strategy(strategy.value)
    pairs = zip(chosen_models, chosen_strategies, strict=True)
    return list({(model.label, strategy.label): (model, strategy) for model, strategy in pairs}.values())


def _listed(given: Any) -> list[Any]:
    if isinstance(given, Mapping):
        return list(given.items())
    # Ensembles and pipelines can be iterated over too.
    several = isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "fit")
    return list(given) if several else [given]


def _labelled(given: list[Any], kind: str) -> list[Part]:
    parts = [Part(str(each[0]), each[1]) if isinstance(each, tuple) else _named(each) for each in given]
    seen: dict[str, Any] = {BENCHMARK: None}
    for label, value in parts:
        first = seen.setdefault(label, value)
        if first is not value and not (isinstance(value, str) and first == value):
            raise InputError(
                f"The label {label!r} is taken, by the benchmark or by another {kind}. "
                "Leave it out, or give each its own, as in {'first': one, 'second': other}."
            )
    return parts


def _named(value: Any) -> Part:
    return Part(value if isinstance(value, str) else getattr(value, "__name__", type(value).__name__), value)


@dataclass(frozen=True)
class Protocol:
    """What all runs of a simulation share."""

    oracle: Oracle
    rounds: int
    batch_size: Size
    start_size: Size
    folds: int
    repeats: int = 1
    seed: int = 0
    brier_every: int | None = None

    def __post_init__(self) -> None:
        for name, least in {"rounds": 0, "folds": 2, "repeats": 1, "seed": 0, "brier_every": 1}.items():
            value = getattr(self, name)
            if value is None and name == "brier_every":
                continue
            if not isinstance(value, Integral) or int(value) < least:
                raise InputError(f"{name} is {value!r}, but must be a whole number, {least} or more.")
            object.__setattr__(self, name, int(value))

    def sizes(self, n_training: int) -> tuple[int, int]:
        """The sizes of the starting set and of a batch, in a training fold of that size."""
        start = max(self.start_size.of(n_training), MIN_START_EVENTS)
        return start, self.batch_size.of(n_training - start)

    def smallest_training_fold(self, n: int) -> int:
        """How many of ``n`` subjects, or of ``n`` events, every training fold holds."""
        return n - -(-n // self.folds)

    def problem(self, cohort: KnownCohort) -> str:
        """Why the cohort can't be simulated, or an empty string."""
        events, n_training = cohort.n_events, self.smallest_training_fold(len(cohort.y))
        if events < self.folds or self.smallest_training_fold(events) < MIN_START_EVENTS:
            return (
                f"its {events} events are too few for {self.folds} folds: each test fold needs 1, and each "
                f"training fold {MIN_START_EVENTS}. Check the event value, or choose other --folds"
            )
        if self.sizes(n_training)[0] >= n_training:
            return f"the starting set takes all {n_training:,} training subjects. Give a smaller --start-size"
        if self.brier_every and cohort.n_other_events:
            return "the Brier score here is for one kind of event, and it has two. Leave out brier_every"
        ours = oracle_name(self.oracle) in ORACLES
        if cohort.entry is not None and ours and not isinstance(self.oracle, CalendarOracle):
            return "its times of entry need a calendar. Use --oracle calendar, or leave out --entry"
        return ""

    def check(self, cohorts: list[KnownCohort], n_arms: int) -> None:
        """Refuse what could not be finished."""
        for cohort in cohorts:
            if problem := self.problem(cohort):
                raise InputError(f"{cohort.name} can't be simulated: {problem}.")
        if (runs := len(cohorts) * n_arms * self.repeats * self.folds) > MAX_RUNS:
            raise LimitError(f"That makes {runs:,} runs, and the limit is {MAX_RUNS:,}. Use fewer --repeats.")
        if (rows := runs * (self.rounds + 1)) > MAX_CURVE_ROWS:
            raise LimitError(
                f"The learning curves would have {rows:,} rows, and the limit is {MAX_CURVE_ROWS:,}. "
                "Use fewer --rounds with a larger --batch-size, or fewer --repeats."
            )

    def to_json(self, arms: list[tuple[Part, Part]], *, benchmark: bool) -> dict[str, Any]:
        """Everything but the data that decides the results."""
        name = oracle_name(self.oracle)
        parts = {
            f"{kind} {label}": value if isinstance(value, str) else part_checksum(value)
            for arm in arms
            for kind, (label, value) in zip(("model", "strategy"), arm, strict=True)
            if not isinstance(value, str) or value != label
        }
        options = asdict(self.oracle) if name in ORACLES else {}
        return vars(self) | {
            "oracle": name,
            "oracle_settings": {
                key: None if value is None else float(value) for key, value in options.items()
            },
            "arms": [[model.label, strategy.label] for model, strategy in arms],
            "batch_size": self.batch_size.to_json(),
            "start_size": self.start_size.to_json(),
            "benchmark": bool(benchmark),
            "parts": parts if name in ORACLES else parts | {f"oracle {name}": part_checksum(self.oracle)},
        }
