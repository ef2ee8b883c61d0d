"""The `stigmem-openclaw` command. Only the module of the chosen command is loaded."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from .._version import __version__
from ..errors import OpenClawError
from .command import PROGRAM, Command, Parser, report_failure, settings_from

# By job, each command with the module in this package that defines it, and its line in the help.
GROUPS = {
    "Look around": {
        "view": ("view", "open a local page on which to see and change the work, facts and memory"),
        "boot": ("facts", "show what an agent would boot with"),
        "recall": ("facts", "answer a question from the shared facts"),
        "search": ("memory", "search working memory"),
        "list": ("showing", "list the facts that hold, or every agent's work"),
        "lineage": ("showing", "list what an item rests on, and what cites it"),
        "show": ("showing", "print anything by its id, entity or key"),
        "history": ("history", "list every change to one entity"),
        "log": ("history", "list the latest changes to the shared facts"),
        "status": ("status", "show the store, what it holds, and the hosts that are set up"),
    },
    "Change the shared facts": {
        "prefer": ("facts", "set a user's preference"),
        "constrain": ("facts", "add a constraint to a project"),
        "decide": ("facts", "record a decision"),
        "retract": ("facts", "end facts"),
        "erase": ("facts", "remove facts, entities or promoted artifacts for good"),
    },
    "Send work": {
        "handoff": ("work", "hand work to another agent"),
        "escalate": ("work", "ask another agent, or a person, for something"),
        "sent": ("work", "list what this agent sent, and what became of it"),
        "cancel": ("work", "take back items that this agent sent"),
    },
    "Do work": {
        "inbox": ("work", "list the work that waits for this agent or its user, and the replies"),
        "claim": ("work", "take one waiting item, so that no other worker does"),
        "renew": ("work", "keep a claimed item for longer"),
        "release": ("work", "give a claimed item back"),
        "complete": ("work", "finish or answer an item, and tell its sender"),
        "fail": ("work", "give up on an item for good, and tell its sender why"),
        "ack": ("work", "take items or replies out of the inbox, without an answer"),
    },
    "Keep working memory": {
        "capture": ("memory", "store a text in private working memory"),
        "ingest": ("ingest", "bring in Markdown files and chat logs, or catch up with them"),
        "extract": ("memory", "keep the notes found in an assistant's text"),
        "set-status": ("memory", "change the status of artifacts"),
        "promote": ("memory", "share one artifact with the team"),
        "forget": ("memory", "erase artifacts or turns"),
        "prune": ("prune", "erase old answers and notes that hosts captured unasked"),
        "conversations": ("memory", "list the conversations of a space"),
        "spaces": ("spaces", "list the spaces of working memory, or rename one"),
        "erase-space": ("spaces", "erase a whole space, and its name"),
    },
    "Move and back up": {
        "export": ("transfer", "write the facts and working memory out as JSON Lines"),
        "import": ("transfer", "read an export into the store in use"),
        "backup": ("transfer", "copy the embedded database to a file"),
        "restore": ("transfer", "replace the embedded database with a backup"),
    },
    "Use a DKG node": {
        "flush": ("dkg", "send waiting items to the DKG node now"),
        "pull": ("dkg", "bring in what the DKG node holds"),
        "sparql": ("dkg", "run a SPARQL query on the DKG node"),
    },
    "Set up": {
        "install": ("install", "set up OpenClaw, Claude Code, Codex, Gemini CLI or OpenCode"),
        "uninstall": ("install", "undo that set-up"),
        "model": ("model", "install or remove the model with which search goes by meaning"),
        "completion": ("install", "print the script with which a shell completes these commands"),
        "postgres": ("postgres", "add or remove an agent's login role in PostgreSQL"),
        "mcp": ("mcp", "serve the tools over MCP on standard input and output"),
        "skill": ("skill", "build the ClawHub skill bundle"),
        "conformance": ("conformance", "play the conformance vectors"),
    },
}
COMMANDS = {name: entry for group in GROUPS.values() for name, entry in group.items()}
# These make no database, so a mistyped --db cannot pass for an empty one.
_ONLY_READ = {
    *GROUPS["Look around"],
    "sent",
    "inbox",
    "spaces",
    "conversations",
    "export",
    "backup",
}
# Options that may come before the command, each with how many values it takes.
_LEADING = {"--json": 0, "--db": 1, "--as": 1}
# What people type for a command, knowing other tools.
_MEANT = {"ls": "list", "get": "show", "cat": "show", "find": "search", "rm": "forget"}
_MEANT |= {"delete": "forget", "add": "capture", "remember": "capture", "acknowledge": "ack"}


def start() -> int:
    """Run as a process of its own, which is mostly imports and leaves little garbage."""
    gc.set_threshold(100_000)
    code = main()
    gc.freeze()  # Spares the collection at exit.
    return code


def main(argv: Sequence[str] | None = None) -> int:
    words = _command_first(list(sys.argv[1:] if argv is None else argv))
    if not words or words[0] not in COMMANDS:
        _explain(words)
    command = load(words[0])
    parser = command.parser(words[0], COMMANDS[words[0]][1])
    args = parser.parse_intermixed_args(words[1:])
    try:
        with settings_from(args, only_reads=words[0] in _ONLY_READ):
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


def _command_first(words: list[str]) -> list[str]:
    """Move the options that come before a command behind it, and read `help X` as `X --help`."""
    at = 0
    while at < len(words) and (option := words[at].partition("=")[0]) in _LEADING:
        at += 1 + _LEADING[option] * (option == words[at])
    if words[at : at + 1] == ["help"]:
        return [*words[at + 1 : at + 2], "--help"]
    return [*words[at : at + 1], *words[:at], *words[at + 1 :]]


def _explain(words: list[str]) -> None:
    """Print the help or the version, or say what is wrong. Either way, exit."""
    listing = "\n".join(
        f"{job}:\n" + "".join(f"  {name:<14} {summary}\n" for name, (_, summary) in group.items())
        for job, group in GROUPS.items()
    )
    parser = Parser(
        prog=PROGRAM,
        usage=f"{PROGRAM} [--db DATABASE] [--as AGENT] [--json] COMMAND ...",
        description="Shared facts, handoffs and private working memory for agent teams.",
        epilog=f"{listing}\nexample:\n  {PROGRAM} prefer user:owner theme dark\n"
        f"  {PROGRAM} boot user:owner\n\nWithout STIGMEM_URL, commands use the embedded store.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    if not words or words[0].startswith("-"):
        parser.parse_known_args(words or ["--help"])
        parser.error("name the command first")
    from difflib import get_close_matches

    typed = words[0].lower()
    near = [_MEANT[typed]] if typed in _MEANT else get_close_matches(typed, COMMANDS, 1)
    parser.error(
        f"there is no command {words[0][:40]!r}" + "".join(f"; did you mean {n}?" for n in near)
    )
