"""Each of the person's jobs, done in Chromium as they would do it."""

from datetime import datetime, timedelta
from queue import SimpleQueue

import pytest
from playwright.sync_api import expect

from examples.team_at_work import fill
from stigmem_openclaw import OpenClawLeaseError
from stigmem_openclaw.cli.view import _in_browser
from stigmem_openclaw.hosts.repository import entity_of
from stigmem_openclaw.hosts.view.pages import PAGE_SIZE
from tests.support.viewer import chromium, keep_rule

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    """A tab, in which no script may fail and nothing may break the security policy."""
    tab, faults = browser.new_page(), []
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
    yield tab
    tab.close()
    assert faults == []


@pytest.fixture
def team(connect, tmp_path):
    """The demo's store, through the planner's adapter."""
    fill(tmp_path / "memory.db")
    return connect(source="agent:planner", targets=["agent:builder", "user:owner"])


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def go(page, *links):
    for name in links:
        page.get_by_role("link", name=name).first.click()


def says(page, text):
    expect(page.locator(".notice.done")).to_contain_text(text)


def values(facts):
    return [fact.value.v for fact in facts]


def test_answering_releasing_and_cancelling_work(page, view, connect, store, unique):
    sender = connect(store, f"agent:s{unique}", [f"agent:w{unique}", "user:owner"])
    worker = connect(store, f"agent:w{unique}")
    asked = sender.emit_escalation("user:owner", f"May I refund {unique}?")
    declined = sender.emit_escalation("user:owner", f"May I delete {unique}?")
    job = sender.emit_handoff(sender.source_entity, worker.source_entity, "Build it", [])
    claim = worker.claim()
    page.goto(view(store))

    for sent, text, button in ((asked, "Yes,\nin full.", "Answer"), (declined, "No.", "Decline")):
        question = page.get_by_role("region", name="Waiting for you").locator(
            f'[id="{sent.entity}"]'
        )
        question.get_by_label("Your answer").fill(text)
        press(question, button)
        expect(question).to_have_count(0)
    card = page.locator(f'[id="{job.entity}"]')
    press(card, "Release")
    expect(page.get_by_text("This cannot be undone.")).to_be_visible()
    assert sender.sent()[0].state == "claimed"
    press(page, "Release the item")
    says(page, "Released")
    with pytest.raises(OpenClawLeaseError):
        worker.complete(claim)
    press(card, "Cancel")
    expect(page.get_by_text("This cannot be undone.")).to_be_visible()
    assert sender.sent()[0].state == "waiting"
    press(page, "Cancel the item")
    says(page, "Cancelled")
    assert [(work.state, work.result, work.ended_by) for work in sender.inbox().replies] == [
        ("cancelled", None, "agent:viewer"),
        ("failed", "No.", "agent:viewer"),
        ("done", "Yes,\nin full.", "agent:viewer"),
    ]


def test_the_board_updates_by_itself_and_keeps_a_half_typed_answer(page, view, connect):
    adapter = connect(targets=["user:owner"])
    page.goto(view())
    expect(page.get_by_text("No work yet")).to_be_visible()
    adapter.emit_escalation("user:owner", "Which day?")
    page.get_by_label("Your answer").fill("Tues")
    adapter.emit_escalation("user:owner", "The site is down.", "critical")
    adapter.emit_handoff("agent:a", "agent:a", "Build it", [])
    expect(page.get_by_role("region", name="Waiting 1")).to_contain_text("Build it")
    adapter.complete(adapter.claim(), "Built")
    expect(page.get_by_role("region", name="Done")).to_contain_text("Built")
    expect(page.locator(".question a")).to_have_text(["The site is down.", "Which day?"])
    expect(page).to_have_title("(2) Work · Stigmem")

    page.keyboard.type("day")
    page.keyboard.press("Control+Enter")
    says(page, "Answered")
    assert adapter.list_work("done", to="user:owner")[0].result == "Tuesday"


def test_sending_one_answer_keeps_the_draft_of_another(page, view, connect):
    adapter = connect(targets=["user:owner"])
    adapter.emit_escalation("user:owner", "The site is down.", "critical")
    adapter.emit_escalation("user:owner", "Which day?")
    page.goto(view())
    page.get_by_label("Your answer").last.fill("Tues")
    page.get_by_label("Your answer").first.fill("Restarted it.")
    page.keyboard.press("Control+Enter")
    says(page, "Answered")
    expect(page.locator(".question a")).to_have_text(["Which day?"])
    expect(page.get_by_label("Your answer")).to_have_value("Tues")


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("preference", ("User", "Name", "Value")),
        ("constraint", ("Project", "Rule")),
        ("decision", ("Question", "Decision")),
    ],
)
def test_adding_correcting_restoring_retracting_and_erasing_a_fact(
    page, view, connect, store, unique, kind, fields
):
    adapter, entity = connect(store), f"{fields[0].lower().replace('question', kind)}:{unique}"
    adapter.set_preference(f"user:other-{unique}", "theme", "dark")
    page.goto(view(store))
    go(page, "Facts")
    page.get_by_text("Add a fact").click()
    form = page.get_by_role("form", name=f"New {kind}")
    for label in fields:
        form.get_by_label(label).fill("First" if label == fields[-1] else unique)
    press(form, f"Add {kind}")
    says(page, "Added")

    page.get_by_text("Correct it").click()
    page.get_by_label("The correct value").fill("Second")
    press(page, "Save the correction")
    says(page, "Corrected")
    assert values(adapter.list_facts(entity=entity)) == ["Second"]
    expect(page.locator(".timeline")).to_contain_text("by agent:viewer")
    press(page.locator(".timeline li", has_text="First"), "Restore")
    says(page, "Restored")
    # Constraints add up, so the correction stays beside the restored one.
    others = ["Second"] * (kind == "constraint")
    assert values(adapter.list_facts(entity=entity)) == ["First", *others]
    press(page, "Retract")
    says(page, "Retracted")
    assert values(adapter.list_facts(entity=entity)) == others

    press(page, f"Erase all of {entity}")
    go(page, "Go back")
    assert adapter.history(entity)
    press(page, f"Erase all of {entity}")
    expect(page.get_by_text("This cannot be undone.")).to_be_visible()
    press(page, "Erase")
    expect(page.get_by_role("heading", name="Facts", exact=True)).to_be_visible()
    assert adapter.history(entity) == []


def test_a_corrected_number_stays_a_number_and_one_fact_can_be_erased(page, view, connect):
    adapter = connect()
    adapter.set_preference("user:owner", "width", 80)
    page.goto(view())
    go(page, "Facts", "width 80")
    page.get_by_text("Correct it").click()
    page.get_by_label("The correct value").fill("100")
    press(page, "Save the correction")
    says(page, "Corrected")
    assert values(adapter.list_facts()) == [100]
    press(page, "Erase")
    expect(page.get_by_text("This cannot be undone.")).to_be_visible()
    press(page, "Erase")
    says(page, "Erased 1 record")
    assert 100 not in values(change.fact for change in adapter.history("user:owner"))


def test_facts_by_owner_at_a_past_time_and_in_a_graph(page, view, team):
    page.goto(view())
    go(page, "Facts")
    expect(page.get_by_role("region", name="user:owner")).to_contain_text("pnpm")
    go(page, "project:shop")
    expect(page.get_by_role("region")).to_have_count(1)
    go(page, "Use hosted checkout pages")
    expect(page.get_by_role("list", name="Rests on")).to_contain_text("Card numbers never")
    expect(page.get_by_role("list", name="Cited by").get_by_role("link")).to_have_count(3)
    go(page.locator(".timeline li", has_text="Embed the provider"), "All facts then")
    expect(page.get_by_role("region", name="project:shop")).to_contain_text("Embed the provider")
    expect(page.get_by_text("Use hosted checkout pages")).to_have_count(0)

    yesterday = datetime.now() - timedelta(days=1)
    page.get_by_label("As of").fill(f"{yesterday:%Y-%m-%dT%H:%M}")
    press(page, "Show")
    expect(page.get_by_text("No facts match")).to_be_visible()
    go(page, "Latest changes", "Build the checkout redirect.")
    expect(page.get_by_role("list", name="Rests on")).to_contain_text("Use hosted checkout pages")


def test_searching_filtering_validating_and_promoting_memory(page, view, team):
    page.goto(view())
    go(page, "Memory")
    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("webhook locking\n")
    expect(page.locator(".hit")).to_have_count(2)
    assert {"Webhooks", "locks"} <= set(page.locator("mark").all_inner_texts())
    page.get_by_label("Type").select_option("plan")
    press(page, "Search")
    expect(page.locator(".hit")).to_have_count(1)
    go(page, "Make webhooks survive")
    expect(page.get_by_role("list", name="Rests on")).to_contain_text("Why paid orders")
    page.get_by_label("New status").select_option("validated")
    press(page, "Set status")
    press(page, "Promote")
    expect(page.get_by_text("This cannot be undone.")).to_be_visible()
    assert team.memory.search_shared("queue") == []
    press(page, "Promote")
    says(page, "Promoted")
    assert [hit.status for hit in team.memory.search_shared("queue")] == ["validated"]
    go(page, "research")
    expect(page.locator(".hit")).to_contain_text("fees rise")


def test_paging_and_forgetting_many_at_once(page, view, connect, sql_store):
    memory = connect(sql_store).memory
    for number in range(PAGE_SIZE + 3):
        memory.capture(f"Note {number}")
    page.goto(view(sql_store))
    go(page, "Memory", "Older")
    expect(page.locator(".hit a")).to_have_text(["Note 2", "Note 1", "Note 0"])
    expect(page.get_by_role("button", name="Forget selected")).to_be_disabled()
    page.get_by_label("Select all").check()
    page.get_by_label("Select Note 1").uncheck()
    press(page, "Forget selected")
    expect(page.locator(".dialog li")).to_have_text(["Note 2", "Note 0"])
    press(page, "Forget")
    says(page, "Forgot 2 items")
    assert [a.content for a in memory.search(offset=PAGE_SIZE - 1)] == ["Note 3", "Note 1"]


def test_reading_searching_and_forgetting_a_conversation(page, view, team):
    page.goto(view())
    go(page, "Memory", "Conversations")
    page.get_by_label("Search what was said").fill("fixtures")
    press(page, "Search")
    expect(page.locator("mark").first).to_have_text("fixtures")
    go(page, "webhook outage")
    page.get_by_label("Select turn 3").check()
    press(page, "Forget selected")
    expect(page.locator(".dialog li")).to_have_text(
        ["Move the vacuum, and never touch the fixtures."]
    )
    press(page, "Forget")
    expect(page.locator(".hit")).to_have_count(3)
    press(page, "Forget the conversation")
    press(page, "Forget")
    says(page, "Forgot 3 turns")
    assert team.memory.history("webhook outage") == []


def test_a_rule_becomes_a_constraint_of_its_folders_project(page, view, connect, tmp_path):
    adapter, text = connect(), "Never touch the fixtures."
    memory = adapter.memory.space(str(tmp_path))
    rule = keep_rule(memory, text)
    page.goto(view())
    go(page, "Memory", text)
    press(page, "Make it a constraint")
    says(page, "now boots with this")
    assert values(adapter.list_facts(project=entity_of(str(tmp_path)))) == [text]
    assert memory.get(rule.id).status == "deprecated"

    go(page, "Boot", "Claude Code")
    page.get_by_label("Folder").fill(f"{tmp_path}")
    press(page, "Show")
    expect(page.locator("#given")).to_contain_text(text)
    expect(page.locator("#given")).to_contain_text("The stigmem-openclaw tools")
    assert page.locator("#given").text_content().count(text) == 1


def test_boot_shows_the_agents_exact_text_and_what_the_budget_left_out(page, view, team, connect):
    page.goto(view())
    go(page, "Boot")
    expect(page.get_by_text("Everything fits")).to_be_visible()
    form = page.get_by_role("search")
    for label, value in {"Agent": "builder", "Projects": "shop", "Token budget": "300"}.items():
        form.get_by_label(label).fill(value)
    press(form, "Show")
    left_out = page.get_by_role("region", name="Left out").get_by_role("listitem")
    expect(left_out.first).to_be_visible()
    real = connect(source="agent:builder").boot(
        "user:owner", None, ["project:shop"], token_budget=300, decisions=10
    )
    assert page.locator("#given").text_content() == real.summary
    assert left_out.count() >= real.omitted > 0
    assert not any(text in real.summary for text in left_out.locator("pre").all_text_contents())


def test_a_refused_change_keeps_its_text_for_another_try(page, view, connect):
    page.goto(view())
    go(page, "Facts")
    form = page.get_by_role("form", name="New constraint")
    form.get_by_label("Project").fill("x" * 2_000)
    form.get_by_label("Rule").fill("A rule that took thought.")
    press(form, "Add constraint")
    expect(page.get_by_role("alert")).to_contain_text("too long")
    page.get_by_label("Project").fill("shop")
    press(page, "Try again")
    says(page, "Added")
    assert values(connect().list_facts(project="project:shop")) == ["A rule that took thought."]


def test_pages_fit_a_narrow_window_follow_the_theme_and_load_only_their_own(page, view, team):
    url, asked = view(), []
    team.emit_escalation("user:owner", "<script>document.title = 1</script>" + "x" * 300)
    page.on("request", lambda request: asked.append(request.url))
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(url)
    expect(page.get_by_text("<script>document.title")).to_be_visible()
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
    for link in ("Work", "All work", "Facts", "Use hosted", "Memory", "Why paid", "Boot"):
        go(page, link)
        page.wait_for_load_state()
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, link
    for scheme, colour in (("light", "rgb(246, 247, 249)"), ("dark", "rgb(15, 17, 22)")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", colour)
    assert all(address.startswith(url.partition("?")[0]) for address in asked)


def test_the_file_on_which_the_browser_is_opened_leads_to_the_board(page, view, monkeypatch):
    opened = SimpleQueue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    with _in_browser(view()):
        page.goto(opened.get(timeout=30), wait_until="commit")
        expect(page.get_by_text("No work yet")).to_be_visible()


def test_changing_the_status_of_several_artifacts(page, view, team):
    page.goto(view())
    go(page, "Memory")
    page.get_by_label("Select Why paid").check()
    page.get_by_label("Select Staging").check()
    page.get_by_label("New status").select_option("deprecated")
    press(page, "Set status")
    says(page, "deprecated")
    expect(page.locator(".hit")).to_have_count(2)
    assert len(team.memory.search(status="deprecated")) == 2
