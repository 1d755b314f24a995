"""The two counting kernels on a wide level, against what the device does with operands that never leave registers."""

from functools import partial

import numpy as np

from gpu_apriori.counters import cuda_launch
from gpu_apriori.counters.matrices import whole_rows
from gpu_apriori.counters.pairs import all_pairs
from gpu_apriori_kernels.cuda import cuda, int32, mma_and_popc

from .measure import seconds, table_head, table_row

BLOCKS, THREADS, ROUNDS = 8192, 256, 4096
ROWS, WORDS = 1024, 1 << 18


@cuda.jit
def popcount_ceiling(words, out):
    word, total = words[cuda.grid(1)], int32(0)
    for step in range(ROUNDS):
        total += int32(cuda.popc(word & words[step]))
    out[cuda.grid(1)] = total


@cuda.jit
def product_ceiling(words, out):
    word = words[cuda.grid(1)]
    one = two = three = four = (int32(0), int32(0), int32(0), int32(0))
    for _ in range(ROUNDS // 4):
        one, two = mma_and_popc(word, word, word, one), mma_and_popc(word, word, word, two)
        three, four = mma_and_popc(word, word, word, three), mma_and_popc(word, word, word, four)
    out[cuda.grid(1)] = one[0] + two[1] + three[2] + four[3]


def device_seconds(function, *arguments):
    function(*arguments)  # The first run compiles.
    return seconds(lambda: (function(*arguments), cuda.synchronize()), prepare=lambda: cuda.synchronize() or ())


def main():
    xp = cuda_launch.xp
    bits = xp.asarray(np.random.default_rng(0).integers(0, 2**64, ROWS * WORDS, np.uint64))
    rows, out = whole_rows(all_pairs(0, ROWS - 1, ROWS), WORDS), xp.zeros(BLOCKS * THREADS, np.int32)
    kernels = {"popcount": (popcount_ceiling, 1, cuda_launch.count_by_popcount)}
    if cuda_launch.has_tensor_cores():
        multiply = partial(cuda_launch.count_by_product, tiles=cuda_launch.product_tiles(rows))
        kernels["tensor cores"] = product_ceiling, 16 * 8 * 4 // 32, multiply
    table_head("kernel", "words a second", "ceiling", "share")
    for name, (ceiling, words_a_lane, count) in kernels.items():
        most = BLOCKS * THREADS * ROUNDS * words_a_lane / device_seconds(ceiling[BLOCKS, THREADS], bits, out)
        rate = len(rows.extensions) * WORDS / device_seconds(count, bits, rows)
        table_row(name, f"{rate:.3g}", f"{most:.3g}", f"{rate / most:.0%}")


if __name__ == "__main__":
    main()
