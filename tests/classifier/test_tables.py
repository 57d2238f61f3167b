"""Categories and missing values, against the same rows encoded by hand."""

import datetime
import enum
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import ecoc
from ecoc import ECOCClassifier, _core
from ecoc._runtime.rows import as_rows, from_core
from real_data import soybean

COLOURS, SIZES = ["blue", "grün", "red"], [10, 20, 35]


def make_frame(n, seed=0, gaps=True):
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n)

    def noisy():
        return np.where(rng.random(n) < 0.3, rng.integers(3, size=n), y)

    frame = pd.DataFrame(
        {
            "colour": np.array(COLOURS, object)[noisy()],
            "length": y + rng.normal(size=n),
            "size": pd.Categorical(np.array(SIZES)[noisy()]),
            "is_wet": noisy() == 1,
        }
    )
    for name in ("colour", "length", "size") if gaps else ():
        frame[name] = frame[name].mask(rng.random(n) < 0.1)
    return frame, y


def encoded(frame, fill):
    columns = [frame["length"].fillna(fill), frame["is_wet"]]
    for name, values in (("colour", COLOURS), ("size", SIZES)):
        cells = frame[name].astype(object)
        columns += [*(cells == value for value in values), cells.isna()]
    return np.column_stack(columns).astype(np.float64)


@pytest.fixture(scope="module")
def trained():
    frame, y = make_frame(300)
    return ECOCClassifier(missing="impute").fit(frame, y), frame, y


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"probability": True, "encoder": "ovr"},
        {"kernel": "rbf", "n_components": 20},
        {"kernel": "learned", "n_components": 12},
        {"estimator": DecisionTreeClassifier(max_depth=3, random_state=0)},
    ],
)
def test_a_frame_trains_as_its_encoding_does(options):
    (frame, y), (new, _) = make_frame(300), make_frame(900, seed=1)
    fill = frame["length"].quantile(0.5, interpolation="lower")
    clf = ECOCClassifier(missing="impute", random_state=0, **options).fit(frame, y)
    plain = ECOCClassifier(random_state=0, **options).fit(encoded(frame, fill), y)
    expected = plain.decision_function(encoded(new, fill))
    assert_allclose(clf.decision_function(new), expected, atol=1e-9)
    assert_allclose(pickle.loads(pickle.dumps(clf)).decision_function(new), expected, atol=1e-9)
    assert_array_equal(clf.encode(new), plain.encode(encoded(new, fill)))
    other = clf.with_decoder("probabilistic", frame, y).decision_function(new)
    plain = plain.with_decoder("probabilistic", encoded(frame, fill), y)
    assert_allclose(other, plain.decision_function(encoded(new, fill)), atol=1e-8)


def as_polars(frame, kind=pl.String):
    cells = frame.astype(object).where(frame.notna(), None)
    schema = {"colour": kind, "length": pl.Float64, "size": pl.Int64, "is_wet": pl.Boolean}
    return pl.DataFrame(cells.to_dict("list"), schema, strict=False)


FORMS = {
    "pandas": lambda frame: frame,
    "objects": lambda frame: frame.astype(object),
    "nullable": lambda frame: frame.astype({"size": float}).convert_dtypes(),
    "categorical": lambda frame: frame.astype(
        {"colour": pd.CategoricalDtype(["unused", *COLOURS[::-1]])}
    ),
    "polars": as_polars,
    "polars categorical": lambda frame: as_polars(frame, pl.Categorical),
    "polars enum": lambda frame: as_polars(frame, pl.Enum(COLOURS[::-1])),
    "array": lambda frame: frame.to_numpy(object),
    "lists": lambda frame: frame.to_numpy(object).tolist(),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_table_gives_the_same_model_and_results(trained, form):
    clf, frame, y = trained
    again = ECOCClassifier(missing="impute", categorical_features=[2]).fit(form(frame), y)
    assert_array_equal(again.coef_, clf.coef_)
    predictor, (new, _) = clf.to_predictor(), make_frame(900, seed=1)
    scores = predictor.decision_function(new)
    for n in (1, 7, 900):
        assert_array_equal(predictor.decision_function(form(new[:n])), scores[:n])


@pytest.mark.parametrize("dtype", ["float32", "float64", "int8"])
def test_a_saved_predictor_takes_one_row_in_any_form(trained, dtype, tmp_path):
    clf, frame, _ = trained
    clf.to_predictor(dtype).save(tmp_path / "model")
    predictor = ecoc.load(tmp_path / "model")
    labels = predictor.predict(frame)
    assert np.mean(labels == clf.predict(frame)) >= 0.99
    for at in range(30):
        row = frame.iloc[at]
        texts = [None if pd.isna(cell) else str(cell) for cell in row]
        for x in (row, row.to_dict(), list(row), row.to_numpy(), frame[at : at + 1], texts):
            assert predictor.predict_one(x) == labels[at]


def test_an_unseen_category_adds_nothing_to_the_margins():
    frame, y = make_frame(300, gaps=False)
    clf = ECOCClassifier(standardize=True).fit(frame, y)
    row = pd.DataFrame({"colour": ["mauve"], "length": [0.5], "size": [11], "is_wet": [False]})
    assert_allclose(clf.binary_outputs(row)[0], clf.intercept_ + 0.5 * clf.coef_[:, 0])
    assert clf.input_names_.tolist() == [
        *("length", "is_wet", "colour=blue", "colour=grün", "colour=red"),
        *("size=10", "size=20", "size=35"),
    ]
    assert_array_equal(clf._fitted.model.scaling[1][2:], 1)


def test_spellings_of_one_category_match():
    X = [["grün", 0.1], ["5more", 0.2], ["2", 0.7]] * 5
    clf = ECOCClassifier(categorical_features=[1]).fit(X, [0, 1, 2] * 5)
    margins = clf.binary_outputs(X[:3])
    spelled = [["gru\u0308n", np.float32(0.1)], ["5more", "0.20"], [2.0, 0.7]]
    assert_array_equal(clf.binary_outputs(spelled), margins)
    assert_array_equal(clf.binary_outputs(np.array([[2, 0.7]])), margins[2:])
    assert clf.to_predictor().predict_one(np.array([2, 0.7])) == 2


def test_numbers_written_as_text_and_booleans_need_no_stage(blobs):
    X, y = blobs
    frame = pd.DataFrame(X).astype({0: str}).assign(flag=X[:, 1] > 0).rename(columns=str)
    clf = ECOCClassifier().fit(frame, y)
    assert clf._fitted.table is None
    assert_allclose(clf.coef_, ECOCClassifier().fit(frame.astype(float), y).coef_)
    words = frame.assign(flag=np.where(frame["flag"], "Yes", "no"))
    assert_array_equal(clf.predict(words), clf.predict(frame))


@pytest.mark.parametrize("chosen", [[2], [-2], ["size"], [False, False, True, False]])
def test_categorical_features_are_chosen_by_place_name_or_mask(trained, chosen):
    clf, frame, y = trained
    numeric = frame.astype({"size": float})
    other = ECOCClassifier(missing="impute", categorical_features=chosen).fit(numeric, y)
    assert_array_equal(other.coef_, clf.coef_)


@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        ({}, {"length": np.nan}, "row 7 contains NaN.*'length'.*impute"),
        ({}, {"colour": None}, "row 7 contains NaN.*'colour'.*impute"),
        ({"missing": "impute"}, {"length": np.inf}, "row 7.*infinity"),
        ({"missing": "impute"}, {"length": "1.5x"}, "row 7 has '1.5x' in feature 'length'"),
        ({"missing": "drop"}, {}, "missing must be"),
        ({"categorical_features": None}, {}, "'colour' holds words"),
        ({"categorical_features": ["tint"]}, {}, "'tint', which is no feature"),
        ({"categorical_features": [4]}, {}, "from 0 to 3"),
        ({"categorical_features": [True]}, {}, "1 Booleans for 4"),
        ({"categorical_features": "size"}, {}, "list of positions"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(options, change, message):
    frame, y = make_frame(100, gaps=False)
    for name, cell in change.items():
        frame[name] = frame[name].astype(object)
        frame.loc[7, name] = cell
    with pytest.raises(ValueError, match=message):
        ECOCClassifier(**options).fit(frame, y)


@pytest.mark.parametrize("n", [20, 2000])
@pytest.mark.parametrize(
    ("name", "cell", "message"),
    [
        ("colour", None, "row 17 has a missing value in feature 'colour'"),
        ("length", np.nan, "row 17 contains NaN"),
        ("size", np.inf, "row 17 contains NaN or infinity"),
        ("length", "long", "row 17 has 'long' in feature 'length'"),
    ],
)
def test_a_bad_row_is_named(n, name, cell, message):
    predictor = ECOCClassifier().fit(*make_frame(100, gaps=False)).to_predictor()
    frame = make_frame(n, gaps=False)[0].astype(object)
    frame.loc[17, name] = cell
    with pytest.raises(ValueError, match=message):
        predictor.predict(frame)


def test_an_identifier_is_warned_of():
    frame, y = make_frame(100, gaps=False)
    with pytest.warns(UserWarning, match="'id' has 100 categories in 100 rows"):
        ECOCClassifier().fit(frame.assign(id=[f"p{i}" for i in range(100)]), y)


def test_weights_count_as_repeated_rows():
    frame, y = make_frame(120)
    frame.loc[0, "colour"] = "only here"
    weights = np.r_[0, np.random.default_rng(0).integers(4, size=119)]
    repeats = np.repeat(np.arange(120), weights)
    clf = ECOCClassifier(missing="impute", tol=1e-8)
    expected = clf.fit(frame.iloc[repeats], y[repeats]).decision_function(frame)
    assert_allclose(clf.fit(frame, y, weights).decision_function(frame), expected, atol=1e-5)


def test_sparse_rows_are_filled_as_dense_ones_are():
    rng = np.random.default_rng(0)
    X = (1 + rng.random((200, 300))) * (rng.random((200, 300)) < np.linspace(0, 1, 300) ** 4)
    y = (X[:, -1] > 1.5) + (X[:, -2] > 1.5).astype(int)
    X[rng.random(X.shape) < 0.02] = np.nan
    clf = ECOCClassifier(missing="impute").fit(sparse.csr_matrix(X), y)
    fills = np.nanquantile(X, 0.5, axis=0, method="lower")
    assert_array_equal(clf._fitted.table.fills, fills)
    expected = np.where(np.isnan(X), fills, X) @ clf.coef_.T + clf.intercept_
    for rows in (X, sparse.csr_matrix(X)):
        assert_allclose(clf.binary_outputs(rows), expected, atol=1e-10)
    with pytest.raises(ValueError, match="needs dense rows"):
        ECOCClassifier(categorical_features=[0]).fit(sparse.csr_matrix(X), y)


def test_many_categories_stay_sparse():
    rng = np.random.default_rng(0)
    towns = rng.integers(2000, size=6000)
    X = pd.DataFrame({"town": [f"t{town}" for town in towns], "x": rng.normal(size=6000)})
    clf = ECOCClassifier().fit(X, towns % 3)
    assert sparse.issparse(clf._fitted.table_inputs(X))
    for dtype in ("float32", "int8"):
        assert np.mean(clf.to_predictor(dtype).predict(X) == towns % 3) > 0.99


def test_the_budget_counts_the_table():
    frame, y = make_frame(300)
    clf = ECOCClassifier(missing="impute", kernel="learned", max_bytes=700, random_state=0)
    assert 600 < clf.fit(frame, y).to_predictor("int8").n_bytes <= 700


def test_a_search_learns_a_table_in_each_fold(trained):
    clf, frame, y = trained
    search = ecoc.ECOCSearchCV(clf, encoders=["auto"], decoders=["auto"], Cs=[1], cv=3)
    assert search.fit(frame, y).best_score_ == pytest.approx(
        cross_val_score(clf, frame, y, cv=3).mean()
    )
    assert_array_equal(search.confidence(frame), clf.confidence(frame))


def test_soybean_is_as_accurate_as_with_scikit_learns_steps():
    X, y = soybean()
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    ours = ECOCClassifier(categorical_features=range(35), missing="impute")
    theirs = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore"), LinearSVC()
    )
    accuracy, peer = (cross_val_score(clf, X, y, cv=folds).mean() for clf in (ours, theirs))
    assert accuracy >= peer - 0.01


@parametrize_with_checks([ECOCClassifier(missing="impute", tol=1e-8)])
def test_imputing_keeps_scikit_learns_conventions(estimator, check):
    check(estimator)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 2**32 - 1))
def test_any_table_gives_numpys_inputs(seed):
    rng = np.random.default_rng(seed)
    d, n = rng.integers(1, 6), rng.integers(1, 70)
    X = rng.choice([np.nan, -1, 0, 0.5, 1, 2, 7, 150], (n, d))
    numbers = np.flatnonzero(rng.random(d) < 0.5)
    fills = rng.normal(size=len(numbers))
    parts, columns = [np.where(np.isnan(X[:, numbers]), fills, X[:, numbers])], []
    for feature in [i for i in range(d) if i == 0 or rng.random() < 0.6]:
        known, cells = np.arange(rng.choice([1, 3, 200])), X[:, [feature]]
        marks_missing, marks_unseen = (rng.random(2) < 0.5).tolist()
        has_words = feature not in numbers and rng.random() < 0.5
        kind = ((), [f"w{k:03}" for k in known]) if has_words else (known, ())
        columns.append(_core.Categories(feature, *kind, True, marks_missing, marks_unseen))
        parts += [cells == known, *[np.isnan(cells)] * marks_missing]
        parts += [~np.isnan(cells) & ~np.isin(cells, known)] * marks_unseen
    table, expected = _core.Table(d, numbers, fills, columns), np.hstack(parts)
    assert_array_equal(table.expand(as_rows(X), False), expected)
    assert_array_equal(from_core(table.expand(as_rows(X), True)).toarray(), expected)

    coef = rng.normal(size=(3, table.n_inputs))
    model = ecoc.from_weights(coef, dtype="float64")._model.with_table(table)
    native = _core.Predictor(_core.Model.from_buffer(model.to_bytes()))
    for rows in (X, sparse.csr_matrix(X)):
        outputs = np.empty((n, 3))
        native.run(as_rows(rows), 1, outputs=outputs)
        assert_allclose(outputs, expected @ coef.T, atol=1e-10)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.floats(allow_nan=False, allow_infinity=False), st.text("0123456789+-.eE ", max_size=8))
def test_cells_are_read_as_python_reads_numbers(value, text):
    for written in (repr(value), f" {value:f}\r", f"{value:+.3E}", text.strip() or "0"):
        try:
            expected = float(written)
        except ValueError:
            expected = None
        assert _core.number_of_cell(written) == expected


@pytest.mark.parametrize("kernel", [None, "rbf", "learned"])
@pytest.mark.parametrize("n_towns", [60, 900])
def test_numbers_are_centred_beside_many_categories(n_towns, kernel):
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=2400)
    year, towns = 2000 + y + 0.15 * rng.normal(size=len(y)), rng.integers(n_towns, size=len(y))
    frame = pd.DataFrame({"year": year, "town": pd.Categorical(towns)})
    clf = ECOCClassifier(standardize=True, kernel=kernel, n_components=64, random_state=0)
    clf.fit(frame[:2000], y[:2000])
    assert clf.score(frame[2000:], y[2000:]) > 0.95
    assert np.mean(clf.to_predictor().predict(frame[2000:]) == y[2000:]) > 0.95
    if kernel is None:
        assert clf.encoder_.name == "ovo"
        effects = dict(clf.explain(frame.iloc[0]).features)
        assert abs(effects["year"]) < 100  # against the mean year, not the year 0


@pytest.mark.parametrize("n_rows", [4, 4000])
@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize(
    ("words", "values"),
    [
        (["False", "True"], [False, True]),
        (["no", "yes"], [False, True]),
        (["01", "02"], [1, 2]),
        ([str(2**60), str(2**60 + 1)], [2**60, 2**60 + 1]),
    ],
)
def test_words_that_arrive_as_numbers_match(words, values, library, n_rows):
    frame = library.DataFrame({"mark": words * 5, "other": ["a"] * 10})
    clf = ECOCClassifier(categorical_features=["mark"]).fit(frame, [0, 1] * 5)
    later = library.DataFrame({"mark": values * (n_rows // 2), "other": ["a"] * n_rows})
    assert clf.predict(later).tolist() == [0, 1] * (n_rows // 2)


class Colour(str, enum.Enum):
    RED = "red"
    BLUE = "blue"


def test_enumerations_intervals_and_dates_are_cells():
    y = [0, 1] * 5
    days = [datetime.date(2020, 1, 1), datetime.date(2020, 1, 9)] * 5
    for frame in (
        pd.DataFrame({"x": pd.Series([Colour.RED, Colour.BLUE] * 5, dtype=object)}),
        pd.DataFrame({"x": pd.cut(y, 2)}),
        pd.DataFrame({"x": pd.Categorical(pd.to_datetime(days).as_unit("s"))}),
        pd.DataFrame({"x": pd.Categorical(pd.to_datetime(days).as_unit("ns"))}),
        pl.DataFrame({"x": days, "z": [0.5] * 10}),
        pl.DataFrame({"x": days, "z": ["a"] * 10}),
    ):
        assert ECOCClassifier(standardize=True).fit(frame, y).predict(frame).tolist() == y


def test_cells_that_are_not_plain_numbers():
    rows = np.array([[b"1.5", 0], [b"-2", 0]], object)
    predictor = ECOCClassifier().fit(rows, [0, 1]).to_predictor()
    assert predictor.predict(rows).tolist() == [0, 1]
    with pytest.raises(ValueError, match="Complex"):
        predictor.predict_one([np.complex64(1j), 0])
    with pytest.raises(ValueError, match=r"'price' holds numbers that are written with commas"):
        ECOCClassifier().fit(pd.DataFrame({"price": ["999", "1,234.5"]}), [0, 1])


def test_explain_takes_any_one_row():
    X = np.random.default_rng(0).normal(size=(30, 3))
    clf = ECOCClassifier().fit(X, np.arange(30) % 3)
    assert clf.explain(sparse.coo_array(X[0])).label == clf.explain(X[0]).label
    with pytest.raises(ValueError, match="masked"):
        clf.explain(np.ma.masked_array(X[0], [0, 1, 0]))


def test_a_scorer_of_the_user_gets_the_cells():
    frame, y = make_frame(60)
    seen = set()

    def scorer(clf, X, y):
        seen.update(X[:, 0])
        return clf.score(X, y)

    ecoc.ECOCSearchCV(ECOCClassifier(missing="impute"), cv=2, scoring=scorer).fit(frame, y)
    assert seen == {*COLOURS, None}
