import sqlite3
from contextlib import closing
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import search as benchmark
from stigmem_openclaw import clock
from stigmem_openclaw.text import cues, scoring, terms
from stigmem_openclaw.text.dates import CalendarDate, period_in
from stigmem_openclaw.text.ranking import rank
from stigmem_openclaw.text.scoring import Match, top, totals

FILLER = ["Lunch is at noon.", "The printer is out of paper.", "Nice weather for a walk."]


@pytest.fixture(params=["artifacts", "turns", "decisions", "in memory"])
def finder(request, connect):
    """Stores texts in one of the ways that can be searched, and returns the search."""
    adapter = connect()
    memory = adapter.memory

    def store(*texts):
        for number, text in enumerate(texts):
            if request.param == "artifacts":
                memory.capture(text)
            elif request.param == "turns":
                memory.add_turn("chat", "user", text)
            elif request.param == "decisions":
                adapter.emit_decision(f"decision:d{number}", text)
        stamps = {text: f"2024-01-01T00:00:{n:02}+00:00" for n, text in enumerate(texts)}
        return {
            "artifacts": lambda query: [hit.content for hit in memory.search(query)],
            "turns": lambda query: said(memory.search_turns(query)),
            "decisions": lambda query: [str(f.value) for f in adapter.recall_context(query).facts],
            "in memory": lambda query: [
                text for _, text in rank(query, texts, str, time_of=stamps.get)
            ],
        }[request.param]

    return store


def said(turns):
    return [turn.text for turn in turns]


def talk(memory, session, *lines, at=None):
    return [memory.add_turn(session, *line.split(": ", 1), at=at) for line in lines]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("montreal", "Hosted in Montréal."),
        ("MONTRÉAL", "Hosted in montreal."),
        ("cafe\u0301", "The café opens early."),
        ("strasse", "Die Straße ist gesperrt."),
        ("lodz", "An office in Łódź."),
        ("ＡＰＩ", "The API is slow."),
        ("МОСКВА", "Офис: Москва."),
        ("كتب", "كَتَبَ الولد"),
        ("हिन्दी", "मुझे हिन्दी पसंद है"),
        ("数据库", "我们决定使用新的数据库系统"),
        ("猫", "私の猫は黒いです"),
        ("猫はどこ", "黒い猫が好きです"),
        ("サーバー", "明日サーバーを再起動します"),
        ("redis", "缓存使用Redis集群"),
        ("데이터베이스", "데이터베이스를 교체했습니다"),
        ("책을", "이 책이 좋아요"),
        ("ภาษาไทย", "ฉันชอบภาษาไทยมาก"),
        ("deploying", "We deployed it."),
        ("buy", "She bought a kayak."),
        ("postgres", "We chose PostgreSQL15."),
        ("kube", "It runs on kubernetes."),
        ("loader", "AvailabilityLoader leaks."),
        ("get_user", "Call getUser first."),
        ("expiry", "test_coupon_expiry fails."),
        ("IT budget", "IT approved."),
        ("Vertrag", "Der Mietvertrag endet bald."),
        ("server", "Datenbankserverwartung am Abend"),
        ("Servern", "Der Mailserver steht."),
        ("hook", "The webhook timed out."),
        ("ошибками", "Нашли ошибку в отчёте"),
        ("новый", "Это новая версия"),
        ("مدرسة", "ذهبنا إلى المدرسة"),
        ("والكتاب", "هذا كتاب جديد"),
        ("किताब", "सारी किताबें यहाँ हैं"),
        ("בית", "הבית נמכר"),
        ("Buch", "Die Bücher sind da."),
        ("Rechnungen", "Rechnung bezahlt"),
        ("Kindern", "Kinder spielen"),
        ("kitap", "Kitabı masaya bıraktım"),
        ("evler", "Bu akşam evde kaldık"),
        ("dosyalar", "Dosya silindi"),
        ("dcoker", "Docker needs a restart."),
        ("grafna", "Grafana shows the load."),
        ("configuraiton", "The configuration changed."),
        ("cubernetes", "It runs on Kubernetes."),
        ("rediss", "Redis holds the sessions."),
        ("elastiksaerch", "Elasticsearch is slow."),
        ("сревер", "Наш сервер упал"),
    ],
)
def test_a_text_is_found_however_it_is_spelled(finder, query, text):
    assert finder(text, *FILLER[:2])(query)[0] == text


@pytest.mark.parametrize(
    ("query", "rivals"),
    [
        ("C++", ["C", "C#"]),
        ("C#", ["C", "C++"]),
        ("get_user", ["getUser", "get_user_id", "get_users", "get user"]),
        ("getUser", ["get_user", "getUserId", "getUsers"]),
        ("src/api/auth.py", ["src/auth/api.py", "src/api/auth.ts", "old/src/api/auth.py"]),
        ("pydnatic", ["pydantic"]),
        ("Server", ["Datenbankserver"]),
        ("1.2.3", ["3.2.1", "1.2.30"]),
        ("connection pool", ["pool connection", "connection, connection and pool"]),
        ("東京", ["京東", "京都"]),
        ("test", ["testimony"]),
        ("to be or not to be", ["be or not", "not to be"]),
    ],
)
def test_the_exact_spelling_comes_first(finder, query, rivals):
    exact = f"Yesterday someone looked over {query} once more."
    assert finder(exact, *(f"See {rival} here." for rival in rivals))(query)[0] == exact


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("launch", "Lunch is at noon."),
        ("locker", "Docker needs a restart."),
        ("corner", "The corn is ripe."),
        ("port", "Ask support."),
        ("regarding", "It was rewarding."),
        ("48213", "Order 48231 shipped."),
        ("deadbeaf", "See commit deadbeef."),
        ("tciket-77", "The ticket is closed."),
        ("HTPS", "Use HTTPS."),
    ],
)
def test_an_absent_word_a_number_or_an_id_finds_nothing_like_it(finder, query, text):
    assert finder(text)(query) == []


@pytest.mark.parametrize(
    ("query", "text"),
    [("v3.11.2", "3.11.2"), ("3.11.2", "v3.11.2"), ("3.11", "v3.11.2"), ("3.11.2", "lib-3.11.2")],
)
def test_a_version_is_told_from_its_digits_in_another_order(finder, query, text):
    assert (
        finder(f"On {text} now.", "On 3.2.11 now.", "On v11.3.2 now.")(query)[0]
        == f"On {text} now."
    )


@pytest.mark.parametrize("query", ["queue workers", "How many workers does the queue have?"])
def test_the_newer_of_two_near_equal_hits_comes_first(finder, query):
    old, new = "The queue has 4 workers.", "The queue has 12 workers, as the backlog kept growing."
    assert finder(*FILLER, old, new, "One queue.")(query)[:2] == [new, old]


@pytest.mark.parametrize("others", [0, 150])
def test_a_typo_is_mended_only_from_what_its_own_space_still_has(memory, on_disk, others):
    doomed = memory.capture("Die Zwirbelquastenfabrik liefert xylographs.")
    for number in range(others):
        memory.capture(f"note {number}")
    assert memory.search("xylogrpahs") == memory.search("Fabrik") == [doomed]
    assert memory.space("other").search("xylogrpahs") == []
    memory.forget(doomed.id)
    assert memory.search("xylogrpahs") == []
    for trace in (b"xylogr", b"zwirbel", b"quasten", b"fabrik"):
        assert trace not in on_disk()


def test_shared_artifacts_and_facts_are_found_by_a_typo_or_a_part(connect, sql_store):
    adapter = connect(sql_store)
    memory, text = adapter.memory, "Der Datenbankserver braucht pydantic."
    memory.promote(memory.capture(text, status="validated").id, confirm=True)
    adapter.emit_decision("decision:one", text)
    for query in ("pydnatic", "Server", "brauchen pydantic"):
        assert [hit.content for hit in memory.search_shared(query)] == [text]
        assert [str(fact.value) for fact in adapter.recall_context(query).facts] == [text]
    assert len(memory.search_shared("What came in today?", since="2020-01-01")) == 1
    assert memory.search_shared("pydantic", until="2020-01-01") == []


@pytest.mark.parametrize("how", ["deprecated", "erased"])
def test_shared_artifacts_that_were_ended_hide_no_live_one(connect, store, unique, how):
    adapter, word = connect(store), f"kiln{unique}"
    memory = adapter.memory

    def shared(text):
        return memory.promote(memory.capture(text, status="validated").id, confirm=True).id

    live = shared(f"Long notes on the workshop, its shelves and clay, and the {word} in the corner")
    for id_ in (shared(f"{word} {number}") for number in range(2)):
        if how == "erased":
            adapter.erase(id_)
        else:
            memory.set_status(id_, how)
            memory.promote(id_, confirm=True)
    assert [hit.id for hit in memory.search_shared(word, limit=1)] == [live]


def test_the_end_of_a_path_finds_the_path(finder):
    texts = [r"Changed lib\billing\tax_rules.py today.", "The py rules for billing tax."]
    search = finder(*texts)
    for query in ("billing/tax_rules.py", "tax_rules.py", "tax_rules"):
        assert search(query)[0] == texts[0]


def test_a_word_that_most_texts_have_still_counts(finder):
    texts = ["redis and its cache", "redis and its queue", "memcached and its cache"]
    assert finder(*texts)("cache redis")[0] == texts[0]


def test_a_short_match_beats_a_passing_mention_in_a_long_text(finder):
    long = " ".join(f"w{n}" for n in range(3000)) + " rollback"
    assert finder("Rollback takes a minute.", long)("rollback") == [
        "Rollback takes a minute.",
        long,
    ]


def test_keywords_return_only_what_matches(finder):
    search = finder(FILLER[0], "The zebra escaped.", *FILLER[1:])
    assert search("zebra") == ["The zebra escaped."]
    assert search("giraffe") == []


def test_any_text_is_a_query(finder):
    search = finder("The zebra escaped.", *FILLER)
    for odd in ['"', "NEAR(", "terms:", "* AND OR NOT", "^-{}", "\0", "🦓", "\ud800", "'; --"]:
        search(odd)
        assert search(f"zebra {odd}")[0] == "The zebra escaped."
    assert search("?!…") == []
    assert "The zebra escaped." in search("the")


@pytest.mark.parametrize("unit", ["word ", "x", "a.", "aB", "猫", "a-b/c ", "May 1 "])
def test_a_query_of_500_kb_is_answered(memory, unit):
    memory.add_turn("chat", "user", "The zebra escaped.")
    query = "zebra? " + unit * (500_000 // len(unit.encode()))
    assert said(memory.search_turns(query)) == ["The zebra escaped."]


@given(text=st.text(max_size=40))
def test_a_text_with_a_word_is_found_by_itself(memory, text):
    turn = memory.add_turn("chat", "user", text)
    hits = memory.search_turns(turn.text, limit=10_000)
    assert turn in hits or not terms.words(turn.text)


@given(
    matches=st.lists(
        st.builds(
            Match, st.floats(0.1, 20), st.dictionaries(st.integers(0, 30), st.integers(1, 6))
        ),
        max_size=4,
    ),
    needed=st.integers(1, 3),
)
def test_skipping_hopeless_rows_keeps_the_best(matches, needed):
    assert top(totals(matches, needed), needed) == top(totals(matches), 100)[:needed]


def test_the_answer_to_a_question_is_found_beside_it(memory):
    lines = ["Planner: Which database did you pick?", "Builder: MariaDB, mostly out of habit."]
    talk(memory, "chat", *(f"Builder: {text}" for text in FILLER), *lines)
    assert memory.search_turns("What database did Builder pick?")[0].text.startswith("MariaDB")


def test_a_distinctive_match_outranks_its_neighbours(memory):
    talk(memory, "chat", "user: Hello.", "user: The build died with E4021.", "bot: Since today?")
    assert "E4021" in memory.search_turns("What do we know about E4021?")[0].text


def test_a_quoted_message_outranks_the_reply_of_the_person_it_names(memory):
    talk(memory, "chat", "Planner: Builder, have you fed the iguana?", "Builder: Yes, yesterday.")
    assert memory.search_turns("Builder, have you fed the iguana?")[0].speaker == "Planner"


def test_the_named_speaker_outranks_a_turn_that_greets_them(memory):
    talk(memory, "one", "Builder: I took up pottery.")
    talk(memory, "two", "Planner: Builder, I took up pottery.")
    assert memory.search_turns("Why did Builder take up pottery?")[0].speaker == "Builder"
    assert memory.search_turns("Who is Planner?")[0].speaker == "Planner"


def test_a_role_is_still_a_word(memory):
    talk(memory, "one", "assistant: The User table has an index.")
    talk(memory, "two", "assistant: The Order table has an index.")
    assert "User" in memory.search_turns("Is the User table indexed?")[0].text


@pytest.mark.parametrize("when", ["in March", "on 3 March 2024", "on March 3rd", "on 2024-03-03"])
def test_a_date_in_the_question_picks_the_turn(memory, when):
    for day in ("2024-03-04", "2024-06-04", "2024-01-04"):
        talk(memory, day, "Planner: I went sailing.", at=day)
    assert memory.search_turns(f"Who went sailing {when}?")[0].session_id == "2024-03-04"
    assert memory.search_turns(f"What happened {when}?")[0].session_id == "2024-03-04"


def test_asking_when_prefers_a_turn_that_tells_a_time(memory):
    talk(memory, "one", "Planner: We moved house last week.")
    talk(memory, "two", "Planner: We moved house at great cost.")
    assert memory.search_turns("When did they move house?")[0].session_id == "one"


def test_no_score_crosses_a_conversation(memory):
    talk(memory, "before", "Planner: Hello.")
    talk(memory, "chat", "Planner: Where is the zebra?", at="2024-03-04")
    talk(memory, "after", "Planner: Goodbye.")
    assert said(memory.search_turns("Who saw a zebra?")) == ["Where is the zebra?"]
    for session in ("after", "unknown"):
        assert memory.search_turns("Who saw a zebra in March 2024?", session_id=session) == []


def test_another_space_changes_no_result_and_no_score(memory):
    def fill(space, *texts):
        for text in texts:
            space.capture(text)
            space.add_turn("chat", "Planner", text)

    def results():
        hits = [*memory.search("zebra"), *memory.search_turns("Who saw a zebra?")]
        return [(hit.id, hit.score) for hit in hits]

    fill(memory, "The zebra escaped.", *FILLER)
    before = results()
    fill(memory.space("other"), "A zebra.", "Another zebra.")
    assert results() == before
    assert memory.space("empty").search("zebra") == []


def test_filters_and_limits_reach_past_the_shortlist(memory):
    plan = memory.capture("One mention of a zebra, in a much longer text.", type="plan")
    for number in range(150):
        memory.capture(f"zebra zebra {number}")
        memory.add_turn(f"chat {number}", "Planner", "zebra")
    assert memory.search("zebra", type="plan") == [plan]
    assert len(memory.search("zebra", limit=140)) == 140
    assert len(memory.search_turns("Who saw a zebra?", limit=140)) == 140
    assert len(memory.search_turns("Who saw a zebra?", session_id="chat 0")) == 1


@pytest.mark.parametrize("others", [0, 40, 300])
def test_forgetting_leaves_no_term_in_the_file(memory, tmp_path, monkeypatch, others):
    text = "Qwxzzyvk hid 鱻麤 in jjkkqq/vvwwxx.py"
    doomed = [memory.capture(text), memory.add_turn("chat", "Zzqqpp", text)]
    for number in range(others):
        memory.capture(f"note {number}")
        memory.add_turn("chat", "Planner", f"note {number}")
    # As after an upgrade of the stemmer, the text no longer yields the terms it was stored under.
    monkeypatch.setattr(scoring, "index_terms", lambda word: ("changed",))
    for item in doomed:
        memory.forget(item.id)
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("memory.db*"))
    for trace in ("xzzyvk", "kkqq", "wwxx", "麤", "qqpp"):
        assert trace.encode() not in stored
    monkeypatch.undo()
    with closing(sqlite3.connect(tmp_path / "memory.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert (
        len(memory.search("note", limit=500))
        == len(memory.search_turns("note", limit=500))
        == others
    )


@pytest.mark.parametrize(
    ("question", "period"),
    [
        ("What happened on May 23, 2023?", (5, 23, 2023)),
        ("what happened on the 1st of sept", (9, 1, None)),
        ("Who came in December?", (12, None, None)),
        ("Who came by June 2021?", (6, None, 2021)),
        ("What broke at 2024-02-29T10:00?", (2, 29, 2024)),
        ("May I ask what April said?", None),
        ("What is ticket 2024-77?", None),
    ],
)
def test_a_period_is_read_from_a_question(question, period):
    found = period_in(question, clock.now)
    assert (found and found[:3]) == period


def test_closeness_runs_over_the_end_of_a_year():
    period = CalendarDate(12, 30, 2023)
    days = [date(2023, 12, 30), date(2024, 1, 2), date(2024, 12, 30), date.min, date.max]
    assert [period.closeness(day) for day in days] == [2.5, 1, 0, 0, 0]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("zebra?", True),
        ("where is the zebra", True),
        ("tell me about the zebra that escaped", True),
        ("the zebra", False),
        ("redis cache eviction policy memory limit", False),
    ],
)
def test_questions_are_told_from_keywords(query, expected):
    assert cues.is_question(query) is expected


def test_independent_notes_are_found(tmp_path):
    for quality in benchmark.notes(tmp_path).values():
        assert quality["recall_at_10"] >= 0.9
        assert quality["mrr"] >= 0.82
