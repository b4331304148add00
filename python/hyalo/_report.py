"""Reports, which print as the command's text and index as its JSON."""

from __future__ import annotations

import html
import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from hyalo import _core

if TYPE_CHECKING:
    from hyalo._table import Table


def as_html(text: str) -> str:
    return f"<pre>{html.escape(text)}</pre>"


class Report(Mapping[str, Any]):
    """What a call found. Print it, or read the keys that ``--json`` gives.

    After ``cv(..., predictions=True)``, ``predictions`` is the table of out-of-fold predictions.
    """

    def __init__(self, handle: _core.ReportHandle, predictions: Table | None = None) -> None:
        self._handle = handle
        self.predictions = predictions

    @cached_property
    def _data(self) -> dict[str, Any]:
        data: dict[str, Any] = json.loads(_core.render(self._handle, "json"))
        return data

    @cached_property
    def _text(self) -> str:
        return _core.render(self._handle, "text").rstrip("\n")

    def __getitem__(self, key: str) -> Any:
        return self._data[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __len__(self) -> int:
        return len(self._data)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return as_html(self._text)

    def __getstate__(self) -> dict[str, Any]:
        return {"_data": self._data, "_text": self._text, "predictions": self.predictions}
