"""Outcomes, and the rules that labels obey."""

from survquery.outcome.arrays import as_flags, as_numbers, check_outcome, make_outcome, split_outcome
from survquery.outcome.labels import Conflict, Labels

__all__ = ["Conflict", "Labels", "as_flags", "as_numbers", "check_outcome", "make_outcome", "split_outcome"]
