import pytest

from benchmarks import team


@pytest.mark.postgres
def test_among_fifty_agents_each_handoff_reaches_its_target_and_no_one_else():
    report = team.run()
    assert (report["delivered"], report["misdelivered or repeated"]) == (100, 0)
