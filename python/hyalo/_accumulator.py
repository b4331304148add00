"""One pass of a fit, over rows that come in any number of tables."""

from __future__ import annotations

import threading
from collections.abc import Callable

from hyalo import _core
from hyalo._model import Model
from hyalo._session import encode, session


class Accumulator:
    """It pickles as text, which only the same release reads."""

    def __init__(self, handle: _core.AccumulatorHandle) -> None:
        self._handle = handle
        self._lock = threading.Lock()  # the library changes it without the GIL

    @staticmethod
    def from_text(text: str) -> Accumulator:
        return Accumulator(_core.accumulator_from_text(text))

    def to_text(self) -> str:
        with self._lock:
            return _core.accumulator_to_text(self._handle)

    def add(
        self, table: _core.TableHandle, first_row: int | None = None, notes: list[str] | None = None
    ) -> None:
        with self._lock, session(notes) as running:
            _core.accumulate(running, encode({"first_row": first_row}), self._handle, table)

    def merge(self, text: str) -> None:
        other = _core.accumulator_from_text(text)
        with self._lock, session() as running:
            _core.merge(running, self._handle, other)

    def finish(self) -> Model | Accumulator:
        """The model, or an empty accumulator that needs all the rows again."""
        with self._lock, session() as running:
            made = _core.finish_pass(running, self._handle)
        return Model(made[0]) if made[1] is None else Accumulator(made[1])

    def __reduce__(self) -> tuple[Callable[[str], Accumulator], tuple[str]]:
        return Accumulator.from_text, (self.to_text(),)
