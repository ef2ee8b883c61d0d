"""Commands for the DKG node."""

import json

from .command import Args, Command, argument, connect, outline, report, text_or_stdin


def _flush(args: Args) -> int:
    with connect() as adapter:
        outcome = adapter.memory.flush()
    report(args, outcome, "\n".join(outline(outcome)) or "No DKG node is configured.")
    return 1 if outcome.get("error") or outcome.get("set_aside") else 0


def _pull(args: Args) -> None:
    with connect() as adapter:
        counts = adapter.memory.pull(graphs=args.graph or [])
    report(args, counts, "\n".join(outline(counts)))


def _sparql(args: Args) -> None:
    with connect() as adapter:
        rows = adapter.memory.sparql(text_or_stdin(args.query), view=args.view)
    report(args, rows, "\n".join(json.dumps(row, ensure_ascii=False) for row in rows) or "No rows.")


COMMANDS = {
    "flush": Command(_flush, ""),
    "pull": Command(
        _pull,
        "--graph my-project",
        [argument("--graph", action="append", help="read only this context graph; repeatable")],
    ),
    "sparql": Command(
        _sparql,
        '"SELECT ?s ?p ?o WHERE { ?s ?p ?o } LIMIT 10"',
        [
            argument("query", metavar="QUERY", nargs="?", help="default: standard input"),
            argument("--view", default="working-memory", help="or shared-working-memory"),
        ],
    ),
}
