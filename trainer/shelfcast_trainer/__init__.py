"""Column kinds, splits, learners, evaluation and the promotion gate."""
