"""The statistics of `runner ab`, on seeded synthetic rounds."""

import random

import pytest
from runner_reports.ab.turns import FEWEST_ROUNDS, Times, estimate


def final_verdict(time_of, host_share, threshold, most_rounds=25):
    """Takes rounds until the verdict is settled. `time_of` is given the side, 0 or 1, and the round."""
    times = [], []
    for number in range(most_rounds):
        for side in (0, 1):
            times[side].append(time_of(side, number))
        found = estimate(*(Times(each, host_share * each[0], 0.25) for each in times))
        verdict = found.judgement(threshold).verdict
        if number + 1 >= FEWEST_ROUNDS and (verdict != "unclear" or not found.can_be_sharpened):
            break
    return verdict, number + 1


@pytest.mark.parametrize(
    ("draw", "host_share"),
    [
        pytest.param(lambda noise: noise.choice([26, 26, 30]), 1, id="a copy with two modes"),
        pytest.param(lambda noise: 1000 * noise.lognormvariate(0, 0.1), 1, id="a copy that drifts"),
        pytest.param(lambda noise: noise.gauss(94, 5), 0.3, id="many short launches"),
        pytest.param(lambda noise: noise.gauss(300, 4), 0.01, id="a kernel on a busy GPU"),
    ],
)
def test_equal_work_is_hardly_ever_called_a_change(draw, host_share):
    noise = random.Random(1)
    verdicts = [final_verdict(lambda *_: draw(noise), host_share, 0.03)[0] for _ in range(300)]
    assert verdicts.count("slower") + verdicts.count("faster") <= 2


def test_a_small_slowdown_is_found_despite_a_warming_gpu_and_one_disturbed_process():
    def time_of(side, number):
        return 100 * 1.02**side * 1.01**number * (2 if (side, number) == (0, 1) else 1)

    assert final_verdict(time_of, 0.02, 0.01) == ("slower", 10)


def test_a_kernel_that_is_too_short_for_the_threshold_takes_no_more_rounds():
    noise = random.Random(1)
    assert final_verdict(lambda *_: noise.gauss(4, 0.08), 0.6, 0.03) == ("unclear", FEWEST_ROUNDS)
