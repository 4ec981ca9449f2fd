"""Grow survival trees on binned predictors.

Rows are sorted once, latest time first, and stable partitions keep every node in that order. One
pass then gives a node's risk sets. The log-rank numerator ``U`` of a cut is the sum, over the rows
on its left, of their martingale residuals. With ``n`` at risk and ``d`` events at a time, ``l`` at
risk on the left, and ``c = d (n - d) / (n^2 (n - 1))``, its variance is ``sum(c n l) - sum(c l^2)``.
The first sum, called the exposure, also adds up row by row, so a histogram scores all cuts at once.

The fast criterion takes ``l / n`` to be the same at all times, which turns the variance into
``E_left E_right / E`` for exposures ``E``. The exact one computes the second sum.

The steps call each other, so they share a file: see :mod:`survquery._kernel`.
"""

from typing import Any

import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from survquery._kernel import kernel, subkernel
from survquery.models.trees.layout import CATEGORICAL, MISSING_GOES_RIGHT, TEST_BITS, Trees
from survquery.models.trees.workspace import Positions, Rules, Sample, Workspace

#: A variance below this share of the node's exposure is rounding error.
NO_VARIANCE = 1e-11
#: Up to this many levels, a category competes with other columns on its plain statistic.
FREE_LEVELS = 4
#: The squared statistic that each further level gains on pure noise: ``2 / pi`` on average, plus a margin.
NOISE_PER_LEVEL = 0.85

ONE = np.uint64(1)


@intrinsic
def _lowest_bit(typing_context: Any, word: Any) -> Any:
    """The position of the lowest bit that is set, in one instruction."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return word(word), generate


@subkernel
def _draw(state: NDArray[np.uint64], n: int) -> np.uint64:
    """A number below ``n``, from a SplitMix64 stream."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((z >> np.uint64(32)) * np.uint64(n)) >> np.uint64(32)


@kernel
def grow_trees(
    sample: Sample,
    rules: Rules,
    seeds: NDArray[np.uint64],
    bags: NDArray[np.uint8],
    work: Workspace,
    trees: Trees,
) -> None:
    """Grow a tree for each seed into ``trees``.

    ``bags``, of shape (n_trees, n), holds how often each tree uses each row. A bag that comes in
    empty is filled with a bootstrap sample.
    """
    for tree in range(len(seeds)):
        work.state[0] = seeds[tree]
        bag = bags[tree]
        if bag[0] == 0:
            for _ in range(len(bag)):
                bag[_draw(work.state, len(bag))] += 1
        n_rows = 0
        for row in range(len(bag)):
            work.whole.weight[row] = bag[row] * sample.weight[row]
            work.rows[n_rows] = row
            n_rows += bag[row] > 0
        for column in range(len(work.columns)):
            work.columns[column] = column
        _grow_tree(rules, n_rows, work, trees, tree)


@subkernel
def _grow_tree(rules: Rules, n_rows: int, work: Workspace, trees: Trees, tree: int) -> None:
    first_node, first_mask, first_jump = trees.starts[tree, 0], trees.starts[tree, 1], trees.starts[tree, 2]
    stack = work.stack
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, 0, n_rows, 0
    n_waiting, n_nodes, n_masks, n_jumps = 1, 1, 0, 0
    copied_stop = 0
    while n_waiting:
        n_waiting -= 1
        node = trees.nodes[first_node + stack[n_waiting, 0]]
        start, stop, depth = stack[n_waiting, 1], stack[n_waiting, 2], stack[n_waiting, 3]
        rows = work.rows[start:stop]
        # Left children go first, so a subtree is finished before ``start`` passes its last row.
        if start >= copied_stop and _worth_copying(len(rows), depth, rules, work):
            _copy_rows(rows, work.whole, work.part)
            copied_stop = stop
        sample = work.part if start < copied_stop else work.whole
        n_times = _count_events(sample, rows, work)

        column, n_bins, cut = -1, 0, 0
        if n_times and depth < rules.max_depth and len(rows) >= rules.min_split:
            column, n_bins, cut = _best_split(sample, rules, rows, n_times, work)
        if column < 0:
            node["value"] = _write_leaf(sample, n_times, work, trees, first_jump + n_jumps)
            node["test"], node["child"] = n_times, ~n_jumps
            n_jumps += n_times
            continue

        order = work.best_order[:n_bins]
        middle = start + _partition(sample.codes[column], order, cut, rows, work)
        larger_right = stop - middle > middle - start
        node["child"] = n_nodes
        if sample.categorical[column]:
            size = (sample.starts[column + 1] - sample.starts[column] + 63) // 64
            mask = trees.masks[first_mask + n_masks : first_mask + n_masks + size]
            _write_mask(mask, order, cut, larger_right)
            node["value"], node["test"] = n_masks, column << TEST_BITS | CATEGORICAL
            n_masks += size
        else:
            # Halfway between the nearest values; bin 0 is at minus infinity, so all numbers lie right of it.
            below = sample.bounds[sample.starts[column] + order[cut], 1]
            above = sample.bounds[sample.starts[column] + order[cut + 1], 0]
            halfway = below / 2 + above / 2
            missing_right = order[n_bins - 1] == 0 or (order[0] != 0 and larger_right)
            node["value"] = halfway if halfway < above else below
            node["test"] = column << TEST_BITS | MISSING_GOES_RIGHT * missing_right
        for side in range(2):
            waiting = stack[n_waiting + side]
            waiting[0], waiting[3] = n_nodes + 1 - side, depth + 1
            waiting[1], waiting[2] = (start, middle) if side else (middle, stop)
        n_waiting += 2
        n_nodes += 2
    trees.starts[tree + 1, 0] = first_node + n_nodes
    trees.starts[tree + 1, 1] = first_mask + n_masks
    trees.starts[tree + 1, 2] = first_jump + n_jumps


@subkernel
def _worth_copying(n_rows: int, depth: int, rules: Rules, work: Workspace) -> bool:
    """Whether a node fits in ``work.part``, and its subtree's scattered reads would cost more than a copy."""
    n_reads = min(rules.max_depth - depth, 12) * (rules.max_features + 3)
    return n_rows <= len(work.part.keys) and 4 * n_reads > len(work.columns)


@subkernel
def _copy_rows(rows: Positions, whole: Sample, part: Sample) -> None:
    """Move a node's scattered rows side by side, where they stay in the cache, and renumber them."""
    for first in range(0, len(rows), 32):
        some = rows[first : first + 32]
        for column in range(len(whole.codes)):
            codes = part.codes[column, first:]
            for i in range(len(some)):
                codes[i] = whole.by_row[some[i], column]
    for i in range(len(rows)):
        part.keys[i], part.weight[i], rows[i] = whole.keys[rows[i]], whole.weight[rows[i]], i


@subkernel
def _count_events(sample: Sample, rows: Positions, work: Workspace) -> int:
    """Tabulate the node's event times, and return how many there are."""
    n_times, at_risk, events, previous = np.uint32(0), 0.0, 0.0, np.uint32(1)
    for i in range(len(rows)):
        key, weight = sample.keys[rows[i]], sample.weight[rows[i]]
        # A time is complete after its last event. Until then, each row overwrites its entry.
        n_times = np.uint32(n_times + (~previous & (key != previous)))
        previous = key
        event_weight = weight * (~key & 1)
        at_risk += weight
        events += event_weight
        time, row = work.times[n_times], work.node[i]
        time["key"], time["at_risk"], time["events"] = key, at_risk, events
        row["residual"], row["weight"], row["time"] = event_weight, weight, n_times
    return int(n_times + (~previous & 1))


@subkernel
def _events_at(work: Workspace, time: int) -> float:
    return work.times[time]["events"] - (work.times[time - 1]["events"] if time else 0.0)


@subkernel
def _write_leaf(sample: Sample, n_times: int, work: Workspace, trees: Trees, first: int) -> float:
    """Store the jumps of the leaf's curves, and return its risk."""
    risk = 0.0
    for time in range(n_times):
        jump = first + n_times - 1 - time
        position = int(work.times[time]["key"]) // 2 - 1
        step = min(_events_at(work, time) / work.times[time]["at_risk"], 1.0)
        risk += step * (sample.n_times - position)
        trees.jump_time[jump], trees.hazard[jump], trees.later_risk[jump] = position, step, risk
    hazard, survival = 0.0, 1.0
    for jump in range(first, first + n_times):
        survival *= 1.0 - trees.hazard[jump]
        hazard += trees.hazard[jump]
        trees.hazard[jump], trees.survival[jump] = hazard, survival
    return risk


@subkernel
def _write_mask(mask: NDArray[np.uint64], order: Positions, cut: int, larger_right: bool) -> None:
    """Levels that the node has not seen go with the larger child."""
    for word in range(len(mask)):
        mask[word] = ~np.uint64(0) if larger_right else np.uint64(0)
    for place in range(len(order)):
        if (place > cut) != larger_right:
            mask[order[place] >> 6] ^= ONE << np.uint64(order[place] & 63)


@subkernel
def _partition(
    codes: NDArray[np.uint16], order: Positions, cut: int, rows: Positions, work: Workspace
) -> int:
    """Move the rows of the bins up to ``cut`` to the front, keeping each side's order, and count them."""
    for place in range(len(order)):
        work.bin_start[order[place]] = place > cut
    n_right = np.uint64(0)
    for i in range(len(rows)):
        row = rows[i]
        rows[np.uint64(i) - n_right] = work.spare[n_right] = row
        n_right += work.bin_start[codes[row]]
    right = rows[len(rows) - np.int64(n_right) :]
    for i in range(len(right)):
        right[i] = work.spare[i]
    return len(rows) - len(right)


@subkernel
def _best_split(
    sample: Sample, rules: Rules, rows: Positions, n_times: int, work: Workspace
) -> tuple[int, int, int]:
    """The best column (-1 for none), its number of bins in ``work.best_order``, and the last to go left."""
    exposure = _fill_residuals(len(rows), n_times, work)
    best, best_column, best_n_bins, best_cut = -1.0, -1, 0, 0
    n_columns, varied = len(work.columns), False
    for drawn in range(n_columns if exposure > 0 else 0):
        if varied and drawn >= rules.max_features:
            break
        other = drawn + np.int64(_draw(work.state, n_columns - drawn))
        column: Any = np.int64(work.columns[other])
        work.columns[other], work.columns[drawn] = work.columns[drawn], column

        codes, categorical = sample.codes[column], sample.categorical[column]
        n_bins = _fill_histogram(codes, sample.starts[column + 1] - sample.starts[column], rows, work)
        varied |= n_bins > 1
        if categorical:
            _sort_levels(work.order[:n_bins], work)
        # Missing values are tried before all numbers, then after them.
        work.order[n_bins] = 0
        for shift in range(1 + (not categorical and n_bins > 2 and work.order[0] == 0)):
            order = work.order[shift : shift + n_bins]
            if rules.exact and n_bins > 1:
                _fill_variances(codes, order, rows, n_times, work)
            statistic, cut = _best_cut(order, rules, len(rows), exposure, work)
            if categorical and n_bins > FREE_LEVELS and statistic > 0:
                statistic = _discounted(statistic, n_bins, len(rows), work)
            if statistic > best and order[cut + 1] + categorical > 0:
                best, best_column, best_n_bins, best_cut = statistic, column, n_bins, cut
                for place in range(n_bins):
                    work.best_order[place] = order[place]
        for place in range(n_bins):
            sums = work.histogram[work.order[place]]
            sums["residual"] = sums["exposure"] = sums["count"] = 0.0
    return best_column, best_n_bins, best_cut


@subkernel
def _fill_residuals(n_rows: int, n_times: int, work: Workspace) -> float:
    """Give each row its martingale residual and its exposure, and return the node's exposure."""
    hazard = linear = quadratic = exposure = 0.0
    time = work.times[n_times]
    time["hazard"] = time["linear"] = time["quadratic"] = 0.0
    for position in range(n_times - 1, -1, -1):
        time = work.times[position]
        n, d = time["at_risk"], _events_at(work, position)
        inverse = 1.0 / n
        variance = d * (n - d) / max(n - 1.0, 1e-12)
        exposure += variance
        hazard += d * inverse
        linear += variance * inverse
        quadratic += variance * inverse * inverse
        time["hazard"], time["linear"], time["quadratic"] = hazard, linear, quadratic
    for i in range(n_rows):
        row = work.node[i]
        time = work.times[row["time"]]
        row["residual"] -= row["weight"] * time["hazard"]
        row["exposure"] = row["weight"] * time["linear"]
    return exposure


@subkernel
def _fill_histogram(codes: NDArray[np.uint16], size: int, rows: Positions, work: Workspace) -> Any:
    """Sum the rows by bin, list the bins that hold any in ``work.order``, and count those."""
    sparse = len(rows) < 2 * size
    for i in range(len(rows)):
        code, row = codes[rows[i]], work.node[i]
        sums = work.histogram[code]
        sums["residual"] += row["residual"]
        sums["exposure"] += row["exposure"]
        sums["count"] += 1.0
        if sparse:
            work.occupied[code >> 6] |= ONE << np.uint64(code & 63)
    n_bins = np.uint64(0)
    if sparse:
        for word in range((size + 63) >> 6):
            bits, work.occupied[word] = work.occupied[word], 0
            while bits:
                work.order[n_bins] = np.uint64(word << 6) + _lowest_bit(bits)
                n_bins += ONE
                bits &= bits - ONE
    else:
        for candidate in range(size):
            work.order[n_bins] = candidate
            n_bins += np.uint64(work.histogram[candidate]["count"] > 0)
    return np.int64(n_bins)


@subkernel
def _sort_levels(order: Positions, work: Workspace) -> None:
    """Shell-sort levels by their excess of events, shrunk by one expected event."""
    for level in order:
        work.ratio[level] = work.histogram[level]["residual"] / (work.histogram[level]["exposure"] + 1.0)
    gap = len(order)
    while gap > 1:
        gap = gap // 3 + 1
        for i in range(gap, len(order)):
            level, place = order[i], i
            while place >= gap and work.ratio[order[place - gap]] > work.ratio[level]:
                order[place] = order[place - gap]
                place -= gap
            order[place] = level


@subkernel
def _discounted(statistic: float, n_levels: int, n_rows: int, work: Workspace) -> float:
    """Take off what sorting many levels by outcome gains on pure noise, or such a column wins every node.

    The gain is larger where rows count several times.
    """
    total = squares = 0.0
    for i in range(n_rows):
        total += work.node[i]["weight"]
        squares += work.node[i]["weight"] ** 2
    return max(statistic - (n_levels - FREE_LEVELS) * NOISE_PER_LEVEL * squares / total, statistic / n_levels)


@subkernel
def _best_cut(
    order: Positions, rules: Rules, n_rows: int, total: float, work: Workspace
) -> tuple[float, int]:
    """The highest squared statistic (-1 if no cut is valid), and the last place left of that cut."""
    best, best_cut = -1.0, 0
    residual = exposure = count = 0.0
    for place in range(len(order) - 1):
        sums = work.histogram[order[place]]
        residual += sums["residual"]
        exposure += sums["exposure"]
        count += sums["count"]
        variance = exposure * (total - exposure) * (1.0 / total)
        if rules.exact:
            variance = exposure - work.pair_sums[place]
        valid = (min(count, n_rows - count) >= rules.min_leaf) & (variance > NO_VARIANCE * total)
        statistic = residual * residual / variance if valid else -1.0
        if statistic > best:
            best, best_cut = statistic, place
    return best, best_cut


@subkernel
def _fill_variances(
    codes: NDArray[np.uint16], order: Positions, rows: Positions, n_times: int, work: Workspace
) -> None:
    """Compute ``sum(c l^2)`` for each cut, in ``O(log(n_times))`` a row.

    It is a sum over pairs of left rows, of their weights times ``quadratic`` at the earlier of their
    times. In a binary tree over the times, two rows part at exactly one node. Its later child sums
    weights, and its earlier child weights times ``quadratic``: all that a row on the other side needs.
    """
    filled = 0.0
    for code in order:
        work.bin_start[code] = filled
        filled += work.histogram[code]["count"]
    for i in range(len(rows)):
        code = codes[rows[i]]
        work.spare[work.bin_start[code]] = i
        work.bin_start[code] += 1

    depth = 1
    while 1 << depth <= n_times:
        depth += 1
    tree, width = work.pair_tree, np.uint64(1 << depth)
    for node in range(3 << depth):
        tree[node] = 0.0
    pairs, place = 0.0, np.uint64(0)
    for i in range(work.bin_start[order[len(order) - 2]]):
        position = work.spare[i]
        row = work.node[position]
        weight, quadratic = row["weight"], work.times[row["time"]]["quadratic"]
        at = width + row["time"]
        same_time = tree[at + width]
        tree[at + width] += weight
        shared = quadratic * (same_time + weight / 2)
        tree[0], tree[1] = 1.0, quadratic  # Looked up by side, since a branch here can't be guessed.
        for _ in range(depth):
            factor = tree[at & ONE]
            shared += factor * tree[at ^ ONE]
            tree[at] += factor * weight
            at >>= ONE
        pairs += 2 * weight * shared
        work.pair_sums[place] = pairs
        place += np.uint64(i + 1 == work.bin_start[codes[rows[position]]])
