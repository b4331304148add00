"""How calls into the library run: threads, memory, progress, notes and options."""

from __future__ import annotations

import importlib
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hyalo._core import Session

Progress = Callable[[str, float], object]

# The options whose values are lists of columns or values, and those that repeat.
_LISTS = frozenset(
    {"ignore", "keep", "number", "category", "text", "date", "na", "verbatim", "unused"}
)
_REPEATED = frozenset({"model", "step", "joint"})


class Note(UserWarning):
    """Something that hyalo inferred, left out or did not reach."""


@dataclass(frozen=True)
class _Settings:
    threads: int | None = None
    max_memory: int | str | None = None
    progress: Progress | bool = False
    figures: bool = True

    @cached_property
    def encoded(self) -> list[str]:
        return encode({name: getattr(self, name) for name in ("threads", "max_memory", "figures")})


_DEFAULTS = _Settings()
_current: ContextVar[_Settings] = ContextVar("hyalo_settings", default=_DEFAULTS)


@contextmanager
def settings(
    *,
    threads: int | None = None,
    max_memory: int | str | None = None,
    progress: Progress | bool | None = None,
    figures: bool | None = None,
) -> Iterator[None]:
    """Set how hyalo runs inside a ``with`` block, on this thread.

    ``threads`` defaults to OpenMP's limit, which threadpoolctl and ``OMP_NUM_THREADS`` set.
    ``max_memory`` is bytes or a size such as ``"4G"``. ``progress`` is True for a line on standard
    error, or a function of the stage and the fraction done, called up to ten times a second.
    ``figures=False`` saves the little time that reports spend on their figures.
    """
    given: dict[str, Any] = {"threads": threads, "max_memory": max_memory, "progress": progress}
    given["figures"] = figures
    token = _current.set(
        replace(_current.get(), **{k: v for k, v in given.items() if v is not None})
    )
    try:
        yield
    finally:
        _current.reset(token)


def own_settings(options: dict[str, Any]) -> AbstractContextManager[None]:
    """``settings`` from a call's keyword arguments, which lose them."""
    names = "threads", "max_memory", "progress", "figures"
    return settings(**{name: options.pop(name, None) for name in names})


def escape(text: object) -> str:
    """Make any text one item of a SPEC or a column list."""
    return re.sub(r"([,:=/+\\])", r"\\\1", str(text))


def word(value: object) -> str:
    """Spell a Python or NumPy scalar as an option's value."""
    text = str(value)
    return text.lower() if text in ("True", "False") and not isinstance(value, str) else text


def encode(options: Mapping[str, object]) -> list[str]:
    """Turn keyword arguments into the library's ``name=value`` options, leaving out None."""
    encoded = []
    for name, value in options.items():
        if value is None:
            continue
        if name == "cost" and isinstance(value, Mapping):
            encoded.append("cost=" + "+".join(f"{escape(k)}:{float(v)}" for k, v in value.items()))
            continue
        several = isinstance(value, Iterable) and not isinstance(value, str)
        if several and name not in _LISTS | _REPEATED:
            raise TypeError(f"{name} takes one value, not {type(value).__name__}")
        for item in value if several and isinstance(value, Iterable) else [value]:
            encoded.append(f"{name}={escape(item) if name in _LISTS else word(item)}")
    return encoded


def _print_progress(stage: str, fraction: float) -> None:
    print(f"\r{stage}: {fraction:.0%}".ljust(50), end="", file=sys.stderr, flush=True)


def warn(note: str) -> None:
    """Warn in the name of the first caller outside the package."""
    level, frame = 1, sys._getframe()
    inside = (os.path.dirname(__file__), contextmanager.__code__.co_filename)
    while frame.f_back and frame.f_code.co_filename.startswith(inside):
        level, frame = level + 1, frame.f_back
    kind = Note
    if re.search("(did |can)not converge", note) and "sklearn" in sys.modules:
        kind = importlib.import_module("hyalo._convergence").ConvergenceNote
    warnings.warn(note, kind, stacklevel=level)


class session:
    """Give what the extension needs for a call, and warn of its notes or collect them.

    It is a class because a generator would double the time that one row takes to predict.
    """

    def __init__(self, collected: list[str] | None = None) -> None:
        self._settings = _current.get()
        self._warns = collected is None
        self._notes = [] if collected is None else collected

    def __enter__(self) -> Session:
        progress = self._settings.progress
        callback = _print_progress if progress is True else progress or None
        return self._settings.encoded, self._notes, callback

    def __exit__(self, *raised: object) -> None:
        if self._settings.progress is True:
            print("\r".ljust(50), end="\r", file=sys.stderr, flush=True)
        if self._warns:
            for note in self._notes:
                warn(note)
