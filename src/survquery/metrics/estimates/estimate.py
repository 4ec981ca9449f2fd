"""A figure with its 95% interval, or the reason why there is none."""

from dataclasses import dataclass
from typing import Self

#: The normal quantile of a two-sided 95% interval.
Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval. All three are None where ``reason`` says why."""

    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str = ""

    @property
    def known(self) -> bool:
        """Whether there is a figure."""
        return self.estimate is not None

    def rescaled(self, factor: float, offset: float = 0.0) -> Self:
        """The estimate of ``offset + factor * figure``."""
        if self.estimate is None or self.low is None or self.high is None:
            return self
        low, high = sorted((offset + factor * self.low, offset + factor * self.high))
        return type(self)(offset + factor * self.estimate, low, high)

    def complement(self) -> Self:
        """The estimate of one minus the figure."""
        return self.rescaled(-1.0, 1.0)

    def text(self, *, percent: bool = False) -> str:
        """Such as ``0.741 (0.682 to 0.793)``."""
        if not self.known:
            return "not estimated"
        form = ".1%" if percent else ".3f"
        return f"{self.estimate:{form}} ({self.low:{form}} to {self.high:{form}})"

    def to_dict(self) -> dict[str, float | None]:
        """The three numbers, for JSON."""
        return {"estimate": self.estimate, "low": self.low, "high": self.high}


def wilson(share: float, variance: float, n: float, quantile: float = Z_95) -> Estimate:
    """Wilson's interval for a share, at the sample size that would give it this variance.

    A share of 0 or 1 has no variance to go by, and ``n`` stands in.
    """
    share = min(max(float(share), 0.0), 1.0)
    spread = share * (1 - share)
    pull = quantile**2 * (variance / spread if min(variance, spread) > 1e-14 else 1 / max(n, 1))
    reach = (pull * spread + pull**2 / 4) ** 0.5
    low, high = (float((share + pull / 2 + side) / (1 + pull)) for side in (-reach, reach))
    return Estimate(share, min(max(low, 0.0), share), max(min(high, 1.0), share))
