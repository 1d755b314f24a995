"""From a path, a stream or standard input to bytes."""

import bz2
import gzip
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import IO, Any, NamedTuple

import pyarrow as pa

Source = str | os.PathLike[str] | IO[Any]


def _unzip(packed: bytes) -> bytes:
    with zipfile.ZipFile(BytesIO(packed)) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
        if len(names) != 1:
            raise ValueError(f"it holds {len(names)} files, not one")
        return archive.read(names[0])


_DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zst": lambda packed: pa.input_stream(pa.py_buffer(packed), "zstd").read(),
    ".zip": _unzip,
}


class Content(NamedTuple):
    """A file's bytes, and the suffix that tells their format."""

    data: bytes
    suffix: str


def load(source: Source) -> Content:
    """Read and decompress. The path "-" is standard input."""
    if source == "-":
        source = sys.stdin.buffer
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "read"):
            raise ValueError(f"source must be a path or an open file; got a {type(source).__name__}")
        data, name = source.read(), Path(str(getattr(source, "name", "")))
        suffix = Path(name.stem).suffix if name.suffix.lower() in _DECOMPRESSORS else name.suffix
        return Content(data.encode() if isinstance(data, str) else data, suffix.lower())
    path = Path(source).expanduser()
    data = path.read_bytes()
    if (decompress := _DECOMPRESSORS.get(path.suffix.lower())) is None:
        return Content(data, path.suffix.lower())
    try:
        return Content(decompress(data), Path(path.stem).suffix.lower())
    except (OSError, EOFError, ValueError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        raise ValueError(f"Cannot decompress {path}: {error}") from error


def as_utf8(data: bytes, encoding: str) -> bytes:
    """Text as UTF-8, with no byte-order mark and with Unix line ends."""
    if encoding == "utf-8" and data.isascii() and b"\r" not in data and b"\0" not in data:
        return data
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise ValueError(f"encoding must name a text encoding, such as 'cp1252'; got {encoding!r}") from error
    except UnicodeError as error:
        raise ValueError(
            f"The file is not {encoding} text ({error}). Name it, as in encoding='cp1252' or encoding='utf-16'"
        ) from error
    if "\0" in text:
        raise ValueError(f"The file is not {encoding} text: it holds zero bytes. Try encoding='utf-16-le'")
    return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).encode()
