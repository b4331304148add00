"""Apart from the other notes, as it imports scikit-learn."""

from sklearn.exceptions import ConvergenceWarning

from hyalo._session import Note


class ConvergenceNote(Note, ConvergenceWarning):  # type: ignore[misc]
    """A note that scikit-learn's filters also catch."""
