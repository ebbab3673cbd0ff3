"""Which rows a fold may learn from."""

import numpy as np

from shelfcast_trainer.model_selection.splits import Fold, forward_folds, parts

DAYS = np.arange(100.0)


def spans(folds):
    return [(fold.learn.min(), fold.learn.max(), fold.held.min(), fold.held.max()) for fold in folds]


def test_each_forward_fold_holds_twelve_in_a_hundred_and_learns_from_all_before():
    assert spans(forward_folds(DAYS, 0, np.arange(100), 2)) == [(0, 87, 88, 99), (0, 75, 76, 87)]


def test_a_window_that_is_still_open_is_not_learnt_from():
    # Launched on day 46, six weeks end with day 87, the last before the fold.
    assert spans(forward_folds(DAYS, 42, np.arange(100), 2)) == [(0, 46, 88, 99), (0, 34, 76, 87)]


def test_a_fold_with_too_little_before_it_is_left_out():
    assert [fold.held.min() for fold in forward_folds(DAYS, 56, np.arange(100), 5)] == [88, 76]


def test_an_early_variant_of_a_held_product_is_not_learnt_from():
    buckets = np.r_[99, np.arange(1, 100)]
    latest, earlier = forward_folds(DAYS, 0, buckets, 2)
    assert (0 in latest.learn, 0 in earlier.learn) == (False, True)


def test_an_undated_row_is_learnt_from_and_never_held():
    for fold in forward_folds(np.r_[DAYS, np.nan], 0, np.arange(101), 3):
        assert 100 in fold.learn
        assert 100 not in fold.held


def test_rows_of_one_day_cannot_be_split_by_time():
    assert forward_folds(np.zeros(100), 0, np.arange(100), 3) == ()


def test_parts_are_the_folds():
    folds = [Fold(np.arange(4), np.array(held)) for held in ([8, 9], [6, 7], [4, 5])]
    found = parts(folds, np.arange(10))
    assert [(fold, places.tolist()) for fold, places in found] == [(0, [0, 1]), (1, [2, 3]), (2, [4, 5])]


def test_a_single_fold_is_cut_in_three_with_its_groups_whole():
    found = parts([Fold(np.arange(0), np.arange(6))], np.array([7, 7, 8, 9, 9, 10]))
    assert [(fold, places.tolist()) for fold, places in found] == [(0, [0, 1, 5]), (0, [2]), (0, [3, 4])]
