"""Whatever a user passes as data: a path, a table, a frame or an array."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from hyalo import _core
from hyalo._session import encode, session
from hyalo._table import Table

READER_OPTIONS = (
    *("format", "sheet", "encoding", "sep", "header", "header_rows", "skip", "skip_last"),
    *("decimal", "date_order", "keep_case", "na", "usual_na", "number", "category", "text", "date"),
)


def existing(path: str | os.PathLike[str]) -> bytes:
    """Encode a path to read, raising FileNotFoundError and its kin as Python code expects."""
    if path != "-":
        os.stat(path)
    return os.fsencode(path)


def open_data(
    data: Any,
    options: dict[str, Any],
    model: _core.ModelHandle | None = None,
    names: Sequence[str] | None = None,
) -> _core.TableHandle:
    """Make a table, taking the reader's own options out of ``options``."""
    reading = {name: options.pop(name) for name in READER_OPTIONS if name in options}
    if isinstance(data, str | os.PathLike):
        encoded = encode(reading | {"verbatim": options.get("target")})
        encoded += encode({"verbatim": options.get("keep"), "unused": options.get("ignore")})
        with session() as running:
            return _core.read(running, encoded, existing(data), *([] if model is None else [model]))
    if reading:
        raise ValueError(
            f"{next(iter(reading))} is for reading a file; in memory, a column's dtype decides"
        )
    if isinstance(data, Table):
        return data._handle
    from hyalo._convert import to_handle

    return to_handle(data, names)
