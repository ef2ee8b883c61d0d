"""The viewer on a thread, and Chromium with none of its own traffic."""

import subprocess
import threading
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from stigmem_openclaw.hosts.view.server import Server
from stigmem_openclaw.memory.kinds import labelled_title
from tests.support.node import ROOT

_QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


def keep_rule(memory, text, **more):
    """Store a rule as a host keeps it from a prompt."""
    title = labelled_title("Rule", text := text.strip())
    return memory.capture(text, type="other", title=title, source="chat", author="user", **more)


@contextmanager
def serving(**settings):
    """Yield the URL of a viewer whose adapter has these arguments."""
    with Server({"source_entity": "agent:viewer", **settings}) as server:
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            yield server.url
        finally:
            server.stop()
            thread.join()


@contextmanager
def chromium():
    path = subprocess.check_output([ROOT / "scripts/install-chromium"], text=True).strip()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_QUIET)
        try:
            yield browser
        finally:
            browser.close()
