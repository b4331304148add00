"""What feature steps share as transformers."""

from __future__ import annotations

from typing import Any, ClassVar

from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from hyalo._base import OUTPUTS, Estimator


class Step(TransformerMixin, Estimator):  # type: ignore[misc]
    _keeps_single: ClassVar[bool] = True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _apply(self, X: Any, sparse: bool, width: int | None = None) -> Any:
        """Knowing the ``width`` of the result lets it be written in place."""
        dtype = self._result_type(X)
        if width and not sparse:
            return self._results(X, OUTPUTS, width, dtype)
        table = self._table(X, fitting=False)
        if not sparse:
            return self.model_._transform(table)._matrix().astype(dtype, copy=False)
        return self.model_._transform(table, sparse=True, names=False)._take_sparse(dtype)

    def _input_names(self, input_features: Any) -> list[str]:
        check_is_fitted(self)
        return list(OneToOneFeatureMixin.get_feature_names_out(self, input_features))


class PartlyOwn(Step):
    """A step that also takes data or parameters for which the library has no model."""

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in vars(self) and "_learnt_" in vars(self)

    def _check_model(self) -> None:
        check_is_fitted(self)
        if "model_" not in vars(self):
            raise ValueError(
                f"with these parameters or data, {type(self).__name__} has no model file to show,"
                " save or export; pickle it instead"
            )
