"""Which columns of a frame hold the items and the key, from the user's options and what the data settles."""

from typing import Any

from ..runtime.arguments import listed
from .frame import Frame
from .inference import count_column, id_columns, infer_layout, refuse_stray_ids
from .names import find_name, is_item_name, is_key_name, is_unnamed, show_names
from .options import Options


def _key_of_two(names: list[Any]) -> list[Any]:
    """Of a long table's only two columns, the key is the first unless only the second is named like one."""
    return (
        names[1:] if is_key_name(names[1]) and not is_key_name(names[0]) and not is_item_name(names[1]) else names[:1]
    )


def assign_roles(frame: Frame, options: Options) -> tuple[str, list[Any], list[Any], list[Any]]:
    """The layout, and the columns that hold the items, that hold the key, and that were left out unasked."""
    keys, chosen, ignored = (
        [find_name(name, frame.names) for name in listed(given)]
        for given in (options.transaction, options.item, options.ignore)
    )
    if both := [name for name in chosen if name in keys]:
        raise ValueError(f"Column {both[0]!r} cannot hold both the transaction key and the items")
    names = chosen or [name for name in frame.names if name not in keys and name not in ignored]
    layout = options.layout or ("long" if keys and len(chosen) == 1 else None)
    if layout == "long" and not (keys and chosen) and len(frame.names) - len(ignored) != 2:
        raise ValueError(f"layout='long' needs transaction='COLUMN' and item='COLUMN', from {show_names(frame.names)}")
    if layout == "long" and not keys:
        keys = [name for name in frame.names if name not in chosen + ignored] if chosen else _key_of_two(names)
        names = [name for name in names if name not in keys]
    guessing = not chosen and layout != "long"
    skipped: list[Any] = []
    if guessing and options.transaction is not False:
        ids = id_columns(frame, names) if not keys else [name for name in names if is_unnamed(name)]
        # A saved index beside a long table's own two columns names its rows, not its transactions.
        index_only = all(map(is_unnamed, ids)) and layout is None and len(names) - len(ids) == 2
        names = [name for name in names if name not in ids]
        keys, skipped = (keys, ids) if keys or index_only else (ids[:1], ids[1:])
    if layout is None:
        layout, names, keys = infer_layout(frame, names, keys) if len(frame) else ("baskets", [], [])
    if guessing and layout in ("baskets", "onehot"):
        skipped += (counts := count_column(frame, names, layout))
        names = [name for name in names if name not in counts]
    if guessing and options.transaction is not False and layout != "long":
        refuse_stray_ids(frame, names, layout)
    return layout, names, keys, skipped
