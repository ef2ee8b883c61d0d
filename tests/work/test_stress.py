"""Eight real workers, killed and paused at random. STRESS_ITEMS and STRESS_SEED vary the run."""

import os
from contextlib import closing

import pytest

from stigmem_openclaw.databases import open_postgres
from stigmem_openclaw.storage.postgres.agents import add_agent
from tests.support.crew import SENDER, WORKER, Plan
from tests.support.stress import stress

SEED = int(os.environ.get("STRESS_SEED", 0))


@pytest.fixture
def survive(tmp_path):
    def run(sender_url, worker_url, items, **options):
        items = int(os.environ.get("STRESS_ITEMS", items))
        counts = stress(Plan(str(tmp_path), sender_url, worker_url, items, seed=SEED, **options))
        print(dict(sorted(counts.items())))
        assert all(counts[name] for name in ("killed", "paused", "lapses", "ended done"))

    return run


def test_on_a_file(survive, tmp_path):
    url = f"sqlite:///{tmp_path}/memory.db"
    survive(url, url, 2_000)


@pytest.mark.postgres
def test_on_postgres(survive, postgres):
    url = postgres.new_url()
    survive(url, url, 5_000)


@pytest.mark.postgres
def test_on_postgres_with_a_role_each(survive, postgres):
    with closing(open_postgres(postgres.new_url(), 60, is_private=False)) as database:
        urls = [add_agent(database, agent) for agent in (SENDER, WORKER)]
    survive(*urls, 1_000)


def test_on_a_node(survive, own_node):
    survive(own_node.url, own_node.url, 40, lease=2)
