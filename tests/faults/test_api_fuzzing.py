import pytest

from tests.faults.fuzzing import VARIABLES, fuzz


@pytest.mark.timeout(900)
def test_generated_requests_reach_every_operation_and_meet_no_server_error(make_server):
    _, problems = fuzz(make_server(start=False, **VARIABLES), examples=3, phases="fuzzing")
    assert not problems, "\n".join(problems)
