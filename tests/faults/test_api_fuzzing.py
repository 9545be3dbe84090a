import pytest

from tests.faults.fuzzing import fuzz


@pytest.mark.timeout(900)
def test_generated_requests_meet_no_server_error(server):
    run = fuzz(server, examples=5, phases="fuzzing")
    assert run.returncode == 0, run.stdout + run.stderr + server.output()
