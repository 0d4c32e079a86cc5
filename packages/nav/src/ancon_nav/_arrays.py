"""Index arithmetic that baking and linking share."""

import numpy as np

from ancon import AnyArray


def expand(first: AnyArray, counts: AnyArray) -> tuple[AnyArray, AnyArray]:
    """Concatenate ranges of `counts` numbers that start at `first`. Returns each number's range, and the number."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + np.repeat(first - (np.cumsum(counts) - counts), counts)


def roots_of(parents: AnyArray) -> AnyArray:
    """Where each chain of indices ends. A root is its own parent."""
    while not np.array_equal(above := parents.take(parents), parents):
        parents = above
    return parents
