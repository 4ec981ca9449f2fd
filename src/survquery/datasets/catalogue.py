"""Find a dataset by its name."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from survquery.datasets import nhanes, survset
from survquery.datasets.dataset import Dataset
from survquery.datasets.synthetic import make_synthetic
from survquery.errors import InputError, MissingExtraError, unknown_name

#: The noise and seed of each generated cohort.
_SYNTHETIC = {"synthetic-1": (0.01, 1), "synthetic-2": (0.3, 2)}
PAPER_DATASETS = ("Framingham", "grace", "rott2", "UnempDur", "vlbw", nhanes.NAME, *_SYNTHETIC)
_SIZES = ["subjects", "predictors", "events"]


def load_dataset(name: str) -> Dataset:
    """Load a named cohort, as in ``X, y = load_dataset("grace")``.

    Parameters
    ----------
    name : str
        A name from :func:`list_datasets`, in any letter case. SurvSet's cohorts need the ``datasets``
        extra, and ``NHANES`` is downloaded on first use.
    """
    known = _spelling(name)
    if known is None:
        raise _unknown(name)
    if known in _SYNTHETIC:
        noise, seed = _SYNTHETIC[known]
        return replace(make_synthetic(noise=noise, random_state=seed), name=known)
    return nhanes.load() if known == nhanes.NAME else survset.load(known)


def is_dataset(name: str) -> bool:
    """Whether a name is known, even if :func:`load_dataset` would refuse the cohort."""
    return _spelling(name) is not None


def expand_names(names: Iterable[str]) -> list[str]:
    """Replace ``paper`` by the paper's eight names, and ``survset`` by those of its usable cohorts.

    Other words stay as they are, and repeats are dropped.
    """
    expanded: list[str] = []
    for name in names:
        if name.casefold() == "paper":
            expanded += PAPER_DATASETS
        elif name.casefold() == "survset":
            expanded += [cohort for cohort in survset.names() if not _describe(cohort).get("problem")]
        else:
            expanded.append(name)
    return list(dict.fromkeys(expanded))


def list_datasets() -> pd.DataFrame:
    """Describe every named cohort, the paper's first, without downloading anything.

    Returns
    -------
    DataFrame
        ``dataset``; the numbers of ``subjects``, ``predictors`` and ``events``; whether the ``paper`` uses
        it; its ``source``; and the ``problem`` that keeps it from loading, or an empty string.
    """
    rows = [
        {"dataset": name, "paper": name in PAPER_DATASETS, "source": "SurvSet", "problem": ""}
        | _describe(name)
        for name in _names()
    ]
    table = pd.DataFrame(rows, columns=["dataset", *_SIZES, "paper", "source", "problem"])
    return table.astype(dict.fromkeys(_SIZES, "Int64"))


def _describe(name: str) -> dict[str, Any]:
    if name == nhanes.NAME:
        return {**nhanes.SIZE, "source": nhanes.SOURCE}
    try:
        dataset = load_dataset(name)
    except survset.UnusableCohortError as error:
        return {"problem": error.reason}
    except MissingExtraError:
        return {"problem": "it needs the 'datasets' extra"}
    sizes = (*dataset.X.shape, dataset.y["event"].sum())
    return {**dict(zip(_SIZES, sizes, strict=True)), "source": dataset.source}


def _names() -> list[str]:
    try:
        return list(dict.fromkeys([*PAPER_DATASETS, *survset.names()]))
    except MissingExtraError:
        return list(PAPER_DATASETS)


def _spelling(name: str) -> str | None:
    return {known.casefold(): known for known in _names()}.get(str(name).casefold())


def _unknown(name: str) -> InputError:
    if str(name).casefold() in ("paper", "survset"):
        return InputError(f"{name!r} names several datasets. Load each of expand_names([{name!r}]) in turn.")
    error = unknown_name("dataset", name, _names())
    try:
        survset.names()
    except MissingExtraError as missing:
        return InputError(f"{error} {missing}")
    return error
