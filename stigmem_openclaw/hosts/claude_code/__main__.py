"""One hook call. It always exits 0, since Claude Code takes exit code 2 as an order to block."""

import json
import os
import sys

from .hooks import respond

if __name__ == "__main__":
    try:
        # A reader of our own: one that is still waiting at the deadline holds no lock on stdin.
        if reply := respond(lambda: os.fdopen(0, "rb", closefd=False).read()):
            print(json.dumps(reply))
        sys.stdout.flush()
    finally:
        # Work that missed the deadline may hold threads that a normal exit would wait for.
        os._exit(0)
