"""Equal transactions, merged. With at most 64 frequent items each is one word, so equal ones are easy to find."""

import numpy as np

from gpu_apriori_kernels import cpu_bits

from ..data.encoding import Encoded
from ..runtime.arrays import Array
from .matrices import row_words


def _matrix(words: Array, n_items: int) -> Array:
    matrix = np.zeros((n_items, row_words(len(words))), np.uint64)
    for rank, row in enumerate(matrix.view(np.uint8)):
        packed = np.packbits(words & np.uint64(1 << rank) > 0)
        row[: len(packed)] = packed
    return matrix


def merged_matrices(data: Encoded, ranks: Array, n_items: int) -> list[tuple[int, Array]]:
    """Weights with bit matrices whose weighted counts add up to the true ones; or none, if they are not much smaller.

    A transaction with 5 copies stands once in the matrix of weight 4, and once in that of weight 1.
    """
    words = np.empty(len(data.offsets) - 1, np.uint64)
    cpu_bits.as_words(data.offsets, data.codes, ranks, words)
    different, copies = np.unique(words, return_counts=True)
    parts = {1 << bit: different[copies >> bit & 1 > 0] for bit in range(int(copies.max()).bit_length())}
    overhead_words = 32
    if sum(row_words(len(part)) + overhead_words for part in parts.values()) > 0.7 * row_words(len(words)):
        return []
    return [(weight, _matrix(part, n_items)) for weight, part in parts.items() if len(part)]
