"""The memory budget. Large arrays are sized, and refused if need be, before they are allocated."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import psutil

_SAFE_SHARE = 0.7
_ALWAYS_FITS = 1 << 24
_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}
_CGROUP_ROOT = Path("/sys/fs/cgroup")
_CGROUP_FILES = [  # The limit, the use, and the statistic for file cache that the kernel would give back.
    ("memory.max", "memory.current", "memory.stat", "inactive_file"),
    ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "memory/memory.stat", "total_inactive_file"),
]


class MemoryLimitError(ValueError):
    """A job does not fit the memory budget.

    Attributes:
        needed: The bytes that the refused step asked for.
        limit: The bytes that it could have had.
        level: If a search was refused, the first level that it could not finish.
    """

    needed: int = 0
    limit: int = 0
    level: int | None = None
    make_partial: Callable[[], Any] | None = None

    @cached_property
    def partial(self) -> Any:
        """If a search was refused, the `Itemsets` of the levels that it finished, with `max_len` set to match."""
        return self.make_partial and self.make_partial()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args, {"needed": self.needed, "limit": self.limit, "level": self.level}


def _container_room() -> int:
    for limit, used, statistics, file_cache in _CGROUP_FILES:
        with suppress(OSError, ValueError):  # No such group, or its limit is "max".
            room = int((_CGROUP_ROOT / limit).read_text()) - int((_CGROUP_ROOT / used).read_text())
            return room + int(
                dict(map(str.split, (_CGROUP_ROOT / statistics).read_text().splitlines())).get(file_cache, 0)
            )
    return sys.maxsize


def _address_space_room() -> int:
    if not hasattr(psutil, "RLIMIT_AS"):
        return sys.maxsize
    process = psutil.Process()
    limit = process.rlimit(psutil.RLIMIT_AS)[0]
    return sys.maxsize if limit == psutil.RLIM_INFINITY else limit - process.memory_info().vms


@cache
def reuse_freed_pages() -> None:
    """Have glibc keep the pages of each batch's arrays for the next, which would otherwise fault them in again.

    It keeps up to twice the largest block that has been freed, if that is under 32 MiB. This one is never touched.
    """
    with suppress(MemoryError):
        np.empty(31 << 20, np.uint8)


def parse_size(name: str, value: Any) -> int | None:
    """None, a number of bytes, or text such as "4GiB" or "500 MB", as bytes. All units are powers of 1024."""
    if value is None:
        return None
    match = re.fullmatch(r"(\d+\.?\d*(?:e\+\d+)?)\s*([kmgt]?)i?b?", str(value).strip().lower())
    if not match or float(match[1]) == 0:
        raise ValueError(f'{name} must be a positive number of bytes or a size such as "4GiB"; got {value!r}')
    return int(float(match[1]) * _UNITS[match[2]])


def format_size(size: int) -> str:
    """Bytes in the largest unit that fits them."""
    if size >= 2**70:
        return "over a billion TiB"
    unit = max((unit for unit in _UNITS if _UNITS[unit] <= max(size, 1)), key=_UNITS.__getitem__)
    return f"{size / _UNITS[unit]:,.1f} {unit.upper()}iB" if unit else f"{size} bytes"


class Budget:
    """The bytes that one step may allocate: `limit`, or a safe share of what the process can have right now."""

    def __init__(self, limit: int | None = None) -> None:
        self._given = limit

    @cached_property
    def limit(self) -> int:
        if self._given is not None:
            return self._given
        room = min(psutil.virtual_memory().available, _container_room(), _address_space_room())
        return max(0, int(_SAFE_SHARE * room))

    def allows(self, needed: int) -> bool:
        """Whether `needed` bytes fit. Small jobs are spared the time that it takes to ask the system."""
        return (self._given is None and needed <= _ALWAYS_FITS) or needed <= self.limit

    def require(self, needed: int, what: str, advice: str) -> None:
        """Refuse `what` unless `needed` bytes fit."""
        if not self.allows(needed):
            sizes = f"{format_size(needed)}, and memory_limit is {format_size(self.limit)}"
            error = MemoryLimitError(f"{what} would need {sizes}. {advice}")
            error.needed, error.limit = needed, self.limit
            raise error
