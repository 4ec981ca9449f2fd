from functools import partial

import numpy as np

from survquery import RandomSurvivalForest
from survquery.simulation.fingerprint import part_checksum
from tests.simulation.cohorts import X, y


def parts():
    def scaled(by):
        return lambda pool: by * pool.risk

    def recursive(pool):
        return recursive(pool)

    return [
        scaled(1),
        scaled(2),
        scaled(np.zeros(2000)),
        scaled(np.arange(2000) == 1000),
        lambda pool: pool.risk + 1,
        lambda pool: pool.risk + 2,
        lambda pool: pool.cost + 2,
        partial(scaled, by={"a", "b"}),
        partial(scaled, by={"a", "c"}),
        recursive,
        RandomSurvivalForest(),
        RandomSurvivalForest(max_depth=3),
    ]


def test_checksums_follow_code_and_settings_but_not_identity():
    checksums = list(map(part_checksum, parts()))
    assert checksums == list(map(part_checksum, parts()))
    assert len(set(checksums)) == len(checksums)


def test_fitting_an_estimator_does_not_change_its_checksum():
    forest = RandomSurvivalForest(n_estimators=2)
    assert part_checksum(forest) == part_checksum(forest.fit(X, y))
