"""The command line, as a person and as a program use it."""

import io
import json
import os
import pty
import re
import shlex
import subprocess
import sys
import termios

import pytest

from stigmem_openclaw.cli import COMMANDS, load, main


@pytest.fixture(autouse=True)
def scratch_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys, monkeypatch):
    def run_command(line, stdin=b"", code=0):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        assert main(shlex.split(line)) == code
        out, errors = capsys.readouterr()
        return json.loads(out) if "--json" in line else out + errors

    return run_command


def test_the_lifecycle(store, run, monkeypatch, unique):
    if store:
        monkeypatch.setenv("STIGMEM_URL", store.url)
        monkeypatch.setenv("STIGMEM_API_KEY", store.key)
    monkeypatch.setenv("STIGMEM_SOURCE_ENTITY", f"agent:{unique}")
    run(f"prefer user:{unique} theme dark")
    (rule,) = run(f"constrain project:{unique} 'no cookies' --json")["fact_ids"]
    (ref,) = run(f"--json decide decision:{unique} -", f"use kilns{unique}".encode())["fact_ids"]
    handoff = f"handoff agent:{unique} 'take over' --ref {ref} --key {unique}"
    assert run(handoff).startswith("Written")
    assert run(handoff).startswith("Already so")
    run(f"escalate agent:{unique} help --priority HIGH")

    shown = run(f"boot user:{unique} --project project:{unique} --ids")
    assert all(part in shown for part in ("dark", "no cookies", "use kilns", "[high]", rule))
    assert "use kilns" in run(f"recall why kilns{unique}?")
    run(f"retract {rule}")
    run(f"ack handoff:{unique}")
    context = run(f"boot user:{unique} --project project:{unique} --json")
    assert (context["handoffs"], "cookies" in context["summary"]) == ([], False)
    assert run("inbox --json")["escalations"][0]["goal"] == "help"
    status = run("status --json")["store"]
    assert status["kind"] == ("embedded" if not store else "node" if store.key else "postgres")
    assert f"identity: {status['identity']}\n  permissions: " in run("status")


def test_working_memory(run, tmp_path):
    id_ = run("capture --title Kilns --json", b"\xef\xbb\xbfKilns run hot.")["id"]
    assert run("capture 'Kilns run hot.'").startswith("Already stored")
    assert id_ in run("search kiln")
    assert run("search kiln --space other") == "Nothing matches.\n"
    assert run(f"show {id_[-16:].upper()}").endswith("\nKilns run hot.\n")
    run(f"set-status {id_} 'Ready to share'")
    assert "--confirm" in run(f"promote {id_}", code=1)
    run(f"promote {id_} --confirm")
    assert id_ in run("search kiln --shared")
    assert "Decision:" in run("extract 'We decided to use gas.' --workspace .")
    assert "gas" in next(tmp_path.glob("memory/daily/*.md")).read_text()
    assert "2 artifact(s)" in run("export out.jsonl")
    assert "Remains: shared copy" in run(f"forget {id_}")
    run("import out.jsonl")
    assert id_ in run("search kiln")
    assert (tmp_path / "out.jsonl").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("line", "stdin", "cause"),
    [
        ("handoff agent:stranger hello", b"", "allowlist"),
        ("show 'no\x1b[2J\nsuch'", b"", "nothing here"),
        ("capture", b"\xff", "utf-8"),
        ("capture", b"x" * 600_000, "too long"),
        ("import missing.jsonl", b"", "missing.jsonl"),
        ("export default/memory.db", b"", "the database itself"),
        ("export default/memory.db-wal", b"", "the database itself"),
        ("export ~no-such-user.jsonl", b"", "names no home folder"),
        ("import ~no-such-user.jsonl", b"", "names no home folder"),
        ("extract 'We decided to use gas.' --workspace ~no-such-user", b"", "names no home folder"),
        ("search kiln --shared --type plan", b"", "--type does not work with --shared"),
        ("search kiln --turns --status draft", b"", "--status does not work with --turns"),
        ("ack", b"", "or else give --replies"),
        ("ack handoff:a --replies", b"", "or else give --replies"),
        ("claim --lease nan", b"", "lease must be seconds"),
        ("renew handoff:a", b"", "not the token of a claim"),
        ("complete handoff:a", b"", "no handoff or escalation"),
        ("escalate agent:openclaw help --expires-in soon", b"", "seconds or never"),
        ("boot --as-of yesterday", b"", "ISO 8601"),
        ("pull", b"", "DKG_DAEMON_URL"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_error_is_one_line(run, line, stdin, cause):
    assert re.fullmatch(
        f"stigmem-openclaw: [^\x1b\n]*{cause}[^\x1b\n]*\n", run(line, stdin, code=1)
    )
    assert cause in run(f"{line} --json", stdin, code=1)["message"]


def test_stored_text_cannot_control_the_terminal(run):
    hostile = "a\x1b]0;title\x07 \x9b2J \r\u202e kiln"
    id_ = run(f"capture '{hostile}' --title '{hostile}' --json")["id"]
    written = run(f"prefer 'user:\x1b[1m' '{hostile}' '{hostile}'")
    shown = run(f"show {id_}") + run("search kiln") + run("boot 'user:\x1b[1m' --ids")
    assert shown.count("kiln") >= 5
    assert not re.search("[\x1b\x07\x9b\r\u202e]", written + shown)


def test_export_shows_a_progress_bar_on_a_terminal(run):
    run("prefer user:u theme dark")
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "stigmem_openclaw", "export"]
    termios.tcsetwinsize(terminal, (24, 80))
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, check=True)
    assert len(done.stdout.splitlines()) == 3
    assert b"exporting" in os.read(reader, 10_000)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_help_has_an_example_that_parses(name):
    command = load(name)
    parser = command.parser(name, COMMANDS[name][1])
    assert f"stigmem-openclaw {name}" in parser.epilog
    assert parser.parse_intermixed_args(shlex.split(command.example))


def test_a_hit_shows_its_date_and_the_passage_that_matches(run):
    run("capture -", b"Nothing happened. " * 100 + b"The kiln cracked.")
    run("capture 'The kiln is old.' --at 2020-01-01T12:00")
    assert re.fullmatch(
        r"\S+  \d{4}-\d\d-\d\d  \w+  …The kiln cracked\.\n", run("search kiln --since 7d")
    )
    assert "2020-01-01" in run("search kiln --until '2 weeks ago'")


def test_show_takes_any_id_entity_or_key_and_list_gives_what_holds(store, run, monkeypatch, unique):
    if store:
        monkeypatch.setenv("STIGMEM_URL", store.url)
        monkeypatch.setenv("STIGMEM_API_KEY", store.key)
    monkeypatch.setenv("STIGMEM_SOURCE_ENTITY", f"agent:{unique}")
    (old,) = run(f"decide decision:{unique} 'Use gas.' --key {unique}-k --json")["fact_ids"]
    run(f"handoff agent:{unique} 'Fire it.' --key {unique}-h")
    (rule,) = run(f"constrain {unique}-p 'No lead.' --json")["fact_ids"]
    for name in (old, f"decision:{unique}", unique, f"{unique}-k"):
        assert "Use gas." in run(f"show {name}")
    assert "Fire it." in run(f"show {unique}-h")
    assert rule in run(f"list constraints --project {unique}-p --since 1h")
    assert old in run(f"list --entity decision:{unique}") and old not in run("list preferences")
    run(f"retract {old} {rule}")
    assert "No fact" in run(f"list --project {unique}-p") and "No lead." in run(f"show {rule}")


def test_short_names_do_for_entities(run):
    run("decide queue 'Use Redis.' --key first")
    run("decide queue 'Use Postgres.'")
    assert "earlier: " in run("show first") and "Redis" in run("history queue")
    run("handoff openclaw 'Fire it.' --key design")
    run("complete design Fired.")
    assert "[done]" in run("show design")
    assert "Elsewhere" in run(f"show {run('capture Elsewhere --space far --json')['id']}")


def test_the_person_lists_follows_and_overrules_any_agents_work(run):
    (ref,) = run("decide fuel 'Use gas.' --json")["fact_ids"]
    for key in ("one", "two"):
        run(f"handoff potter 'Fire it.' --key {key} --ref {ref} --as potter")
    run("claim one --as potter")
    assert "handoff:two" not in run("list work --state claimed") and "handoff:two" in run(
        "lineage fuel"
    )
    run("release one --force")
    run("cancel two --force")
    assert {item["state"] for item in run("list work --json")} == {"waiting", "cancelled"}


def test_a_mistyped_database_is_not_an_empty_one(run, tmp_path):
    assert "no database" in run("export all.jsonl --db typo.db", code=1)
    assert "--db takes" in run("list --db mysql://host/shop", code=1)
    assert not list(tmp_path.iterdir())


def test_a_date_means_the_day_that_a_hit_shows(run):
    run("capture 'Kilns run hot.' --at 2026-03-04T20:00Z")
    command = [sys.executable, "-m", "stigmem_openclaw", "search", "--since", "2026-03-05"]
    east = os.environ | {"TZ": "EAST-13"}
    assert "2026-03-05" in subprocess.check_output(command, env=east, text=True)


def test_one_of_several_ids_that_fails_stops_no_other(run):
    ids = [run(f"capture 'note {number}' --json")["id"] for number in range(3)]
    assert run(f"set-status {ids[0]} {ids[1]} validated").count("validated") == 2
    first, missing, last = run(f"forget {ids[0]} unknown {ids[1]} --json", code=1)
    assert (first["erased"], missing["error"], last["erased"]) == ([ids[0]], "not_found", [ids[1]])
    assert [hit["id"] for hit in run("search --json")] == [ids[2]]


def test_db_and_as_stand_in_for_the_variables_for_one_command(run, monkeypatch):
    monkeypatch.setenv("STIGMEM_URL", "sqlite:///usual.db")
    run("--db other.db --as planner decide decision:fuel 'Use gas.'")
    run("capture 'Kilns run hot.' --db=other.db")
    assert "agent:planner" in run("log --db other.db") and "No change" in run("log")
    holds = run("status --db other.db --json")["holds"]
    assert (holds["facts"], holds["artifacts"]) == (1, 1) and holds["bytes"] > 0
    assert "STIGMEM_SOURCE_ENTITY" not in os.environ and " MB" in run("status")


@pytest.mark.parametrize(
    ("typed", "meant"), [("serach", "search"), ("ls", "list"), ("Boot", "boot")]
)
def test_a_mistyped_command_gets_a_suggestion(typed, meant, capsys):
    with pytest.raises(SystemExit, match="2"):
        main([typed])
    assert f"did you mean {meant}?" in capsys.readouterr().err


def test_bash_completes_commands_and_options(run):
    def completed(*words):
        ask = f"COMP_WORDS=(stigmem-openclaw {' '.join(words)}); COMP_CWORD={len(words)}"
        function = re.search(r"complete .*-F (\S+)", script)[1]
        program = f'{script}\n{ask}; {function}; echo "${{COMPREPLY[@]}}"'
        return subprocess.run(
            ["bash", "-c", program], capture_output=True, text=True
        ).stdout.split()

    script = run("completion bash")
    assert (completed("sea"), completed("search", "--si")) == (["search"], ["--since"])
    assert all("search" in run(f"completion {shell}") for shell in ("zsh", "fish"))


@pytest.mark.parametrize("variables", [{}, {"NO_COLOR": "1"}])
def test_colour_is_for_a_terminal_that_wants_it(run, variables):
    run("capture 'Kilns run hot.'")
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "stigmem_openclaw", "search", "kiln"]
    env = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | variables
    subprocess.run(command, stdout=terminal, check=True, env=env)
    assert (b"\x1b[1;33mKilns\x1b[0m" in os.read(reader, 10_000)) is not bool(variables)


def test_a_budget_that_fits_nothing_is_not_an_empty_store(run):
    assert run("boot --token-budget 5").startswith("Nothing is stored")
    run("prefer user:owner theme dark")
    assert run("boot --token-budget 5").startswith("There are facts")


def test_output_that_the_terminal_cannot_encode_is_escaped(run, monkeypatch):
    run("prefer user:owner city 東京")
    out = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    monkeypatch.setattr("sys.stdout", out)
    assert main(["boot"]) == 0
    assert rb"\u6771\u4eac" in out.buffer.getvalue()


def test_erasing_and_spaces(run):
    run("prefer user:alice address 'Quixotic Street'")
    assert run("erase user:alice --dry-run").startswith("Would erase ")
    assert len(run("erase user:alice --json")["erased"]) == 1
    assert "no fact, entity" in run("erase user:alice", code=1)

    run("capture 'a note' --space old --conversation chat")
    assert "old name and the new" in run("spaces rename old", code=1)
    run("spaces rename old new")
    assert (run("spaces"), run("conversations --space new")) == ("new\n", "chat\n")
    run("export all.jsonl")
    assert run("erase-space new").startswith("Erased urn:dkg:wm:")
    assert run("spaces --json") == []
    assert "Spaces: new\n" in run("import all.jsonl")


def test_backup_and_restore(run):
    run("capture before")
    run("backup ~/memory.backup")
    run("capture after")
    assert "use restore" in run("import memory.backup", code=1)
    run("restore memory.backup")
    assert [hit["content"] for hit in run("search --json")] == ["before"]


@pytest.mark.parametrize("line", ["erase user:u", "erase-space default", "restore memory.backup"])
def test_a_person_is_asked_before_what_cannot_be_undone(run, line, monkeypatch, capsys):
    for earlier in ("backup memory.backup", "prefer user:u theme dark", "capture kept"):
        run(earlier)
    before = run("export")
    for answer, code in (("\n", 1), ("y\n", 0)):
        monkeypatch.setattr("sys.stdin", terminal := io.StringIO(answer))
        monkeypatch.setattr(terminal, "isatty", lambda: True)
        assert main(line.split()) == code
        assert "[y/N]" in capsys.readouterr().err
        assert (run("export") == before) == bool(code)


def test_a_bare_name_is_read_where_boot_looks(run, monkeypatch):
    run("prefer owner theme dark")
    run("prefer Ann theme light")
    run("constrain shop 'no cookies'")
    assert ("dark" in run("boot"), "light" in run("boot ann")) == (True, True)
    assert "no cookies" in run("boot --project project:shop")
    monkeypatch.setenv("STIGMEM_USER_ENTITY", "user:ann")
    monkeypatch.setenv("STIGMEM_PROJECT_ENTITIES", "project:shop")
    assert [fact["value"]["v"] for fact in run("boot --json")["facts"]] == ["light", "no cookies"]
    assert "dark" not in run("recall theme")
    assert "dark" in run("recall theme --user owner")


@pytest.mark.parametrize(
    "line", ["capture", "extract", "constrain shop", "decide decision:x", "export"]
)
def test_a_file_is_neither_stored_by_name_nor_overwritten(run, tmp_path, line):
    (tmp_path / "MEMORY.md").write_text("Staging is on port 5433.")
    assert "MEMORY.md" in run(f"{line} MEMORY.md --json", code=1)["message"]
    assert (tmp_path / "MEMORY.md").read_text() == "Staging is on port 5433."


def test_an_export_replaces_an_export_and_says_what_a_node_keeps(run, node, monkeypatch, tmp_path):
    (tmp_path / "out.jsonl").touch()
    assert "not included" not in run("export out.jsonl")
    monkeypatch.setenv("STIGMEM_URL", node.url)
    monkeypatch.setenv("STIGMEM_API_KEY", node.key)
    assert "facts on the node are not included" in run("export out.jsonl")


def test_private_text_is_not_stored(run):
    assert run("capture 'Ship it<private> to Fabrikam</private>' --json")["content"] == "Ship it"
    run("decide decision:ship 'Ship it<private> to Fabrikam</private>'")
    assert "Fabrikam" not in run("recall ship")


def as_a_process(line):
    command = [sys.executable, "-m", "stigmem_openclaw", *shlex.split(line)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_worker_claims_finishes_and_is_heard_back_from(store, run, monkeypatch, unique):
    if store:
        monkeypatch.setenv("STIGMEM_URL", store.url)
        monkeypatch.setenv("STIGMEM_API_KEY", store.key)
    monkeypatch.setenv("STIGMEM_SOURCE_ENTITY", me := f"agent:{unique}")
    assert run("claim --json") is None
    assert run("claim --wait 0.1").startswith("Nothing is waiting")
    run(f"handoff {me} 'sweep up' --key a{unique} --project site")
    run(f"handoff {me} 'fix the till' --key b{unique} --project shop --priority high")
    run(f"handoff {me} 'lock up' --key c{unique}")

    claimed = run("claim --lease 60")
    assert "fix the till" in claimed and "UNTRUSTED" in claimed
    token = re.search("^Token: (.*)", claimed, re.MULTILINE)[1]
    assert run(f"renew {token} --lease 90.5").startswith(f"Renewed handoff:b{unique} until")
    assert "only the token" in run(f"complete handoff:b{unique}", code=1)
    run(f"complete {token} -", b"fixed<private> badly</private>")
    assert "another result" in run(f"complete {token} again")

    other = run("claim --project shop --json")
    assert other["item"]["summary"] == "lock up"
    assert run(f"release {other['token']} --json") == {"released": other["entity"]}
    assert run(f"fail {other['token']} why --json", code=1)["error"] == "lease"
    run(f"fail {other['entity']} 'no key'")
    run(f"cancel handoff:a{unique}")
    assert [(work["state"], work["result"]) for work in run("sent --json")] == [
        ("failed", "no key"),
        ("done", "fixed"),
        ("cancelled", None),
    ]
    assert "fixed" not in run("sent --limit 1")
    assert all("no key" in run(command) for command in ("boot", "inbox", "sent"))
    assert run("ack --replies").count("Acknowledged") == 2
    assert run("inbox") + run("ack --replies") == "The inbox is empty.\nThere are no replies.\n"


def test_a_waiting_claim_gets_work_from_another_process(run):
    with as_a_process("claim --wait 60 --json") as worker:
        run("handoff agent:openclaw go")
        assert json.loads(worker.communicate()[0])["item"]["summary"] == "go"


@pytest.mark.parametrize(("user", "flag"), [("owner", ""), ("ann", "--user ann")])
def test_a_person_sees_an_escalation_and_answers_it(run, monkeypatch, user, flag):
    monkeypatch.setenv("STIGMEM_OPENCLAW_ALLOWED_HANDOFF_TARGETS", f"user:{user}")
    with monkeypatch.context() as as_agent:
        as_agent.setenv("STIGMEM_SOURCE_ENTITY", "agent:support")
        run(f"escalate user:{user} 'May I refund?' --key refund")
    assert f"for `user:{user}` to answer" in run(f"inbox {flag}")
    assert run("inbox --user bob") == "The inbox is empty.\n"
    run(f"complete escalation:refund 'Go ahead.' {flag}")
    monkeypatch.setenv("STIGMEM_SOURCE_ENTITY", "agent:support")
    assert "Go ahead." in run("boot")


def test_an_expired_key_is_warned_of_once(run):
    run("escalate agent:openclaw later --expires-in never")
    assert run("inbox --json")["escalations"][0]["expires_at"] is None
    run(line := "escalate agent:openclaw now --key now --expires-in 0.001")
    out, errors = as_a_process(line).communicate()
    assert out.startswith("Already so")
    assert re.fullmatch("stigmem-openclaw: warning: escalation:now: it expired .*\n", errors)
    assert "expired unanswered" in run("boot")


def test_decisions_change_and_the_past_can_be_read(run):
    (old,) = run("decide decision:db 'Use MySQL.' --project shop --json")["fact_ids"]
    assert "MySQL" in run("boot --project shop")
    assert run("boot --project shop --decisions 0").startswith("Nothing is stored")
    then = run("log --json")[0]["at"]
    run(f"decide decision:db 'Use SQLite.' --supersedes {old}")
    for command in ("boot --project shop", "recall db"):
        assert "MySQL" not in run(command)
        assert "MySQL" in run(f"{command} --as-of {then}")
    history = run("history decision:db --ids")
    assert history.index("MySQL") < history.index("SQLite") and old in history
    assert len(run("log --source openclaw --limit 2 --json")) == 2
    assert run("log --since 2999-01-01") == run("log --source other") == "No change matches.\n"
    run("prefer ann street Quixotic")
    assert "Quixotic" in run("log") and "Quixotic" not in run("log --user bob")


def test_work_cannot_control_the_terminal(run):
    hostile = "a\x1b]0;title\x07 \x9b2J \r\u202e kiln"
    entity = run(f"handoff agent:openclaw '{hostile}' --project '{hostile}' --json")["entity"]
    shown = run("claim")
    run(f"complete {re.search('Token: (.*)', shown)[1]} '{hostile}'")
    shown += run("sent") + run("log --ids") + run(f"history {entity} --ids")
    assert shown.count("kiln") >= 6
    assert not re.search("[\x1b\x07\x9b\r\u202e]", shown)
