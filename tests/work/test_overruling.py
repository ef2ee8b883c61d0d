"""The person takes work away from a worker."""

import time

import pytest

from stigmem_openclaw import OpenClawLeaseError


@pytest.mark.parametrize("lease", [300, 0.01])
def test_after_a_forced_release_its_worker_can_do_nothing(connect, sql_store, lease):
    worker, person = connect(sql_store), connect(sql_store, "agent:viewer")
    entity = worker.emit_handoff("agent:a", "agent:a", "Fire it.", []).entity
    claim = worker.claim(lease=lease)
    time.sleep(0.05)
    person.release(entity, force=True)
    for late in (lambda: worker.complete(entity), lambda: worker.renew(claim)):
        with pytest.raises(OpenClawLeaseError):
            late()
    assert worker.claim().attempt == 1 + (lease < 1)


def test_lineage_gives_a_result_as_its_text(connect, sql_store):
    adapter = connect(sql_store)
    entity = adapter.emit_handoff("agent:a", "agent:a", "Fire it.", []).entity
    adapter.complete(entity, "Fired.")
    assert adapter.lineage(entity).facts[-1].value.v == "Fired."
