"""A fitted model, as the command saves and applies it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from hyalo import _core
from hyalo._inputs import output_path
from hyalo._report import Report
from hyalo._session import encode, session, settings, warn
from hyalo._source import files_behind, name_files, open_data, streams
from hyalo._table import Table

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from hyalo._contributions import Contributions


class Model:
    """The input columns, the fitted steps and the fitted method. It never changes.

    ``data`` below is a path, a table, a frame or a mapping, whose columns are matched by name, or
    an array with the model's columns in order. ``report`` is what ``fit`` printed, with any
    out-of-sample scores under ``"cv"``; ``rows`` is the table that ``embed`` or ``cluster`` gave.
    A loaded model has neither, and a pickle has only the report's words and numbers.
    """

    _ensemble: Model

    def __init__(
        self, handle: _core.ModelHandle, report: Report | None = None, rows: Table | None = None
    ) -> None:
        self._handle = handle
        self.report = report
        self.rows = rows

    def _member(self, index: int) -> Model:
        """One tree of a forest, or one round of boosting."""
        member = Model(_core.member(self._handle, index))
        member._ensemble = self  # whose memory it shares
        return member

    def show(self, **options: Any) -> Report:
        """The model, readably. ``depth`` limits a tree, and ``rules=True`` gives it as rules."""
        with session() as running:
            return Report(_core.show(running, encode(options), self._handle))

    @cached_property
    def _summary(self) -> Report:
        with settings(figures=False):
            return self.show(depth=4)

    @property
    def columns(self) -> list[str]:
        """The columns that the model needs."""
        return [column["name"] for column in self._summary["inputs"]]

    @cached_property
    def _labels(self) -> list[str]:
        return _core.classes(self._handle)

    @cached_property
    def classes_(self) -> NDArray[Any]:
        """The labels, in the order of ``predict_proba``: numbers if that keeps them apart."""
        import numpy as np

        if not (labels := self._labels):
            raise AttributeError("this model has no classes")
        for pattern, kind in (r"-?(0|[1-9]\d{0,18})", int), (r"-?(0|[1-9]\d{0,14})(\.\d+)?", float):
            if all(re.fullmatch(pattern, label, re.ASCII) for label in labels):
                numbers = np.array([kind(label) for label in labels])
                if len(np.unique(numbers)) == len(labels) and numbers.dtype == np.dtype(kind):
                    return numbers
        return np.array(labels, object)

    def _table(self, data: Any, options: dict[str, Any]) -> _core.TableHandle:
        named = isinstance(data, Mapping) or hasattr(data, "columns") or hasattr(data, "schema")
        named = named or bool(getattr(getattr(data, "dtype", None), "names", None))
        return open_data(data, options, self._handle, None if named else self.columns or None)

    def _predict(self, table: _core.TableHandle, **options: Any) -> Table:
        with session() as running:
            return Table(_core.predict(running, encode(options), self._handle, table))

    def _outputs(
        self, table: _core.TableHandle, options: list[str], first: int, count: int
    ) -> NDArray[np.float64]:
        """Some columns of the predictions."""
        import numpy as np

        with session() as running:
            predictions = _core.predict(running, options, self._handle, table)
        return np.frombuffer(_core.copy_numbers(predictions, first, count)).reshape(-1, count)

    def predict(self, data: Any, **options: Any) -> NDArray[Any]:
        """A label or a number for each row."""
        return self._labels_of(self._predict(self._table(data, options), **options, keep=None))

    def _labels_of(self, predictions: Table) -> NDArray[Any]:
        if predictions.types[0] == "number":
            return predictions._column(0)
        return self.classes_[predictions._categories(0)[0]]

    def predict_proba(self, data: Any, **options: Any) -> NDArray[np.float64]:
        """The probability of each of ``classes_`` for each row."""
        predictions = self._predict(self._table(data, options), **options, keep=None, proba=True)
        return predictions._numbers(1, len(self.classes_))

    def predict_scores(self, data: Any, **options: Any) -> NDArray[np.float64]:
        """The score of each of ``classes_`` for each row, or its distance to each centre."""
        predictions = self._predict(self._table(data, options), **options, keep=None, scores=True)
        return predictions._numbers(1, len(predictions.columns) - 1)

    def predict_reasons(self, data: Any, count: int = 3, **options: Any) -> NDArray[np.object_]:
        """For each row, the ``count`` columns that did most for its prediction; None if too few."""
        import numpy as np

        found = self._predict(self._table(data, options), **options, keep=None, reasons=count)
        places = map(found._categories, range(1, count + 1))
        return np.column_stack([np.array([*names, None], object)[codes] for codes, names in places])

    def predict_interval(
        self, data: Any, level: float = 0.9, **options: Any
    ) -> NDArray[np.float64]:
        """For each row, a lower and an upper bound that hold this share of the targets."""
        table = self._table(data, options)
        return self._predict(table, **options, keep=None, interval=level)._numbers(1, 2)

    def transform(self, data: Any, **options: Any) -> Table:
        """The rows after the model's steps."""
        table = self._table(data, options)
        transformed = self._transform(table, **options)
        transformed._inputs = files_behind(data)
        return transformed

    def _transform(self, table: _core.TableHandle, **options: Any) -> Table:
        with session() as running:
            return Table(_core.transform(running, encode(options), self._handle, table))

    def _state(self, path: str) -> NDArray[np.float64]:
        """Numbers of the method's state, by the keys of docs/model-format.md joined with dots."""
        import numpy as np

        return np.frombuffer(_core.state(self._handle, path))

    def contributions(self, data: Any, **options: Any) -> Contributions:
        """What each column adds to each row's prediction: an array with ``names`` and ``base``."""
        from hyalo._contributions import find_contributions

        table = self._table(data, options)
        if options:
            raise TypeError(f"contributions takes no option {next(iter(options))!r}")
        return find_contributions(self._handle, table)

    def explain(self, data: Any, **options: Any) -> Report:
        """Why each row got its prediction. ``row`` picks one, counting from 1."""
        table = self._table(data, options)
        with session() as running:
            return Report(_core.explain(running, encode(options), self._handle, table))

    def score(self, data: Any, **options: Any) -> Report:
        """Every metric on data that includes the target column. Files are read in batches."""
        if streams(data):
            files = name_files(data, options)
            with session() as running:
                return Report(_core.report_on_files(running, encode(options), *files, self._handle))
        table = self._table(data, options)
        with session() as running:
            return Report(_core.score(running, encode(options), self._handle, table))

    def sample(self, rows: int, label: object = None, *, seed: int | None = None) -> Table:
        """Draw synthetic rows from a Bayes model: of one class, or of all by their priors."""
        options = {"rows": rows, "class": None if label is None else str(label), "seed": seed}
        with session() as running:
            return Table(_core.sample(running, encode(options), self._handle))

    def export(self, to: str, **options: Any) -> Any:
        """The whole model: text for ``"c"``, ``"sql"`` and ``"dot"``, and bytes for ``"onnx"``.

        SQL needs ``table``. ``proba``, ``interval`` and ``reasons`` add those columns.
        """
        with session() as running:
            exported = _core.export(running, encode({"to": to} | options), self._handle)
        return exported if to == "onnx" else exported.decode()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, which C, the command and ``hyalo.load`` all read."""
        _core.save(self._handle, output_path(path))
        if rows := _core.training_rows(self._handle):
            warn(f"the model file holds {rows} training row{'s' * (rows != 1)}")

    def __repr__(self) -> str:
        return repr(self._summary if self.report is None else self.report)

    def _repr_html_(self) -> str:
        return (self.show(depth=4) if self.report is None else self.report)._repr_html_()

    def __reduce__(self) -> tuple[Callable[..., Model], tuple[object, ...]]:
        report = None if self.report is None else self.report._without_rows()
        return _from_text, (_core.save(self._handle), report)


def _from_text(text: str, report: Report | None, rows: Table | None = None) -> Model:
    return Model(_core.load(text), report, rows)
