"""What the comparisons with scikit-learn's classes share."""

import numpy as np
import scipy.sparse
from sklearn.utils import all_estimators

import hyalo

PEERS = dict(all_estimators())


def both(name, *arguments, **options):
    return getattr(hyalo, name)(*arguments, **options), PEERS[name](*arguments, **options)


def table(rows=200, columns=6, classes=0, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns)).astype(np.float32).astype(np.float64)
    y = X[:, :3] @ [2, -1, 0.5] + random.normal(size=rows)
    return X, np.argsort(np.argsort(y)) * classes // rows if classes else y


def assert_close(ours, theirs, tolerance=1e-8):
    dense = (own.toarray() if scipy.sparse.issparse(own) else own for own in (ours, theirs))
    np.testing.assert_allclose(*dense, atol=tolerance, rtol=tolerance, strict=True)
