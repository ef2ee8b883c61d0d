"""The `postgres` command: agents' login roles."""

from contextlib import closing

from .. import variables
from ..databases import is_postgres, open_postgres
from ..endpoint import DEFAULT_TIMEOUT
from ..errors import OpenClawConfigError, OpenClawInputError
from ..facts.model import with_kind
from ..identity import checked_agent
from .command import YES, Args, Command, argument, ask_first, report


def _run(args: Args) -> None:
    entity, url = checked_agent(with_kind("agent", args.agent)), variables.URL.read_or("")
    is_adding = args.action == "add-agent"
    if args.erase_memory if is_adding else args.new_password:
        raise OpenClawInputError("--new-password is for add-agent, --erase-memory for remove-agent")
    if not is_postgres(url):
        raise OpenClawConfigError("set STIGMEM_URL to the owner's postgresql:// URL first")
    timeout = variables.TIMEOUT.read_or(DEFAULT_TIMEOUT)
    with closing(open_postgres(url, timeout, is_private=False)) as database:
        from ..storage.postgres.agents import add_agent, remove_agent

        if is_adding:
            made = add_agent(database, entity, new_password=args.new_password)
            report(args, {"agent": entity, "url": made}, made)
            return
        if args.erase_memory:
            ask_first(args, f"Erase the working memory of {entity} for good?")
        remove_agent(database, entity, erase_memory=args.erase_memory)
    memory = "is erased" if args.erase_memory else "stays for add-agent, or for --erase-memory"
    removed = {"agent": entity, "memory_erased": args.erase_memory}
    report(args, removed, f"Removed the role of {entity}. Its working memory {memory}.")


COMMANDS = {
    "postgres": Command(
        _run,
        "add-agent agent:builder",
        [
            argument("action", choices=["add-agent", "remove-agent"]),
            argument("agent", metavar="AGENT"),
            argument("--new-password", action="store_true", help="for an agent that has a role"),
            argument("--erase-memory", action="store_true", help="also erase its working memory"),
            YES,
        ],
    )
}
