"""Dask collections, encoded partition by partition where they lie."""

import warnings
from dataclasses import replace
from typing import Any

from ..runtime.arguments import listed
from ..runtime.threads import fixed_spans
from .base import AnyTransactions, ShardedTransactions
from .baskets import basket_rows
from .encoding import Encoded, encode
from .frame import Frame
from .layouts import read_frame
from .onehot import onehot_rows, only_zeros_and_ones
from .options import Options
from .selection import row_range
from .shards import Census, Shards


def is_dask(data: Any) -> bool:
    """Whether this is a Dask bag, frame, series or array."""
    return hasattr(data, "__dask_graph__")


def _encode_frame(partition: Any, options: Options) -> Encoded:
    return encode(read_frame(Frame(partition), options).rows if len(partition) else basket_rows([]))


def _encode_baskets(partition: Any) -> Encoded:
    return encode(basket_rows(partition))


def _encode_matrix(block: Any, labels: Any, options: Options) -> Encoded:
    if options.layout is None and not only_zeros_and_ones(block):
        raise ValueError("This array is not all True/False or 0/1. If it is quantities, use Transactions.from_onehot")
    return encode(onehot_rows(block, labels))


def _settle(partition: Any, options: Options) -> Options | None:
    return read_frame(Frame(partition), options).settled if len(partition) else None


def _frame_pieces(frame: Any, options: Options) -> tuple[list[Any], str]:
    """The first partition with rows settles the layout for all, and rows that share a key are brought together."""
    import dask

    options = replace(options, in_parts=True)
    trials = (dask.delayed(_settle)(partition, options).compute() for partition in frame.to_delayed())
    settled = next(filter(None, trials), options)
    if settled.layout == "long" or listed(options.transaction):
        frame = frame[settled.named].shuffle(on=listed(settled.transaction)) if settled.named else frame
    return [dask.delayed(_encode_frame)(part, settled) for part in frame.to_delayed()], settled.layout or "baskets"


def from_dask(data: Any, options: Options, labels: Any = None) -> ShardedTransactions:
    """Encode a collection, and keep the result on its workers."""
    import dask

    if hasattr(data, "chunks"):
        blocks = data.rechunk({1: -1}).to_delayed().ravel()
        names = dask.delayed(None if labels is None else list(labels), traverse=False)
        pieces, layout = [dask.delayed(_encode_matrix)(block, names, options) for block in blocks], "onehot"
    elif hasattr(data, "divisions"):
        if labels is not None:
            raise ValueError("To name the items of a Dask frame, rename its columns")
        pieces, layout = _frame_pieces(data, options)
    elif options in (Options(), Options("baskets")):
        pieces, layout = list(map(dask.delayed(_encode_baskets), data.to_delayed())), "baskets"
    else:
        raise ValueError("A Dask bag must hold baskets. For other layouts, use a Dask frame")
    held = dask.persist(*pieces)
    censuses = dask.compute(*map(dask.delayed(Census.of), held))
    return ShardedTransactions(Shards.of(held, censuses, on_dask=True), layout, [f"{len(held):,} shards on Dask"])


def _pass_on(data: Encoded) -> Encoded:
    return data


def send_to_cluster(transactions: AnyTransactions, n_shards: int) -> ShardedTransactions:
    """Move transactions from this process to the workers, in the shards that they have or in `n_shards`."""
    import dask

    data = transactions.encoded
    if isinstance(data, Shards):
        loaded = (load() for load in data.pieces)
    else:
        loaded = (row_range(data, *span) for span in fixed_spans(0, data.n, max(1, -(-data.n // max(1, n_shards)))))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # Unlike scattered data, it outlives a worker.
        held = [dask.delayed(_pass_on)(dask.delayed(piece, traverse=False)).persist() for piece in loaded]
    shards = Shards(held, data.labels, data.item_counts, data.length_tallies(), on_dask=True)
    return ShardedTransactions(shards, transactions.layout, [*transactions.notes, f"{len(held):,} shards on Dask"])
