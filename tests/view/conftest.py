from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx
import pytest

from tests.support.postgres import Place
from tests.support.viewer import serving


@pytest.fixture
def view(tmp_path):
    """Starts a viewer on the database that `connect` opens, and returns its URL."""
    with ExitStack() as stack:

        def start(store=None, **more):
            url, key = (
                (store.url, store.key) if store else (f"sqlite:///{tmp_path}/memory.db", None)
            )
            database = url if isinstance(store, Place) else None
            return stack.enter_context(serving(url=url, api_key=key, database=database, **more))

        yield start


@pytest.fixture
def visit(view):
    """Starts a viewer, and returns an HTTP client that has its token."""
    with ExitStack() as stack:

        def start(store=None, **more):
            url = urlsplit(view(store, **more))
            token = url.query.removeprefix("token=")
            client = httpx.Client(
                base_url=f"http://{url.netloc}",
                params={"token": token},
                follow_redirects=True,
                trust_env=False,
                timeout=60,
            )
            return stack.enter_context(client)

        yield start
