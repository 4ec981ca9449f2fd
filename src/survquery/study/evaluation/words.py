"""Numbers as a sentence needs them."""

from survquery.tables.text import counted


def show_span(time: float, unit: str) -> str:
    """Such as ``365 days``, or ``time 2.5`` where the unit is not known."""
    unit = unit.removesuffix("s") if time == 1 and len(unit) > 2 else unit
    return f"{time:,.10g} {unit}" if unit else f"time {time:,.10g}"


def show_amount(amount: float, in_money: bool) -> str:
    """A part of the budget."""
    if in_money:
        return f"{amount:,.{2 if 0 < amount < 10 else 0}f} of the budget"
    return counted(round(amount), "query", "queries")
