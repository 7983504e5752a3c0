"""Compressed files and ZIP archives, unpacked under the limit on size."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from hypertab.errors import InputError
from hypertab.io.size_limits import MAX_CELLS, check_bytes, check_cells, check_size

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_DAMAGE: tuple[type[BaseException], ...] = (OSError, EOFError, ValueError, RuntimeError, zlib.error)
_UNMEASURED_BYTES = 2**27


@contextmanager
def refusing_damage(
    name: str, kind: str, *errors: type[BaseException], cure: str = "Download or export it again."
) -> Iterator[None]:
    """Turn what a library raises on a broken file into a message."""
    try:
        yield
    except InputError:
        raise
    except _DAMAGE + errors as error:
        problem = f"{name} cannot be read as {kind}: it is cut short or damaged."
        raise InputError(f"{problem} {cure}") from error


def decompress(name: str, data: bytes) -> bytes:
    opener = next((opener for magic, opener in _OPENERS.items() if data.startswith(magic)), None)
    if opener is None:
        return data
    with refusing_damage(name, "a compressed file", lzma.LZMAError), opener(BytesIO(data)) as stream:
        # A large file is measured before it is kept, so that refusing one takes little memory.
        blocks, size, lines, cells = [], 0, 0, 0
        while block := stream.read(2**20):
            size += len(block)
            check_bytes(name, size)
            if b"\0" not in block:
                lines += block.count(b"\n")
                cells += max(block.count(b","), block.count(b"\t"))
                check_cells(name, lines, 1)
                check_size(name, cells, MAX_CELLS, "cells")
            if size <= _UNMEASURED_BYTES:
                blocks.append(block)
        return b"".join(blocks) if size <= _UNMEASURED_BYTES else opener(BytesIO(data)).read(size)


def read_member(name: str, archive: ZipFile, member: str) -> bytes:
    size = archive.getinfo(member).file_size
    check_bytes(name, size)
    with archive.open(member) as stream:
        return stream.read(size)
