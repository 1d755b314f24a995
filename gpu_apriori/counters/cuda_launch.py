"""Launching the two counting kernels, and choosing between them. Arrays are CuPy's, or NumPy's in the simulator."""

import time
import warnings
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from gpu_apriori_kernels import cuda as kernels

from ..runtime.arrays import Array, offsets_of, to_host
from .matrices import Rows, whole_rows
from .pairs import all_pairs

xp = import_module("numpy" if kernels.SIMULATED else "cupy")

# The simulator starts a Python thread for each CUDA thread, so it gets tiny launches.
BLOCK = (2, 2) if kernels.SIMULATED else (kernels.WARP, 8)
FULL_GRID = 2 if kernels.SIMULATED else 4096
TRIAL_SHAPE = (5, 8) if kernels.SIMULATED else (1000, 4096)
LEAST_PRODUCT_WORDS = 1 << 29
_PRODUCT_WARPS = 1 if kernels.SIMULATED else 4
_LEAST_WORDS_A_LANE = 4

# The last levels of every search are small, and users can do nothing about that.
warnings.filterwarnings("ignore", message=".*Grid size .* will likely result in GPU under-utilization")


def _shares(blocks: int, rows: Rows, least_words: int) -> int:
    """A few candidates on long rows would leave most of the device idle, unless their words are shared out too."""
    return max(1, min(FULL_GRID // blocks, int(rows.widths.max()) // least_words))


def count_by_popcount(bits: Any, rows: Rows) -> Array:
    """The portable kernel."""
    tile_offsets = offsets_of(-(-np.diff(rows.offsets) // kernels.TILE))
    blocks = -(-int(tile_offsets[-1]) // BLOCK[1])
    counts = xp.zeros(len(rows.extensions), np.int32)
    grid = blocks, _shares(blocks, rows, BLOCK[0] * _LEAST_WORDS_A_LANE)
    kernels.count_candidates[grid, BLOCK](bits, *map(xp.asarray, (*rows, tile_offsets)), counts)
    return to_host(counts).astype(np.int64)


def product_tiles(rows: Rows) -> Array:
    """Cover candidates of two rows with square tiles: (first group, last group, first column, last column)."""
    side, groups = kernels.PRODUCT_SIDE, np.arange(len(rows.starts))
    first_of_matrix = np.maximum.accumulate(np.where(np.diff(rows.starts, prepend=-1) != 0, groups, 0))
    bands = np.flatnonzero((groups - first_of_matrix) % side == 0)
    lowest, highest = (each.reduceat(rows.extensions, rows.offsets[bands]) for each in (np.minimum, np.maximum))
    across = (highest - lowest) // side + 1
    band = np.repeat(np.arange(len(bands)), across)
    columns = lowest[band] + side * (np.arange(len(band)) - offsets_of(across)[band])
    last_groups = np.append(bands[1:], len(groups)) - 1
    return np.column_stack([bands[band], last_groups[band], columns, highest[band]]).astype(np.int32)


def count_by_product(bits: Any, rows: Rows, tiles: Array) -> Array:
    """The tensor-core kernel, for candidates whose prefix is one row. Only the candidates' cells come back."""
    blocks = -(-len(tiles) // _PRODUCT_WARPS)
    products = xp.zeros((len(rows.starts), int(rows.extensions.max()) + 1), np.int32)
    layout = map(xp.asarray, (rows.starts, rows.widths, rows.prefixes, tiles))
    grid = blocks, _shares(blocks, rows, 4 * _LEAST_WORDS_A_LANE**2)
    kernels.multiply_rows[grid, (kernels.WARP, _PRODUCT_WARPS)](bits, *layout, products)
    cells = np.repeat(np.arange(len(rows.starts)) * products.shape[1], np.diff(rows.offsets)) + rows.extensions
    return to_host(products.ravel()[xp.asarray(cells)]).astype(np.int64)


def _cells_multiplied(rows: Rows, tiles: Array) -> float:
    return float(rows.widths[tiles[:, 0]].sum()) * kernels.PRODUCT_SIDE**2


def _words_counted(rows: Rows) -> float:
    return float(rows.widths @ np.diff(rows.offsets))


def has_tensor_cores() -> bool:
    """Whether the current device has the 1-bit product."""
    return not kernels.SIMULATED and int(xp.cuda.Device().compute_capability) >= 80


@cache
def product_advantage(device: int) -> float:
    """How many times faster a word is on this device's tensor cores; 0 unless they match the portable kernel."""
    if not has_tensor_cores():
        return 0.0
    n_rows, width = TRIAL_SHAPE
    bits = xp.asarray(np.random.default_rng(0).integers(0, 2**64, n_rows * width, np.uint64))
    rows, seconds = whole_rows(all_pairs(0, n_rows - 1, n_rows), width), []
    by_product = partial(count_by_product, tiles=(tiles := product_tiles(rows)))
    try:
        if not np.array_equal(by_product(bits, rows), count_by_popcount(bits, rows)):
            return 0.0
    except MemoryError:
        raise
    except Exception:  # A toolkit that cannot build the instruction still has the portable kernel.
        return 0.0
    for count in (count_by_popcount, by_product):
        start = time.perf_counter()
        count(bits, rows)
        seconds.append(time.perf_counter() - start)
    return seconds[0] / _words_counted(rows) / (seconds[1] / _cells_multiplied(rows, tiles))


def count_rows(bits: Any, rows: Rows, device: int) -> Array:
    """Count with whichever kernel is faster for these candidates. `device` must be the current one."""
    if rows.prefixes.shape[1] == 1 and (words := _words_counted(rows)) >= LEAST_PRODUCT_WORDS:
        tiles = product_tiles(rows)
        if _cells_multiplied(rows, tiles) < product_advantage(device) * words:
            return count_by_product(bits, rows, tiles)
    return count_by_popcount(bits, rows)
