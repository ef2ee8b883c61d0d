"""What the tests of tools, hooks and the MCP server share."""

import json
import os
import secrets
import subprocess
import sys

FINDING = (
    "The payment provider retries a failed webhook for three days, so every handler has to be "
    "idempotent on the event id."
)
ANSWER = (
    "I looked into why the checkout tests were flaky, and the cause was a shared fixture. "
    "We decided to use PostgreSQL for the order queue. "
    "The remaining failures come from the clock, which the suite reads twice in one assertion."
)
HOOK = [sys.executable, "-E", "-P", "-m", "stigmem_openclaw.hosts.claude_code"]


def fake_token():
    return "ghp_" + secrets.token_hex(18)


def payload(event, folder, **fields):
    """The fields that Claude Code documents for every hook."""
    return {
        "session_id": "3f6c1a52-session",
        "transcript_path": str(folder / "absent.jsonl"),
        "cwd": str(folder),
        "permission_mode": "default",
        "hook_event_name": event,
        **fields,
    }


def run_hook(data, command=HOOK, *, cwd=None, **variables):
    """Run the hook as Claude Code does, and return its reply."""
    done = subprocess.run(
        command,
        input=data if isinstance(data, bytes) else json.dumps(data).encode(),
        capture_output=True,
        shell=isinstance(command, str),
        cwd=cwd,
        env=os.environ | variables,
        timeout=60,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout or "{}")
