"""One hook call. It always exits 0, since Claude Code takes exit code 2 as an order to block."""

import gc
import json
import os
import sys

from .hooks import respond

if __name__ == "__main__":
    gc.disable()  # The process is brief, and most of it is imports, which leave no garbage.
    try:
        # A reader of our own: one that is still waiting at the deadline holds no lock on stdin.
        if reply := respond(lambda: os.fdopen(0, "rb", closefd=False).read()):
            print(json.dumps(reply))
        sys.stdout.flush()
    finally:
        # Work that missed the deadline may hold threads that a normal exit would wait for.
        os._exit(0)
