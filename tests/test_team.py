import pytest

from benchmarks import team


@pytest.mark.postgres
def test_among_fifty_agents_each_handoff_reaches_its_target_and_no_one_else():
    found = {
        way: (report["delivered"], report["misdelivered or repeated"])
        for way, report in team.run(directly=10).items()
    }
    assert found == {"node": (100, 0), "one owner's URL": (500, 0), "a role each": (500, 0)}
