"""The process behind the shim: `python -m stigmem_openclaw.hosts.openclaw.worker LEDGER`.

The first line of input holds the plugin's settings, and each later line a request. Requests are
answered side by side, so that a slow node holds up only the turn that asked it.
"""

import json
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from ...errors import OpenClawError
from .hooks import Plugin

_THREADS = 32
_GRACE_SECONDS = 5


def serve(requests: BinaryIO, replies: BinaryIO, ledger: Path) -> None:
    """Answer until the input ends; then finish what was asked, or give up after a short grace."""
    plugin, lock = Plugin(json.loads(requests.readline() or "{}"), ledger), threading.Lock()

    def answer(request: dict[str, Any]) -> None:
        line = json.dumps({"id": request.pop("id"), **_outcome(plugin, request)}) + "\n"
        with lock, suppress(BrokenPipeError):
            replies.write(line.encode())
            replies.flush()

    watchdog = threading.Timer(_GRACE_SECONDS, os._exit, [1])
    with ThreadPoolExecutor(_THREADS) as pool:
        for line in requests:
            if line.endswith(b"\n"):
                pool.submit(answer, json.loads(line))
        watchdog.daemon = True
        watchdog.start()
    plugin.close()


def _outcome(plugin: Plugin, request: dict[str, Any]) -> dict[str, object]:
    try:
        return {"result": plugin.handle(**request)}
    except OpenClawError as error:
        return {"error": str(error)}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}


def main() -> None:
    # Ctrl-C reaches the whole process group. The host's exit ends the input, after the last answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    serve(sys.stdin.buffer, replies, Path(sys.argv[1]))


if __name__ == "__main__":
    main()
