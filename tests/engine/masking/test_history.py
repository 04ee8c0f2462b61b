"""Resent history, with and without a name for the conversation, on two workers of one store."""

import itertools
import json
import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskgate import Conversation, Filter, MemoryStore, Passage, Rejected, SqlStore
from maskgate.authority import OwnRules
from maskgate.masking import REFUSED_NOTICE
from maskgate.passages import Verbatim
from maskgate.policy.own import own_ladder
from maskgate.policy.rules import Rules

INES, TOMAS, CARD = "ines.varga@example.org", "tomas.brandt@example.net", "4539 0000 7712 8462"


class Workers:
    """Takes each request to the next worker, and notes what was scanned and recorded."""

    def __init__(self, stores, name):
        self.stores, self.name = itertools.cycle(stores), name
        self.scanned, self.recorded, self.filters = [], [], {}

    def detect(self, text):
        self.scanned.append(text)
        return []

    def request(self, *history, newest=1):
        ladder = own_ladder(self.filters, "refuse", has_detectors=True)
        authority = OwnRules(Rules(ladder, "fast", detectors=[self]))
        authority.audited = True
        self.turn = Conversation.under(authority, next(self.stores), self.name).turn(resends_history=True)
        passages = [
            (item if isinstance(item, Passage) else Passage(item))._replace(
                newest=index >= len(history) - newest
            )
            for index, item in enumerate(history)
        ]
        try:
            return self.turn.mask(passages)
        finally:
            self.recorded += [detection.value for detection in self.turn.detections]
            self.turn.record().result()
            self.turn.record_reply().result()

    def reply(self, text, **options):
        restored = self.turn.restorer(**options).restore(text)
        self.turn.record_reply().result()
        return Passage(restored, from_model=True, json=options.get("json", False))


@pytest.fixture(params=["chat-1", None], ids=["named", "unnamed"])
def workers(request, tmp_path, new_database_url):
    url = new_database_url() or f"sqlite:///{tmp_path}/store.db"
    stores = [SqlStore(url, "a key for these tests") for _ in range(2)]
    yield Workers(stores, request.param)
    for store in stores:
        store.close()


def test_each_message_is_scanned_and_recorded_once(workers):
    history, sent = [], []
    for number in range(10):
        history.append(f"Mail user{number}@example.org")
        masked = workers.request(*history)
        assert masked[: len(sent)] == sent
        history.append(workers.reply(f"Wrote to [EMAIL_{number + 1}]"))
        sent = [*masked, f"Wrote to [EMAIL_{number + 1}]"]
    assert workers.scanned == history[::2]
    assert workers.recorded == [f"user{number}@example.org" for number in range(10)]


def test_the_newest_message_is_always_recorded(workers):
    workers.request(INES)
    workers.request(INES)
    assert workers.recorded == [INES, INES]


def test_a_value_learned_later_leaves_history_alone_but_is_masked_in_new_text(workers):
    guess = "try maple-4417-otter"
    workers.request(guess)
    workers.request(guess, "DB_PASSWORD=maple-4417-otter")
    for _ in range(2):
        assert workers.request(guess, "DB_PASSWORD=maple-4417-otter", guess) == [
            guess,
            "DB_PASSWORD=[PASSWORD_1]",
            "try [PASSWORD_1]",
        ]


def test_a_text_seen_elsewhere_is_still_searched_for_this_conversation_s_values(workers):
    workers.request("try maple-4417-otter")
    workers.name = workers.name and "chat-2"
    masked = workers.request("DB_PASSWORD=maple-4417-otter", "try maple-4417-otter", "Go on")
    assert masked[1] == "try [PASSWORD_1]"


@pytest.mark.parametrize(
    "written", [r"To \[EMAIL\_1\] and [email_1]", "Try made.up@example.com, not [EMAIL_1] or [EMAIL_9]"]
)
def test_a_restored_reply_goes_back_as_the_provider_wrote_it(workers, written):
    workers.request(INES)
    reply = workers.reply(written)
    assert INES in reply.text
    assert workers.request(INES, reply, "Thanks")[1] == written


def test_tool_arguments_go_back_as_written_even_if_the_client_formats_them_anew(workers):
    workers.request(INES)
    written = {"note": 'ü "q"\n[email_1]', "cc": "made.up@example.com"}
    reply = workers.reply(json.dumps(written), json=True, tool="mail")
    resent = reply._replace(text=json.dumps(json.loads(reply.text), indent=1, ensure_ascii=False))
    assert json.loads(workers.request(INES, resent, "Thanks")[1]) == written


def test_only_the_model_s_own_words_are_replayed_unmasked(workers):
    workers.request("Hello")
    reply = workers.reply(f"Try {TOMAS}")
    assert workers.request("Hello", reply.text, "Thanks")[1] == "Try [EMAIL_1]"


def test_a_tightened_filter_applies_to_history_at_once_and_the_change_is_remembered(workers):
    workers.filters = {"EMAIL": "off"}
    assert workers.request(INES) == [INES]
    workers.filters = {}
    for _ in range(3):
        assert workers.request(INES, "More")[0] == "[EMAIL_1]"
        assert workers.turn.history_changed
    assert workers.recorded == [INES]


def test_a_filter_change_that_alters_nothing_is_not_a_change_of_history(workers):
    workers.request(INES)
    workers.filters = {"PHONE": "reject", "EMAIL": Filter(pseudonymize=False)}
    workers.request(INES, "More")
    assert not workers.turn.history_changed
    assert workers.recorded == [INES]


def test_refused_content_becomes_a_notice_when_it_returns_as_history(workers):
    workers.filters = {"CREDIT_CARD": "reject"}
    for _ in range(2):
        with pytest.raises(Rejected):
            workers.request(f"Charge {CARD}", "Quickly", newest=2)
    assert workers.request(f"Charge {CARD}", "Never mind") == [REFUSED_NOTICE, "Never mind"]
    assert workers.request(f"Charge {CARD}", "Quickly", "Forget it", newest=3)[0] == REFUSED_NOTICE


def test_history_that_was_never_seen_is_refused_like_new_text(workers):
    workers.filters = {"CREDIT_CARD": "reject"}
    with pytest.raises(Rejected):
        workers.request(Passage(json.dumps({"card": CARD}), json=True, from_model=True), "Go on")


def test_trimmed_history_keeps_its_numbers_only_under_a_name(workers):
    workers.request(f"Look up {INES}")
    assert workers.request(f"Now {TOMAS}") == ["Now [EMAIL_2]" if workers.name else "Now [EMAIL_1]"]
    assert (INES in workers.reply("[EMAIL_1]").text) == bool(workers.name)


_TEXTS = st.lists(st.sampled_from([INES, TOMAS, CARD, " ", "\n", '"', "\\", "é", "😀", "[EMAIL_1]"])).map(
    "".join
)
_DATA = st.recursive(
    _TEXTS | st.sampled_from([4539000077128462, 12, None]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(_TEXTS | st.just("password"), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(_DATA, st.booleans(), st.sampled_from([Passage, Verbatim]), st.sampled_from(["chat-1", None]))
def test_any_json_goes_upstream_from_memory_as_it_did_when_it_was_read(data, escaped, kind, name):
    workers, result = Workers([MemoryStore()], name), kind(json.dumps(data, ensure_ascii=escaped), json=True)
    [first] = workers.request(result)
    restored = workers.reply(first, json=kind is Passage).text
    workers.scanned.clear()

    assert workers.request(result, "Go on")[0] == first
    assert workers.reply(first, json=kind is Passage).text == restored
    assert workers.scanned == ["Go on"]


def test_a_value_from_resent_json_is_masked_where_new_text_repeats_it(workers):
    result = Passage(json.dumps({"note": "a\nb", "password": 'mäple"4417'}), json=True)
    workers.request(result)
    assert workers.request(result, 'Try mäple"4417')[1] == "Try [PASSWORD_1]"


def test_an_address_in_resent_history_still_gets_its_value_back(workers):
    link = f"https://crm.example.com/find?mail={INES}"
    history = [f"Open {link}"]
    for _ in range(3):
        masked = workers.request(*history)[0]
        assert workers.reply(masked).text == f"Open {link}"
        history.append("Again")


@pytest.mark.parametrize("name", ["chat-1", None])
def test_a_regenerated_reply_that_reads_the_same_goes_back_as_it_was_written(name):
    workers = Workers([MemoryStore()], name)
    for written in (f"Wrote to {INES}", "Wrote to [email_1]", "Wrote to [EMAIL_1]"):
        workers.request(INES)
        assert workers.request(INES, workers.reply(written), "Thanks")[1] == written


def test_a_reply_is_known_for_as_long_as_it_is_resent_even_if_what_came_before_it_goes(clock):
    workers = Workers([MemoryStore(clock=clock)], None)
    history = ["DB_PASSWORD=maple-4417-otter"]
    workers.request(*history)
    history.append(workers.reply("I will log in with [PASSWORD_1] now"))
    for _ in range(3):
        clock.advance(hours=20)
        history.append("Go on")
        workers.request(*history)
    assert workers.request("A summary", *history[1:])[1] == "I will log in with [PASSWORD_1] now"


def test_a_turn_lets_go_of_its_prompt_once_that_is_recorded():
    class Prompt(str):
        pass

    turn, prompt = Conversation(profile="fast").turn(resends_history=True), Prompt(f"Write to {INES}")
    turn.mask([Passage(prompt)])
    turn.record().result()
    prompt = weakref.ref(prompt)
    assert prompt() is None
