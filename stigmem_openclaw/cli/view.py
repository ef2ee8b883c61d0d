"""The command that serves the viewer."""

import sys
import threading
import webbrowser
from contextlib import suppress

from ..adapter import settings_from_env
from ..errors import OpenClawConfigError
from .command import Args, Command, argument, report

# The source of the person's changes, unless STIGMEM_SOURCE_ENTITY names one.
_SOURCE = "agent:viewer"


def _view(args: Args) -> None:
    try:
        from ..hosts.view.server import Server
    except ImportError as error:
        raise OpenClawConfigError(
            "the viewer needs the view extra: pip install '.[view]' in this project's folder, "
            f"or pip install flask waitress ({error})"
        ) from None
    with Server(settings_from_env(True, {"source_entity": _SOURCE}), args.port) as server:
        report(args, {"url": server.url}, server.url)
        sys.stdout.flush()
        print("Anyone on this machine with that URL can use it. Ctrl-C stops.", file=sys.stderr)
        if not args.no_browser:
            # Some browsers return only once they are closed.
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.run()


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
