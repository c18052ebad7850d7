import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slicewise.columns.column import Column
from slicewise.core.errors import InputError
from slicewise.data.copies import find_copies
from slicewise.data.dataset import Dataset
from slicewise.data.folds import make_folds
from slicewise.data.screening import giveaways
from slicewise.data.specs import Split


def dataset_of(n_rows, seed):
    generator = np.random.default_rng(seed)
    y = np.r_[generator.integers(3, size=n_rows - 1), 3]  # The last class has one row.
    return Dataset.from_arrays(generator.normal(size=(n_rows, 2)), y), generator


@given(
    st.integers(60, 200),
    st.sampled_from(["cv", "holdout"]),
    st.sampled_from(["rows", "group", "time"]),
    st.integers(0, 3),
    st.integers(0, 99),
)
def test_no_fold_trains_on_what_it_or_its_outer_fold_tests(n_rows, kind, rule, n_selection, seed):
    dataset, generator = dataset_of(n_rows, seed)
    dataset.labelled = generator.random(n_rows) < 0.8
    key = np.arange(n_rows) if rule == "rows" else generator.integers(25, size=n_rows)
    dataset.groups, dataset.times = None if rule == "rows" else key, key if rule == "time" else None
    folds = make_folds(dataset, Split(kind=kind, selection_folds=n_selection), seed)
    tests = [fold for fold in folds if fold.role == "test"]
    assert folds[-1].train.tolist() == list(range(n_rows))
    for fold in folds[:-1]:
        assert len(fold.test)
        assert dataset.labelled[fold.test].all()
        assert not set(key[fold.train]) & set(key[fold.test])
        if rule == "time":
            assert key[fold.train].max() < key[fold.test].min()
        if fold.role == "selection":
            assert not set(key[np.r_[fold.train, fold.test]]) & set(key[tests[fold.outer].test])
    if kind == "cv" and rule != "time":
        assert (
            sorted(np.concatenate([fold.test for fold in tests]))
            == np.flatnonzero(dataset.labelled).tolist()
        )


@given(
    st.sampled_from(["cv", "holdout", "given"]),
    st.sampled_from(["rows", "group", "time"]),
    st.integers(0, 99),
)
def test_no_test_row_has_a_copy_among_its_training_rows(kind, rule, seed):
    originals, generator = dataset_of(200, seed)
    source = generator.permutation(np.r_[np.arange(200), generator.integers(200, size=100)])
    dataset = Dataset.from_arrays(originals.X[source], originals.y[source], 80 * (kind == "given"))
    key = generator.integers(25, size=300)
    dataset.groups, dataset.times = None if rule == "rows" else key, key if rule == "time" else None
    folds = make_folds(dataset, Split(kind=kind), seed, find_copies(dataset))
    assert not any(set(source[fold.train]) & set(source[fold.test]) for fold in folds)
    if (kind, rule) == ("cv", "rows"):
        assert sum(len(fold.test) for fold in folds if fold.role == "test") == 300


def test_a_test_table_of_copies_is_refused():
    originals, _ = dataset_of(100, 0)
    dataset = Dataset.from_arrays(np.tile(originals.X, (2, 1)), np.tile(originals.y, 2), 100)
    with pytest.raises(InputError, match="Every held-out row is a copy"):
        make_folds(dataset, Split(), 0, find_copies(dataset))


def test_repeats_differ_and_a_seed_repeats():
    dataset, _ = dataset_of(100, 0)
    first, again = (
        make_folds(dataset, Split(kind="cv", folds=2, repeats=2, selection_folds=0), 5)
        for _ in range(2)
    )
    assert [fold.test.tolist() for fold in first] == [fold.test.tolist() for fold in again]
    assert first[0].test.tolist() != first[2].test.tolist()


def test_a_column_that_gives_the_target_away_is_found():
    dataset, _ = dataset_of(300, 0)
    dataset.X[:, 1], dataset.columns = (
        1e9 + dataset.y,
        [Column("honest", "number"), Column("leak", "number")],
    )
    assert giveaways(dataset, np.arange(299)) == ["leak"]
