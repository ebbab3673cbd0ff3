"""The simple rule for prices and demand: every product is given the distribution of the past ones."""

import numpy as np

from shelfcast.monitoring.metrics import HIGH, LOW
from shelfcast_trainer.learners.sell_outs import possible_demand
from shelfcast_trainer.learners.target import Target


def baseline_answers(target: Target, service_level: float | None) -> dict[str, float]:
    average = target.average()
    amounts = np.expm1(possible_demand(target, np.tile(average, (len(target.values), 1))))
    low, high = np.quantile(amounts, [LOW, HIGH])
    answers = {"prediction": np.expm1(average[0]), "expected": amounts.mean(), "low": low, "high": high}
    if service_level:
        answers["recommended_buy"] = np.quantile(amounts, service_level).round()
    return {output: float(answer) for output, answer in answers.items()}
