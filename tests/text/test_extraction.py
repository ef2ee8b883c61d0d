"""Reports become notes; questions, advice and other people's words do not.

The samples are model-labelled development data, apart from the benchmark's held-out set.
"""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stigmem_openclaw.text.extraction import Note, extract_facts
from stigmem_openclaw.text.fence import fence

FACTS = {
    "decision": """
        We talked it over and will use Redis Streams for the event bus.
        Per our discussion, we're deferring the mobile app to Q3.
        I'm going to keep the existing schema and add a view on top.
        The team has agreed on a code freeze starting Monday.
        We've committed to supporting the v1 API until December.
        It's settled: the offsite will be in Lisbon.
        I've opted to leave the legacy endpoint in place.
        Ultimately we picked Fastify.
        The final choice is the 14-inch model.
        The team lead signed off on using Stripe for payments.
        Decision made — we drop IE11 support.
        We're not going to shard the database this year.
        Plan is to cut over on Saturday night.
        Agreed, we keep the old URLs as redirects.
        Decided to use Sonnet for the nightly summaries.
        The plan is to migrate the invoices table first.
        We agreed to keep the cron.
        After comparing both, we're going with Postgres for the job queue.
        I chose pnpm over yarn because the lockfile is smaller.
        **Decision:** ship the beta without SSO.
        We settled on a two-week release cadence.
        We'll stick with REST for the public API.
        The team opted for a monorepo.
        Going with the blue logo.
        From now on, all releases need two approvals.
        We've decided against rewriting the parser.
        I went with SQLite since there is only one writer.
        Let's go with the annual plan.
        We ruled out Kafka, as it would be too heavy.
        We will not support Python 3.9.
        Final call: the launch stays on 4 March.
        We're moving to trunk-based development.
        You and I agreed that backups run at night.
        Okay, Terraform it is.
        Dark mode is postponed until the spring release.
        Offline sync is out of scope for the pilot.
        I kept the polling loop because the vendor has no webhooks.
    """,
    "correction": """
        I stand corrected: the license is Apache 2.0.
        Oops, I had the dates backwards; the freeze starts on the 12th.
        I previously said 16 GB; the machine has 32 GB.
        That's not right, the cron runs in UTC.
        Actually, the repo uses Poetry rather than pip.
        On second look, the leak is in the worker, not the API.
        I gave you the wrong path earlier.
        Small correction — it's 14 nodes.
        Wait, no, the flag is called `--dry`.
        My earlier estimate was too low; the migration takes 40 minutes.
        To clarify my earlier message, the outage began at 09:00, not 10:00.
        Update: the bug was not in the parser after all.
        I was wrong about the port.
        Actually it's running on GPU 0.
        Correction: the limit is 50 requests, not 500.
        My mistake, the file lives in /etc/app.
        Earlier I said the job runs hourly, but it runs daily.
        I misread the log: the failure came from DNS.
        Scratch that, the bucket is in Frankfurt.
        It turns out the cache was never enabled.
        The meeting is actually on Tuesday, not Monday.
        Sorry, the invoice total is $420, not $240.
        The figure I gave you earlier was incorrect; the table has 9 million rows.
        The backup lives on the NAS, not in S3 as I said.
        I need to correct myself: Dana owns the billing service.
        Apologies, I mixed up the two clusters.
        You're right, the default branch is `trunk`, not `main`.
        I incorrectly reported that the tests passed.
    """,
    "root_cause": """
        The root cause was a stale lock file in /var/run.
        The real problem is that the proxy strips the header.
        **Cause:** the token expires after five minutes.
        The nightly build fails because the runner has no swap.
        The blank page was caused by a circular import.
        The issue was in the date parser - it assumed UTC.
        The issue was that the path could be empty.
        The trick was to flush the buffer before the fork.
        The 502 came from a worker that ran out of memory.
        The exporter was reading the replica instead of the primary.
        The index has no entry for drafts, so search never finds them.
        The column was too narrow, so the totals wrapped.
        Two jobs shared one temp folder, which caused the corrupt archives.
    """,
    "pitfall": """
        Note that `git clean -x` also deletes the local settings.
        **Warning:** the reset script drops every table.
        One gotcha: the container caches the old env file.
        The sandbox gateway doesn't support refunds.
        The loader silently ignores unknown keys.
        Don't run the seed twice, it duplicates every row.
        The queue name must be lower case, otherwise the broker drops it.
    """,
    "infrastructure": """
        - **Preview** - Listens on port 4100 (not 4000)
        The staging cluster now has five nodes.
        Jenkins came back online after the reboot.
        I put the API behind Cloudflare.
        The service is up on port 9000.
        Traffic has been shifted to the green environment.
        The new build is deployed and healthy.
        Redis was restarted at 14:02 and is accepting connections.
        The bot is running under systemd as `bot.service`.
        Your site is live!
        The API is now running on port 8080.
        Restarted the gateway.
        Gateway restarted, now running on pid 411617.
        I deployed v2.4.1 to staging.
        The worker pool has been scaled to six replicas.
        Grafana is live at https://grafana.example.org.
        I've spun up a second Redis instance in eu-west-1.
        Postgres is back up.
        ✅ Rebooted the build host
        DNS now points to the new load balancer.
        We rolled back the release on production.
        I moved the database to the new server.
        nginx is listening on 443.
        The old VM was decommissioned this morning.
        I brought the tunnel back up.
        Stopped the ollama service to free memory.
        The primary failed over to the replica at 03:10.
        I shut down the legacy cluster.
        The docs site runs on Cloudflare Pages now.
        The dashboard is served from port 3000 behind Caddy.
    """,
    "config_change": """
        Changed `workers` from 4 to 8 in `gunicorn.conf.py`.
        Max upload size is 50 MB now.
        Heartbeat interval: 30s → 60s
        Feature flag `new_checkout` is on for all users now.
        I commented out the proxy line in the config.
        Dark mode enabled.
        I have set the thermostat to 19 degrees.
        Notifications are muted until Monday.
        Set the retry limit to 5 and restarted the worker.
        Pinned numpy to 1.26 so the build doesn't break.
        Enabled dreaming mode.
        Set heartbeat to 60min.
        I set `max_connections` to 200.
        I've bumped the timeout from 30s to 90s.
        Debug logging is now disabled.
        Turned off email alerts for the sandbox.
        The retention period was changed to 14 days.
        - [x] Set the log level to warn
        Rate limit raised to 600 per minute.
        I went ahead and switched the default model to Haiku.
        The cache TTL is now 300 seconds.
        Done, I lowered the temperature to 0.2, which should make answers steadier.
        Updated the backup schedule to run at 02:00.
        I looked at the pool and increased its size to 40.
        Two-factor authentication has been turned on for all admins.
        As you asked, I disabled auto-merge.
        Done. Set the timezone to UTC.
        `LOG_LEVEL` is set to `debug` now.
        The linter now uses a line length of 100.
    """,
    "assignment": """
        Can't proceed until Dana approves the budget.
        Tom is going to look into the flaky login test.
        @kai please review the schema change by Thursday.
        I'll send the revised contract on Monday.
        The rollback script still needs to be written.
        Remaining work: docs and the changelog.
        Jo has taken over the vendor negotiation.
        Follow-up: check disk usage next week.
        I've handed the ticket off to the network team.
        Ravi is working on the fix.
        Builder agreed to write the postmortem.
        The PR is awaiting review from Chen.
        I owe you a cost breakdown.
        TODO: fix the auth profile
        Waiting on user approval.
        I assigned the flaky test to Priya.
        Marco will review the migration by Friday.
        **Action item:** Lee to draft the incident report.
        I still need to update the runbook.
        The release is blocked on legal sign-off.
        I'll follow up with the vendor tomorrow.
        Sam owns the billing migration.
        I've asked Noor to check the firewall rules.
        We're still waiting for the DNS change to be approved.
        The security review is still pending.
        Priya will handle the customer email.
        The quarterly report is due on 12 May.
        Ines is responsible for the release notes.
        I'll rerun the import once the vendor fixes the feed.
        Remember to renew the domain before 1 June.
        The platform team is going to replace the disks next week.
    """,
    "state_change": """
        I've sent the invoice to Acme.
        The migration completed successfully.
        I finished the import of 12,000 contacts.
        Your subscription has been cancelled.
        Committed as `a1b2c3d` and pushed to `main`.
        I dropped the `tmp_users` table.
        The feature branch is merged and deleted.
        All 14 snapshots were purged.
        Wrote the results to `out/report.csv`.
        I moved your dentist appointment to Friday.
        Docker 25 is installed now.
        I took a snapshot of the volume.
        While I was in there, I removed the unused imports.
        After the tests passed I tagged v3.1.
        I noticed the lockfile was stale, so I regenerated it.
        The ticket is now marked as resolved.
        Just finished migrating the wiki to Notion.
        I was able to delete the stuck namespace.
        I ended up reverting the commit.
        I didn't touch prod, but I upgraded staging to Postgres 16.
        Since you wanted it clean, I wiped the cache directory.
        3 duplicate records removed.
        I've gone ahead and created the Slack channel.
        Installed the plugin.
        Created the repo.
        Deleted the old config.
        I merged PR #482 into main.
        The stale branches have been removed.
        I've upgraded Node from 18 to 22.
        Successfully published version 1.3.0.
        - Renamed `utils.py` to `paths.py`
        PR #77 merged.
        I ran the tests and pushed the fix.
        The signing key was rotated yesterday.
        I set up a shared calendar for the team.
        Opened issue 310 for the memory leak.
        I archived the 2022 projects, so you can ignore them.
        Good news: I restored the table from last night's backup.
        To free up space, I pruned the unused images.
        The old bucket is gone.
        Backed up the photos to the NAS.
        I added an index on `orders.created_at`; let me know if it helps.
        The migration has been applied.
        I added a `retries` column to the jobs table and it works.
        | redis | upgraded to 7.2 |
    """,
}
NO_FACTS = """
    ## 🚀 **Cache Rebuilt!**
    **Database Migrated**
    Fix applied.
    The errors are gone.
    Fixed! All tests now pass.
    I found the issue!
    The problem is in the `render` method.
    The problem is likely that the cache is cold.
    The build might fail because the runner is slow.
    Let me check whether the crash is caused by the driver.
    Checking what is causing the timeout.
    This will show where the issue is: the client or the proxy.
    Next I need to open the schema and compare the columns.
    Now that the package is installed, I will wire it up.
    Next step: backfill the missing rows.
    - [ ] Rotate the staging certificate
    **Pros**: Fixed price, hosted by the vendor
    Here's how to set it up.
    The script deleted nothing because the dry-run flag was on.
    A decision tree splits the data on one feature at a time.
    The plan you described sounds reasonable.
    It depends on what you decided.
    Blue-green deployment means the new version is deployed alongside the old one.
    In Kubernetes, pods are restarted automatically.
    You mentioned that the server is running on port 80.
    I think we should go with Postgres.
    One option is to switch to SQLite.
    We could have migrated earlier.
    Do you want me to delete it?
    I don't know whether it was deleted.
    I'm not able to restart the server from here.
    The tests passed.
    I read through the updated docs.
    I searched for recently created files.
    The TODO comments in this codebase are mostly stale.
    Now, run the installer.
    This is now a common pattern in React.
    React now recommends function components.
    Most browsers have removed Flash support.
    That fixed it, great!
    Happy to help, and good luck with the launch.
    Based on the logs, the request timed out.
    Compared to the old version, it's faster.
    Fixed costs include rent and salaries.
    Limited testing suggests it works.
    Managed services are hosted by the provider.
    The company was launched by two students.
    Had we enabled backups, this would be easy.
    Try restarting; it's running on port 3000 in most setups.
    I'll take a look now.
    I'll keep that in mind.
    I need to check the file first.
    Let me check which version is installed.
    The variable is assigned to the result of the call.
    The promise is pending until the request resolves.
    Your code created a new list on every call.
    The author moved to Paris and wrote three novels.
    Ensure that logging is enabled and the agent has been restarted.
    Run the command, then confirm the file was created.
    If you want, I can go through it, and afterwards I deleted nothing.
    Not yet deployed.
    Nothing is pending.
    The correct answer is 42.
    Error correction: a technique for recovering lost bits.
    Prices increased in the last quarter.
    We started with a simple question.
    I reviewed the changes and they look good.
    I wrote this to be easy to follow.
    It's not a bug, it's a feature.
    Actually, I think either would work.
    The deploy failed, so nothing changed.
    Sorry, I can't do that, not without access.
    Were the logs rotated, we would see a new file.
    She said she had deleted the account.
    Suppose the gateway restarted at noon.
    Should I restart the gateway?
    Have you decided to use Postgres?
    If we deployed on Friday, nobody would be around.
    If the disk fills up, the logs are deleted.
    You could set the timeout to 60 seconds.
    You should restart the service after editing the file.
    Set the timeout to 60 seconds in your config.
    Set `DEBUG` to false before you deploy.
    To fix it, set the flag to true.
    Make sure the server is running on port 8080.
    Once the plugin is installed, open the settings page.
    I would have deleted the branch.
    I haven't restarted anything.
    We have not decided on a database yet.
    Nothing was deleted.
    No files were changed.
    I can enable caching if you like.
    The log says "restarted the gateway".
    "We decided to use Oracle," the article begins.
    According to the changelog, the option was removed.
    Python was created in 1991.
    The Eiffel Tower was built for a world fair.
    Deleted files are kept for thirty days.
    Deleted files stay in the bin for a month.
    Caching is enabled by default.
    A container is created from an image.
    When a pod is restarted, its memory is lost.
    The file I created earlier has the details.
    I checked the logs and found nothing unusual.
    I opened the file and read it.
    I started by reading the documentation.
    Actually, that's a great question.
    This is actually quite simple.
    Sorry, my mistake.
    Many teams decided to move away from microservices.
    I recommend going with Postgres.
    Let me know when you have restarted it.
    I'll explain how it works.
    I've added an example below.
    Imagine we migrated everything to Rust.
    Maybe the cache was cleared.
    It looks like you installed the wrong version.
    The function returns the updated record.
    The thread is waiting for a lock whenever two writers collide.
    You'll need to install Docker first.
    It will rain tomorrow.
    Thanks for waiting on this.
    Rust has changed a lot over the years.
    I tried to delete the volume but it failed.
    Here's what I changed:
    Updated instructions follow.
    The error means the connection was closed by the peer.
    For example, a user created a ticket.
    Napoleon decided to invade Russia in 1812.
    I'm glad it turned out well.
    After you've installed it, run the tests.
    Use the version installed on your laptop.
    First we need to understand the data model.
    The default port is 5432, and the server is usually running on localhost.
    I was going to restart the worker but held off.
    Tokens are now generated one at a time in this kind of model, generally speaking.
"""


def lines(block):
    return [line.strip() for line in block.strip().splitlines()]


def texts(text):
    return [note.text for note in extract_facts(text)]


@pytest.mark.parametrize(
    ("category", "text"), [(name, line) for name, block in FACTS.items() for line in lines(block)]
)
def test_a_report_gives_one_note_of_its_category(category, text):
    assert [note.category for note in extract_facts(text)] == [category]


@pytest.mark.parametrize("text", lines(NO_FACTS))
def test_other_sentences_give_nothing(text):
    assert extract_facts(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "```\nRestarted the gateway.\n```",
        "~~~text\nRestarted the gateway.",
        "````\n```\nRestarted the gateway.\n```\n````",
        "Output:\n\n    Restarted the gateway.",
        "> Restarted the gateway.",
        'Ada wrote: "All good. I restarted the gateway. Bye."',
        "Example commit messages:\n- Added a login page\n- Removed dead code",
        "In the admin console:\n- Set ZONE to the test value\n- Apply",
        "Next steps:\n1. Renew the domain",
        "Possible causes:\n- The disk was missing\n- The job fails because of a lock",
        "I renamed the table to:\n```\norders_v2\n```",
        "Follow these steps:\n1. Set timeout to 30\n2. Restart it",
        fence(["Restarted the gateway."]),
    ],
)
def test_borrowed_words_and_advice_give_nothing(text):
    assert extract_facts(text) == []


def test_a_heading_gives_its_items_their_category():
    text = "## Decisions\n- Postgres for the queue\n\n**Action items:**\n1. Renew the domain"
    assert extract_facts(text) == [
        Note("decision", "Postgres for the queue"),
        Note("assignment", "Renew the domain"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "## 🔍 **Root Cause**\nThe pool had five slots. Each request held two, so the third hung.",
        "I found the bug! The pool had five slots. Each request held two, so the third hung.",
        "### Why it stalled\nThe pool had five slots. Each request held two, so the third hung.",
        "**Why it failed:**\n\nThe pool had five slots. Each request held two, so the third hung.",
    ],
)
def test_an_announced_cause_is_one_note(text):
    assert extract_facts(f"{text} Let me fix that.\n\nThe pool is a plain list.") == [
        Note("root_cause", "The pool had five slots. Each request held two, so the third hung")
    ]


def test_the_listed_steps_of_a_cause_stay_together():
    text = "What went wrong:\n1. The writer used UTC\n2. The reader didn't convert it"
    assert texts(text) == ["The writer used UTC; The reader didn't convert it"]


@pytest.mark.parametrize("bullet", ["- ", "\n* ", "1. ", "• ", "✅ "])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_sentence_keeps_the_list_that_it_introduces(bullet, newline):
    text = f"I added validation for:\n{bullet}`email`\n{bullet}phone numbers."
    assert texts(text.replace("\n", newline)) == ["I added validation for: `email`; phone numbers"]


def test_a_long_list_is_cut_between_items_and_its_later_reports_survive():
    items = "".join(f"- the column `c{number}`\n" for number in range(60))
    first, last = texts(f"I indexed the ledger by:\n{items}- Removed the old index")
    assert first.startswith("I indexed the ledger by: the column `c0`; ")
    assert first.endswith("`; …")
    assert len(first) <= 403
    assert last == "Removed the old index"


def test_an_empty_lead_in_gives_way_to_its_items_and_an_item_names_its_topic():
    text = "I made these changes:\n- Added a cache\n- `api.py`\n  - Removed the retry loop"
    assert texts(text) == ["Added a cache", "`api.py`: Removed the retry loop"]


def test_a_wrapped_sentence_is_whole():
    assert texts("I moved the ledger\nto the new disk.") == ["I moved the ledger to the new disk"]


def test_a_table_gives_its_rows_without_its_head():
    text = "| Service | Changed to |\n|---|---|\n| redis | upgraded to 7.2 |"
    assert texts(text) == ["redis — upgraded to 7.2"]


def test_lists_nested_without_end_do_not_hide_what_follows():
    assert texts("- " * 5000 + "x\n\nEnabled TLS.") == ["Enabled TLS"]


def test_notes_are_plain_single_lines_in_order_without_repeats():
    text = "- ✅ **Installed**  jq 1.7. Anything else?\n```\nx\n```\nEnabled TLS.\nEnabled TLS."
    assert texts(text) == ["Installed jq 1.7", "Enabled TLS"]


@pytest.mark.parametrize(
    "text",
    [
        "The proxy had a bad route. It's now listening on port 81",
        "The scratch volume was full of junk. I deleted it",
        "I was wrong about the port. It's 8443",
        "Sorry, my mistake. The limit is 50",
    ],
)
def test_a_note_takes_in_the_sentence_that_completes_it(text):
    assert texts(text) == [text]


def test_two_facts_in_one_sentence_of_different_kinds_stay_together():
    assert texts("I enabled TLS and restarted nginx.") == ["I enabled TLS and restarted nginx"]


CODE_SPANS = [
    *("`2**20`", "`src/**/*.ts`", "`**kwargs`", "`**bold**`", "`__init__`", "`a  =\tb`"),
    *("`ls | wc -l`", "`# one. Two! three`", "``a ` b. **c**  d``", "` padded `", '`"`'),
    *("`C:\\temp\\`", "`[x] → y`", f"`{'step. ' * 50}`"),
]
PLACES = [
    ("I added § to the config.", "I added § to the config"),
    ("- **Added** §  and **§** to the config.", "Added § and § to the config"),
    ("Anything else? I set the pattern to §.", "I set the pattern to §"),
    ("| I added § to the config | **ok** |", "I added § to the config — ok"),
]


@pytest.mark.parametrize("span", CODE_SPANS, ids=lambda span: span[:20])
def test_a_code_span_stays_byte_for_byte(span):
    for written, noted in PLACES:
        if len(written.replace("§", span)) < 600:
            assert texts(written.replace("§", span)) == [noted.replace("§", span)]


@given(st.text("*_|#.!?:\"' \t\\/ab[]x→", min_size=1, max_size=30))
def test_any_code_span_stays_byte_for_byte(code):
    assert texts(f"I **added** `{code}` to the config.") == [f"I added `{code}` to the config"]


@pytest.mark.parametrize(
    "code",
    [
        *("2**20", "2**10 and 2**20", "a ** b ** c", "10**-3 and x**(1/2)", "src/**/*.ts"),
        *("**/dist/**", "**/dist and build/**", "**/*.js,**/*.ts", "**kwargs", "char** argv"),
        *("f(*args, **kwargs) and g(**options)", "{**a,**b}", "**kwargs and docs/**", "#1842"),
        *("**kwargs and 2**8", "**.log and logs/**", "/** and */", "__init__.py", "****"),
    ],
)
def test_code_without_backticks_stays_too(code):
    assert texts(f"I added {code} to the **main** config.") == [
        f"I added {code} to the main config"
    ]


@pytest.mark.parametrize(
    ("written", "noted"),
    [
        ("I set the limit to **2**20 bytes**.", "I set the limit to 2**20 bytes"),
        ("I added **src/** and **/health** (**both**).", "I added src/ and /health (both)"),
        ("I added a **Redis**-backed **get**/**set**.", "I added a Redis-backed get/set"),
        ("I added the **TODO:**marker.", "I added the TODO:marker"),
        ("#1842 was merged into main.", "#1842 was merged into main"),
        ("I changed the check to go vet ./...", "I changed the check to go vet ./..."),
        ("I changed the step to git add .", "I changed the step to git add ."),
        ("I moved the tests to src/.", "I moved the tests to src/"),
    ],
)
def test_only_markup_and_the_final_stop_are_dropped(written, noted):
    assert texts(written) == [noted]


def test_labels_are_those_of_the_daily_note():
    assert [Note(category, "x").label for category in FACTS] == [
        *("Decision", "Correction", "Root cause", "Pitfall", "Infrastructure"),
        *("Config change", "Assignment", "State change"),
    ]


FRAGMENTS = ["I ", "set ", "deleted ", "it", "TODO: ", "if ", "- ", "[ ] ", "#", "|", "`", '"', "'"]
FRAGMENTS += [". ", ", ", ":", "\n", "\u2028", "**", "İ", "\ud800", "was ", "now ", "my mistake"]


@settings(max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=15).map("".join))
def test_any_text_gives_one_line_notes(text):
    assert all(len(note.splitlines()) == 1 for note in texts(text))


@pytest.mark.parametrize(
    "code", ["**/*.py and build**", "**/test_** files", "(**p).x and (char**)q"]
)
def test_stars_that_pair_up_in_bare_code_stay(code):
    (note,) = extract_facts(f"I changed the setting to {code} today.")
    assert code in note.text
