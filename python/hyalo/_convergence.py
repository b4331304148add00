"""Apart from the other notes, as it imports scikit-learn."""

from sklearn.exceptions import ConvergenceWarning

from hyalo._session import Note


class ConvergenceNote(Note, ConvergenceWarning):
    """A note that scikit-learn's filters also catch."""
