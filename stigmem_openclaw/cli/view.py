"""The command that serves the viewer."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from ..adapter import settings_from_env
from ..errors import OpenClawConfigError
from .command import Args, Command, argument, report

# The source of the person's changes, unless STIGMEM_SOURCE_ENTITY names one.
_SOURCE = "agent:viewer"
_REDIRECT = """<!doctype html>
<title>Stigmem</title>
<meta http-equiv="refresh" content="0; url={url}">
<a href="{url}">Open the viewer</a>
"""


def _view(args: Args) -> None:
    try:
        from ..hosts.view.server import Server
    except ImportError as error:
        raise OpenClawConfigError(
            "the viewer needs the view extra: pip install '.[view]' in this project's folder, "
            f"or pip install flask waitress ({error})"
        ) from None
    settings = settings_from_env(True, {"source_entity": _SOURCE})
    with (
        suppress(KeyboardInterrupt),
        _signals_as_ctrl_c(),
        Server(settings, args.port) as server,
        nullcontext() if args.no_browser else _in_browser(server.url),
    ):
        report(args, {"url": server.url}, server.url)
        sys.stdout.flush()
        print("Anyone on this machine with that URL can use it. Ctrl-C stops.", file=sys.stderr)
        server.run()


@contextmanager
def _in_browser(url: str) -> Iterator[None]:
    """Open a URL by way of a private file, since every user can read a browser's command line."""
    import html
    import tempfile
    import webbrowser

    descriptor, name = tempfile.mkstemp(prefix="stigmem-view-", suffix=".html")
    page = Path(name)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(_REDIRECT.format(url=html.escape(url)))
        # Some browsers return only once they are closed.
        threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        yield
    finally:
        page.unlink(missing_ok=True)


@contextmanager
def _signals_as_ctrl_c() -> Iterator[None]:
    """Clean up after `kill` or a closed terminal too. A signal that is ignored stays so."""
    known = (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name))
    fatal = [number for number in known if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


COMMANDS = {
    "view": Command(
        _view,
        "--port 8770",
        [
            argument("--port", type=int, default=0, metavar="N", help="by default any free one"),
            argument("--no-browser", action="store_true", help="only print the URL"),
        ],
    )
}
