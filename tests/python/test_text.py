"""Words against scikit-learn and known answers."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.feature_extraction import text as peer

import hyalo

pytestmark = pytest.mark.filterwarnings("ignore::hyalo.Note")


def words(text, **parameters):
    return set(hyalo.CountVectorizer(token_pattern=None, **parameters).fit([text]).vocabulary_)


def assert_same(name, texts, **parameters):
    ours, theirs = getattr(hyalo, name)(**parameters), getattr(peer, name)(**parameters)
    counts, expected = ours.fit_transform(texts), theirs.fit_transform(texts)
    assert ours.vocabulary_ == theirs.vocabulary_
    assert counts.dtype == expected.dtype
    assert abs(counts - expected).max() < 1e-14
    new = [*(text[::-1] + " " + text[3:] for text in texts[:50]), ""]
    assert (
        abs(
            pickle.loads(pickle.dumps(clone(ours).fit(texts))).transform(new)
            - theirs.transform(new)
        ).max()
        < 1e-14
    )


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("CountVectorizer", {}),
        ("CountVectorizer", {"ngram_range": (1, 3), "min_df": 2, "max_df": 0.4}),
        ("CountVectorizer", {"ngram_range": (2, 4), "binary": True, "lowercase": False}),
        ("CountVectorizer", {"ngram_range": (1, 2), "stop_words": ["w1", "w7"], "min_df": 0.01}),
        ("CountVectorizer", {"max_features": 3}),
        ("TfidfVectorizer", {"ngram_range": (1, 2)}),
        ("TfidfVectorizer", {"norm": "l1", "sublinear_tf": True, "smooth_idf": False}),
        ("TfidfVectorizer", {"norm": None, "use_idf": False}),
    ],
)
def test_synthetic_texts(name, parameters):
    random = np.random.default_rng(0)
    texts = [
        " ".join(f"{random.choice([*'wwW'])}{n}" for n in random.zipf(1.4, random.integers(0, 30)))
        for _ in range(1200)
    ]
    assert_same(name, texts, **parameters)


@given(st.lists(st.text("aB1_ '’.-\nÉßΣσ²語 ", max_size=30), max_size=8))
def test_odd_characters(texts):
    assert_same("CountVectorizer", [*texts, "one word"], ngram_range=(1, 2))


def test_real_messages(public_data):
    assert_same(
        "TfidfVectorizer",
        hyalo.read(public_data / "text/SMSSpamCollection")["c2"].tolist(),
        ngram_range=(1, 2),
    )
    assert len(hyalo.read(public_data / "text/sentiment/imdb_labelled.txt")) == 1000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("not happy", {"not_happy"}),
        ("isn’t very happy", {"very", "not_happy"}),
        ("I can't sleep", {"i", "not_sleep"}),
        ("No, thanks. Never", {"not", "thanks"}),
        ("किताब अच्छी नहीं", {"किताब", "अच्छी", "नहीं"}),
        ("Cafe\u0301 CAFÉ ﬁne Straße STRASSE 'tis", {"café", "fine", "strasse", "tis"}),
        ("好吃的 ok", {"好", "吃", "的", "好吃", "吃的", "ok"}),
    ],
)
def test_words(text, expected):
    assert words(text, negation=True) == expected


def test_stop_words_and_negators():
    assert words("it is not the best", stop_words="english") == {"not", "best"}
    assert words("it is not the best", stop_words="english", negation=True) == {"not_best"}
    assert words("Nicht gut", negators=["NICHT"]) == {"not_gut"}
    assert len(hyalo.CountVectorizer().fit(["किताब अच्छी नहीं"]).vocabulary_) == 3
    with pytest.raises(ValueError, match="empty vocabulary"):
        words("the ... of", stop_words="english")


@pytest.mark.parametrize("method", ["tree", "bayes", "logistic", "svm", "knn", "mlp"])
def test_text_beside_other_columns(method, tmp_path):
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 240)
    notes = [
        f"order {n} was {['bad awful poor', 'good fine great'][k]} today" for n, k in enumerate(y)
    ]
    table = {
        "note": notes,
        "good": random.normal(size=240),
        "shop": random.choice([*"ab"], 240),
        "y": y,
    }
    model = hyalo.fit(table, "y", method)
    model.save(tmp_path / "model.json")
    new = {
        "note": ["so good, fine, great", "bad, awful, poor", None],
        "good": [0, 0, 0],
        "shop": [*"aba"],
    }
    assert hyalo.load(tmp_path / "model.json").predict(new)[:2].tolist() == [1, 0]
    assert "note:good" in model.transform(new).columns
