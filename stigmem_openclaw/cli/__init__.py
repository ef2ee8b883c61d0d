"""The `stigmem-openclaw` command. Only the module of the chosen command is loaded."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from .._version import __version__
from ..errors import OpenClawError
from .command import PROGRAM, Command, Parser, report_failure

# Each name maps to the module in this package that defines it, and to its line in the help.
COMMANDS = {
    "boot": ("facts", "show what an agent would boot with"),
    "recall": ("facts", "answer a question from the shared facts"),
    "prefer": ("facts", "set a user's preference"),
    "constrain": ("facts", "add a constraint to a project"),
    "decide": ("facts", "record a decision"),
    "handoff": ("work", "hand work to another agent"),
    "escalate": ("work", "ask another agent, or a person, for something"),
    "inbox": ("work", "list the work that waits for this agent or its user, and the replies"),
    "claim": ("work", "take one waiting item, so that no other worker does"),
    "renew": ("work", "keep a claimed item for longer"),
    "release": ("work", "give a claimed item back"),
    "complete": ("work", "finish or answer an item, and tell its sender"),
    "fail": ("work", "give up on an item for good, and tell its sender why"),
    "cancel": ("work", "take back an item that this agent sent"),
    "sent": ("work", "list what this agent sent, and what became of it"),
    "ack": ("work", "take an item or a reply out of the inbox, without an answer"),
    "history": ("history", "list every change to one entity"),
    "log": ("history", "list the latest changes to the shared facts"),
    "retract": ("facts", "end one fact"),
    "erase": ("facts", "remove a fact, an entity or a promoted artifact for good"),
    "status": ("status", "show the store, identity and permissions in use"),
    "view": ("view", "open a local page on which to see and change the work, facts and memory"),
    "capture": ("memory", "store a text in private working memory"),
    "ingest": ("ingest", "bring in Markdown files and chat logs, or catch up with them"),
    "search": ("memory", "search working memory"),
    "show": ("memory", "print one artifact"),
    "set-status": ("memory", "change an artifact's status"),
    "promote": ("memory", "share one artifact with the team"),
    "forget": ("memory", "erase an artifact or a turn"),
    "prune": ("prune", "erase old answers and notes that hosts captured unasked"),
    "extract": ("memory", "keep the notes found in an assistant's text"),
    "conversations": ("memory", "list the conversations of a space"),
    "spaces": ("spaces", "list the spaces of working memory, or rename one"),
    "erase-space": ("spaces", "erase a whole space, and its name"),
    "flush": ("dkg", "send waiting items to the DKG node now"),
    "pull": ("dkg", "bring in what the DKG node holds"),
    "sparql": ("dkg", "run a SPARQL query on the DKG node"),
    "export": ("transfer", "write the facts and working memory out as JSON Lines"),
    "import": ("transfer", "read an export into the store in use"),
    "backup": ("transfer", "copy the embedded database to a file"),
    "restore": ("transfer", "replace the embedded database with a backup"),
    "model": ("model", "install or remove the model with which search goes by meaning"),
    "postgres": ("postgres", "add or remove an agent's login role in PostgreSQL"),
    "install": ("install", "set up OpenClaw, Claude Code, Codex, Gemini CLI or OpenCode"),
    "uninstall": ("install", "undo that set-up"),
    "skill": ("skill", "build the ClawHub skill bundle"),
    "mcp": ("mcp", "serve the tools over MCP on standard input and output"),
    "conformance": ("conformance", "play the conformance vectors"),
}


def start() -> int:
    """Run as a process of its own, which is mostly imports and leaves little garbage."""
    gc.set_threshold(100_000)
    code = main()
    gc.freeze()  # Spares the collection at exit.
    return code


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["--json"]:
        words.insert(1, words.pop(0))
    if not words or words[0] not in COMMANDS:
        overview = _overview()
        overview.parse_args(words or ["--help"])
        overview.error("name the command first")
    command = load(words[0])
    parser = command.parser(words[0], COMMANDS[words[0]][1])
    args = parser.parse_intermixed_args(words[1:])
    try:
        return command.run(args) or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (OpenClawError, OSError, UnicodeError) as error:
        report_failure(args, error)
        return 1
    except KeyboardInterrupt:
        return 130


def load(name: str) -> Command:
    module = import_module(f".{COMMANDS[name][0]}", __name__)
    command: Command = module.COMMANDS[name]
    return command


def _overview() -> Parser:
    listing = "".join(f"  {name:<14} {summary}\n" for name, (_, summary) in COMMANDS.items())
    parser = Parser(
        prog=PROGRAM,
        description="Shared facts, handoffs and private working memory for agent teams.",
        epilog=f"commands:\n{listing}\nexample:\n  {PROGRAM} prefer user:owner theme dark\n"
        f"  {PROGRAM} boot user:owner\n\nWithout STIGMEM_URL, commands use the embedded store.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    return parser
