"""How trees are stored: flat arrays, with each leaf keeping only its own jumps."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

#: One node, in 16 bytes. Positions count from the start of the node's own tree.
#:
#: =======  ==========================================  ==========================
#: field    in a split                                  in a leaf
#: =======  ==========================================  ==========================
#: value    the threshold, or a position in ``masks``   the unconditional risk
#: test     ``column << TEST_BITS``, plus flags         its number of jumps
#: child    the left child; the right one follows it    ``~`` its first jump
#: =======  ==========================================  ==========================
NODE = np.dtype([("value", np.float64), ("test", np.uint32), ("child", np.int32)], align=True)
MISSING_GOES_RIGHT = 1
CATEGORICAL = 2
TEST_BITS = 2


class Trees(NamedTuple):
    """Any number of trees, one after the other."""

    #: Where each tree starts among the nodes, the masks and the jumps; shape (n_trees + 1, 3).
    starts: NDArray[np.int64]
    nodes: NDArray[np.void]
    #: For categorical splits, a bit for each level that goes right. Bit 0 stands for missing.
    masks: NDArray[np.uint64]
    #: For each jump, its position among the training set's event times; ascending within a leaf.
    jump_time: NDArray[np.uint32]
    #: The leaf's Nelson-Aalen and Kaplan-Meier curves just after the jump.
    hazard: NDArray[np.float64]
    survival: NDArray[np.float64]
    #: The part of the leaf's risk that comes from this jump and later ones.
    later_risk: NDArray[np.float64]

    @property
    def n_trees(self) -> int:
        """How many trees there are."""
        return len(self.starts) - 1


def allocate(n_trees: int, n_nodes: int, n_masks: int = 0, n_jumps: int = 0) -> Trees:
    """Room for trees with up to so many nodes, masks and jumps each."""
    sizes = (n_nodes, n_masks, n_jumps, n_jumps, n_jumps, n_jumps)
    dtypes: tuple[Any, ...] = (NODE, np.uint64, np.uint32, np.float64, np.float64, np.float64)
    arrays = (np.empty(n_trees * size, dtype) for size, dtype in zip(sizes, dtypes, strict=True))
    return Trees(np.zeros((n_trees + 1, 3), dtype=np.int64), *arrays)


def trim(trees: Trees) -> Trees:
    """Give back, in place, the room that the trees did not use."""
    for field, array in enumerate(trees[1:]):
        array.resize(trees.starts[-1, min(field, 2)], refcheck=False)
    return trees


def join(parts: Sequence[list[Any]]) -> Trees:
    """Join blocks of trees, each given as a list of its arrays.

    The lists are emptied field by field, so that a large forest is never in memory twice.
    """
    sizes = np.concatenate(
        [np.zeros((1, 3), dtype=np.int64), *(np.diff(part.pop(0), axis=0) for part in parts)]
    )
    # Records are copied field by field, and plain bytes many times faster.
    nodes = np.concatenate([part.pop(0).view(np.uint8) for part in parts]).view(NODE)
    others = (np.concatenate([part.pop(0) for part in parts]) for _ in Trees._fields[2:])
    return Trees(sizes.cumsum(axis=0), nodes, *others)
