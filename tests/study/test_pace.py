import pytest

from softcrowd.study.pace import Pace


def test_the_time_left_follows_each_rule_and_a_long_jobs_progress():
    pace = Pace({"quick": 3, "slow": 2})
    assert pace.seconds_left(0) is None
    pace.start("a", "quick", 0)
    pace.finish("a", 2)
    pace.start("b", "slow", 2)
    pace.advance("b", 0.1)
    assert pace.seconds_left(12) == pytest.approx(2 * 2 + 1.9 * 100)
