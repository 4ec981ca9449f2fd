"""Checksums that tell whether a resumed simulation has the data and the code that it began with."""

import hashlib
from collections.abc import Iterable
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib
import numpy as np
import pandas as pd


def data_checksum(X: pd.DataFrame, *arrays: np.ndarray[Any, Any] | None) -> str:
    """SHA-256 of the names, kinds and values of the columns, and of further arrays."""
    digest = hashlib.sha256(repr([(str(name), kind.kind) for name, kind in X.dtypes.items()]).encode())
    digest.update(pd.util.hash_pandas_object(X, index=False).to_numpy().tobytes())
    for array in arrays:
        digest.update(b"none" if array is None else array.tobytes())
    return digest.hexdigest()


def part_checksum(part: object) -> str:
    """A checksum of a user's strategy, model or oracle: its own code and settings, not what it calls."""
    return hashlib.sha256(repr(_outline(part, ())).encode()).hexdigest()[:16]


def _outline(thing: Any, parents: tuple[int, ...]) -> object:
    """Nested lists whose ``repr`` is the same in every process, which neither pickles nor ``repr`` are."""
    if thing is None or isinstance(thing, str | bytes | int | float | ModuleType):
        return getattr(thing, "__name__", thing)
    if id(thing) in parents:
        return "itself"
    if isinstance(thing, np.ndarray | np.generic | np.random.RandomState | pd.DataFrame | pd.Series):
        return joblib.hash(thing)
    outlines = [_outline(each, (*parents, id(thing))) for each in _contents(thing)]
    return sorted(outlines, key=repr) if isinstance(thing, set | frozenset | dict) else outlines


def _contents(thing: Any) -> Iterable[Any]:
    match thing:
        case list() | tuple() | set() | frozenset():
            return thing
        case dict():
            return thing.items()
        case CodeType():
            return thing.co_code, thing.co_consts, thing.co_names
        case FunctionType():
            closure = [cell.cell_contents for cell in thing.__closure__ or ()]
            return thing.__code__, thing.__defaults__, thing.__kwdefaults__, closure
        case MethodType():
            return thing.__func__, thing.__self__
        case partial():
            return thing.func, thing.args, thing.keywords
        case type():
            methods = {name: each for name, each in vars(thing).items() if isinstance(each, FunctionType)}
            return thing.__qualname__, {name: method.__code__ for name, method in methods.items()}
    settings = (
        thing.get_params(deep=False) if hasattr(thing, "get_params") else getattr(thing, "__dict__", {})
    )
    return type(thing), getattr(thing, "__name__", None), settings
