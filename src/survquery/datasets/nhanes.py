"""The NHANES I follow-up cohort, downloaded once and checked on every use."""

import os
from pathlib import Path

import pandas as pd

from survquery.datasets.dataset import Dataset
from survquery.errors import SurvqueryError
from survquery.outcome import make_outcome

NAME = "NHANES"
SOURCE = "NHANES I follow-up (US National Center for Health Statistics), as prepared by the shap project"
ADDRESS = "https://raw.githubusercontent.com/shap/shap/df974a1966294b9c7acebb1373fd6dc5445d1d3d/data/"
CHECKSUMS = {
    "NHANESI_subset_X.csv": "cef5336deb83640da63adb3a36ddd436da49f685480c87a37c8b2959602bcb99",
    "NHANESI_subset_y.csv": "a26b0d295c0bbad0aa8034be8598274e35bd43c98e5a25cfcb407453cae4d7aa",
}
#: The checksums fix these, so the cohort can be listed without a download.
SIZE = {"subjects": 9932, "predictors": 18, "events": 3473}
CACHE_VARIABLE = "SURVQUERY_DATA"

_CATEGORIES = ["Race", "Sex"]
# Codes, not measurements: hundreds of rows hold each, beyond the top of the scale (69.9 and 998).
_MISSING_CODES = {"Red blood cells": [77.7, 88.8], "Poverty index": [999.0]}


class DownloadError(SurvqueryError):
    """A dataset is not in the cache and could not be fetched."""


def load() -> Dataset:
    """Read the cohort, with times in years."""
    X, outcomes = (pd.read_csv(path, index_col=0).reset_index(drop=True) for path in _fetch())
    for column, codes in _MISSING_CODES.items():
        X[column] = X[column].mask(X[column].round(1).isin(codes))
    X[_CATEGORIES] = X[_CATEGORIES].astype(int).astype("category")
    signed_time = outcomes["y"].to_numpy()
    return Dataset(NAME, X, make_outcome(abs(signed_time), signed_time > 0), SOURCE)


def _fetch() -> list[str]:
    import pooch

    folder = Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("survquery")).expanduser().absolute()
    cache = pooch.create(path=folder, base_url=ADDRESS, registry=CHECKSUMS)
    try:
        return [cache.fetch(name) for name in CHECKSUMS]
    except (OSError, ValueError) as error:  # Pooch raises ValueError for a wrong checksum.
        raise DownloadError(_what_to_do(folder, error)) from error


def _what_to_do(folder: Path, error: Exception) -> str:
    import pooch
    from requests import RequestException

    if isinstance(error, RequestException):
        reply = error.response
        cause = "no connection" if reply is None else f"the server answered {reply.status_code}"
    elif isinstance(error, OSError):
        cause = f"the folder can't be used: {error.strerror or error}"
    else:
        cause = "the file that arrived has the wrong checksum"
    lines = [f"Could not download {NAME} ({cause}). Try again, or fetch these files yourself:"]
    for name, checksum in CHECKSUMS.items():
        damaged = os.access(folder / name, os.R_OK) and pooch.file_hash(folder / name) != checksum
        lines.append(f"  {ADDRESS}{name}" + ("  (the copy in the folder is damaged)" if damaged else ""))
    lines += ["Put them, unchanged, into the folder", f"  {folder}"]
    lines.append(f"or name the folder that holds them in the environment variable {CACHE_VARIABLE}.")
    return "\n".join(lines)
