import pytest
from attrs import evolve

from stigmem_openclaw.dkg import errors, share_job
from stigmem_openclaw.dkg.rdf import Triple

from .conftest import GRAPH, current_only

pytestmark = current_only
SYNC = "swm/share$"


@pytest.fixture
def share(client):
    client.write(GRAPH, "a", [Triple("urn:a", "urn:p", '"x"')])
    return lambda: share_job.share(client, GRAPH, "a")


@pytest.fixture
def jobs_only(node):
    node.fail(SYNC, 404, {"error": "Not found"})


def test_a_job_is_polled_through_retries_and_a_dropped_reply(node, share, jobs_only):
    node.node.job_script = [{"state": "queued"}, {"state": "failed_retrying"}]
    node.lose_reply("share-jobs")
    share()
    assert node.shared(GRAPH)


@pytest.mark.parametrize(("status", "name"), [(409, "existingJobId"), (503, "recoveryJobId")])
def test_a_job_that_a_refusal_names_is_followed(node, share, status, name):
    node.node.jobs["job 1"] = ({"contextGraphId": GRAPH}, "a", [])
    node.fail(SYNC, status, {"error": "see the job", name: "job 1"})
    share()
    assert sum(request.path.endswith("/share") for request in node.requests) == 1


def test_polling_ends_at_the_deadline(node, client, share, jobs_only):
    client.settings = evolve(client.settings, share_timeout=0.5)
    node.node.job_script = [{"state": "running"}] * 100
    with pytest.raises(errors.DkgSharePendingError):
        share()


@pytest.mark.parametrize(
    ("message", "error"),
    [
        ("not confirmed by its curator", errors.DkgCuratorUnconfirmedError),
        ("rejected by its curator", errors.DkgCuratorRejectedError),
        ("disk full", errors.DkgShareError),
    ],
)
def test_a_failed_job_is_a_typed_error(node, share, jobs_only, message, error):
    node.node.job_script = [{"state": "failed", "lastError": {"message": message}}]
    with pytest.raises(error, match=message) as caught:
        share()
    assert type(caught.value) is error


@pytest.mark.parametrize(
    ("status", "body", "error"),
    [
        (503, {"code": "CURATOR_UNCONFIRMED"}, errors.DkgCuratorUnconfirmedError),
        (409, {"code": "CURATOR_REJECTED"}, errors.DkgCuratorRejectedError),
        (409, {"code": "UNSEALED_SHARE_BLOCKED"}, errors.DkgShareError),
        (207, {"promotedCount": 1, "errors": [{"phase": "swm"}]}, errors.DkgShareError),
        (200, {"promotedCount": 0}, errors.DkgShareError),
        (503, {"code": "PROMOTE_POST_COMMIT_FAILURE"}, errors.DkgSharePendingError),
        (503, {"code": "PROMOTE_ADMISSION_UNAVAILABLE"}, errors.DkgSharePendingError),
        (401, {}, errors.DkgAuthError),
    ],
)
def test_a_refusal_is_a_typed_error_and_is_not_sent_again(node, share, status, body, error):
    node.fail(SYNC, status, body)
    with pytest.raises(error) as caught:
        share()
    assert type(caught.value) is error
    assert not node.shared(GRAPH)


def test_a_share_that_did_not_start_is_sent_again(node, share):
    body = {"code": "PROMOTE_ADMISSION_UNAVAILABLE", "admissionOutcome": "not_admitted"}
    node.fail(SYNC, 503, body)
    node.fail(SYNC, 503, headers={"Retry-After": 0})
    share()
    assert node.shared(GRAPH)
