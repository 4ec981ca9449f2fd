"""What the benchmarks share: a stopwatch, and Markdown tables."""

import time


def timed(function, *args, **kwargs):
    """The seconds that a call took, and its result."""
    start = time.perf_counter()
    result = function(*args, **kwargs)
    return time.perf_counter() - start, result


def print_header(*names):
    print_row(*names)
    print_row(*["---"] * len(names))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def milliseconds(seconds):
    return f"{seconds * 1e3:,.{1 if seconds < 0.1 else 0}f}"
