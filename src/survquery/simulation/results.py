"""The results of a simulation, as data frames and as files."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd

from survquery.errors import InputError
from survquery.simulation.comparison import summarise

#: One run's columns, under "rounds" and "queries".
Record: TypeAlias = dict[str, dict[str, list[Any]]]

MANIFEST = "settings.json"
FORMAT = "survquery simulation 1"

_KEY_TYPES = {"dataset": str, "model": str, "strategy": str, "repeat": int, "fold": int}
_COLUMNS: dict[str, dict[str, type]] = {
    "curves": {"round_number": int, "queries": int, "c_index": float},
    "rounds": {"round_number": int, "cost": float, "events": int, "integrated_brier_score": float},
    "queries": {"n_queries": int, "subjects": int, "exhausted": int},
}
TABLES = (*_COLUMNS, "summary")


class Key(NamedTuple):
    """Names one run."""

    dataset: str
    model: str
    strategy: str
    repeat: int
    fold: int


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """What :func:`survquery.simulate` found.

    ``curves``, ``rounds``, ``queries`` and ``seconds`` start with the columns ``dataset``, ``model``,
    ``strategy``, ``repeat`` and ``fold``. The benchmark, ``fully-labelled``, has one row a fold.

    Attributes
    ----------
    curves : DataFrame
        For each ``round_number``, the ``queries`` since the starting set and the test fold's ``c_index``.
    rounds : DataFrame
        For the same rows, the ``cost`` so far, the ``events`` known and, if asked for, the
        ``integrated_brier_score``.
    queries : DataFrame
        How many ``subjects`` of the starting pool were asked ``n_queries`` times, and how many of those
        ended ``exhausted``.
    datasets : DataFrame
        The size and checksum of each cohort.
    settings, versions : dict
        What decided the results.
    seconds : DataFrame
        The wall time of each run that this call made. It is not saved.
    """

    curves: pd.DataFrame
    rounds: pd.DataFrame
    queries: pd.DataFrame
    datasets: pd.DataFrame
    settings: dict[str, Any]
    versions: dict[str, str]
    seconds: pd.DataFrame = field(default_factory=lambda: seconds_table({}))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each dataset, model and strategy, with its ``mean_c_index``."""
        return summarise(self.curves)

    def __repr__(self) -> str:
        return self.summary.to_string(index=False, float_format="{:.3f}".format)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """Read the results that a simulation saved in ``folder``."""
        folder = Path(folder)
        manifest = read_manifest(folder)
        if manifest is None:
            raise InputError(f"{folder} holds no results. Give the --out folder of `survquery simulate`.")
        if not all((folder / f"{name}.csv").exists() for name in _COLUMNS):
            raise InputError(
                f"The simulation in {folder} is not finished. Run its command again to carry on."
            )
        return cls._of(manifest, {name: _read_table(folder, name) for name in _COLUMNS})

    @classmethod
    def assemble(cls, manifest: dict[str, Any], records: Mapping[Key, Record]) -> Self:
        """Join the records of all runs, in their order."""
        rounds = _stack({key: record["rounds"] for key, record in records.items()})
        rounds["round_number"] = rounds.groupby(list(_KEY_TYPES), sort=False).cumcount()
        queries = _stack({key: record["queries"] for key, record in records.items()})
        sources = {"curves": rounds, "rounds": rounds, "queries": queries}
        types = {name: _KEY_TYPES | columns for name, columns in _COLUMNS.items()}
        return cls._of(
            manifest, {name: sources[name][list(each)].astype(each) for name, each in types.items()}
        )

    @classmethod
    def _of(cls, manifest: dict[str, Any], tables: dict[str, pd.DataFrame]) -> Self:
        datasets = pd.DataFrame(manifest["datasets"])
        return cls(**tables, datasets=datasets, settings=manifest["settings"], versions=manifest["versions"])


def seconds_table(seconds: Mapping[Key, float]) -> pd.DataFrame:
    """The wall times of some runs."""
    return pd.DataFrame([(*key, value) for key, value in seconds.items()], columns=[*_KEY_TYPES, "seconds"])


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """The settings, datasets and versions saved in a folder, or None if it has none of ours."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("format") == FORMAT else None


def _stack(parts: Mapping[Key, dict[str, list[Any]]]) -> pd.DataFrame:
    names = list(next(iter(parts.values())))
    keys = pd.DataFrame(list(parts), columns=list(_KEY_TYPES))
    keys = keys.loc[keys.index.repeat([len(part[names[0]]) for part in parts.values()])]
    columns = {name: np.concatenate([part[name] for part in parts.values()]) for name in names}
    return keys.reset_index(drop=True).assign(**columns)


def _read_table(folder: Path, name: str) -> pd.DataFrame:
    path, types = folder / f"{name}.csv", _KEY_TYPES | _COLUMNS[name]
    try:
        # As text first: older pandas rounds the last digit of a number that it parses itself.
        text = pd.read_csv(path, usecols=list(types), dtype=str, keep_default_na=False, na_values=[""])
        return text.astype(types)
    except ValueError as error:
        raise InputError(
            f"{path} is not as the simulation wrote it ({error}). Move it away, and run the same "
            "simulation again to write it anew."
        ) from None
