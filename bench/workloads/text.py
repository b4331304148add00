"""Bags of words."""

import gzip
import importlib

from harness import Answer, Trial, Workload
from inputs import WARM_UP_ROWS


def english(trial: Trial) -> list[str]:
    """50 MB of entries from Debian's GCIDE (Webster, 1913) and WordNet (Princeton) dictionaries."""
    parts = []
    for name in "gcide", "wn":
        with gzip.open(f"/usr/share/dictd/{name}.dict.dz", "rt", encoding="latin-1") as file:
            parts.append(" ".join(file.read(1_000_000 if trial.warm_up else -1).split()))
    text = " ".join(parts)[:50_000_000]
    return [text[at : at + 500] for at in range(0, len(text), 500)][
        : WARM_UP_ROWS if trial.warm_up else None
    ]


def words(trial: Trial) -> Answer:
    texts = english(trial)
    module = "hyalo" if trial.side == "hyalo" else "sklearn.feature_extraction.text"
    model = importlib.import_module(module).CountVectorizer(ngram_range=(1, 2))
    with trial.timed():
        counts = model.fit_transform(texts)
    return {
        "bytes": sum(map(len, texts)),
        "terms": counts.shape[1],
        "checksum": float(counts.data @ counts.indices),
    }


WORKLOADS = [
    Workload(
        "words",
        "50 MB of English in 100000 texts, 1- and 2-grams",
        words,
        {"scikit-learn": 12},
        {"terms": 0, "checksum": 0},
        memory_goal="half the peer's",
    ),
]
