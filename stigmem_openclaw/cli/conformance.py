"""The `conformance` command."""

import logging
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

from tqdm import tqdm

from .. import variables
from ..conformance import EmbeddedTarget, NodeTarget, Outcome, PostgresTarget, Target, load, play
from ..conformance.targets import PREFIX
from ..databases import is_postgres
from ..endpoint import DEFAULT_TIMEOUT
from .command import Args, Command, argument, report

_ON_NODE = (
    f"Writing to the node under throw-away names that contain {PREFIX!r}. Each case retracts what "
    "other agents could recall, but a node deletes nothing."
)
_ON_POSTGRES = "Writing to throw-away schemas, which are dropped afterwards, not to your own."
_EMBEDDED = "Writing under throw-away names to a throw-away embedded store, not to your database."


def _run(args: Args) -> int:
    # Some cases provoke warnings on purpose.
    logging.getLogger("stigmem_openclaw").addHandler(logging.NullHandler())
    with closing(_target(args)) as target:
        notices = {EmbeddedTarget: _EMBEDDED, NodeTarget: _ON_NODE, PostgresTarget: _ON_POSTGRES}
        print(next(v for kind, v in notices.items() if isinstance(target, kind)), file=sys.stderr)
        cases = tqdm(load(), unit="case", leave=False, disable=None)
        outcomes = [play(case, target, asynchronous=args.awaited) for case in cases]
    counted = Counter(outcome.status for outcome in outcomes)
    counts = {status: counted[status] for status in ("passed", "failed", "not_run")}
    total = ", ".join(f"{count} {status.replace('_', ' ')}" for status, count in counts.items())
    report(args, {**counts, "cases": outcomes}, "\n".join([*_exceptions(outcomes), total]))
    return 1 if counts["failed"] else 0


def _target(args: Args) -> Target:
    if args.url is None:
        return EmbeddedTarget()
    timeout = variables.TIMEOUT.read_or(DEFAULT_TIMEOUT)
    if is_postgres(args.url):
        return PostgresTarget(args.url, timeout=timeout)
    return NodeTarget(
        args.url,
        variables.API_KEY.read(),
        bulk=args.bulk,
        timeout=timeout,
        allow_insecure_http=variables.ALLOW_INSECURE_HTTP.read_or(False),
    )


def _exceptions(outcomes: list[Outcome]) -> Iterator[str]:
    for status, label in (("not_run", "NOT RUN"), ("failed", "FAILED")):
        yield from (f"{label} {o.case}\n  {o.detail}" for o in outcomes if o.status == status)


COMMANDS = {
    "conformance": Command(
        _run,
        "--url http://127.0.0.1:8765",
        [
            argument(
                "--url",
                help="an owner's postgresql:// URL, or a Stigmem node "
                "with its key in STIGMEM_API_KEY "
                "(default: a throw-away embedded store)",
            ),
            argument("--async", dest="awaited", action="store_true", help="use the async adapter"),
            argument(
                "--bulk",
                action="store_true",
                help="also play the cases that flood a node; only for a disposable one",
            ),
        ],
        uses_store=False,
    )
}
