"""Named cohorts whose outcomes are known, for simulations and benchmarks."""

from survquery.datasets.catalogue import PAPER_DATASETS, expand_names, is_dataset, list_datasets, load_dataset
from survquery.datasets.dataset import Dataset
from survquery.datasets.nhanes import DownloadError
from survquery.datasets.synthetic import make_synthetic

__all__ = [
    "PAPER_DATASETS",
    "Dataset",
    "DownloadError",
    "expand_names",
    "is_dataset",
    "list_datasets",
    "load_dataset",
    "make_synthetic",
]
