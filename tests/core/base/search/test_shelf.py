import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.base.search import bags, snippets, words
from core.base.search.queries import Entry, Field, Query
from core.base.search.shelf import Shelf

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)
texts = st.lists(st.sampled_from(["red", "green", "blue", "tall", "dark"]), max_size=6).map(" ".join)
EAST, NORTH = np.array([1, 0], np.float32), np.array([0, 1], np.float32)


def query(text):
    return Query(text, [Field(1, k1=1.2, b=0.75)], (text, text), (0.5, 0.5), limit=100)


def entry(number, text, direction=None, stamp="ours"):
    vectors = b"" if direction is None else (direction * 127).astype(np.int8).tobytes() * 2
    return Entry(number, number, bags.pack([text]), vectors, stamp)


def textbook_bm25(held, question):
    held = {number: text.split() for number, text in held.items() if text}
    scores = {}
    for word in set(question.split()):
        holders = {number: text for number, text in held.items() if word in text}
        rarity = math.log(1 + (len(held) - len(holders) + 0.5) / (len(holders) + 0.5))
        for number, text in holders.items():
            length = len(text) * len(held) / sum(map(len, held.values()))
            share = text.count(word) / (text.count(word) + 1.2 * (0.25 + 0.75 * length))
            scores[number] = scores.get(number, 0) + rarity * share
    return {number: score / max(scores.values()) for number, score in scores.items()}


@quick
@given(st.lists(st.lists(st.tuples(st.integers(1, 25), texts), max_size=25), max_size=8), texts)
def test_after_any_changes_a_shelf_scores_as_the_textbook_does(rounds, question):
    shelf, held = Shelf("ours", 2), {}
    for changes in rounds:
        shelf.take(entry(number, text) for number, text in changes)
        held |= dict(changes)
        scores = {match.id: match.score for match in shelf.rank(query(question), None)}
        assert scores == pytest.approx(textbook_bm25(held, question), abs=1e-5)


def test_meaning_breaks_ties_and_finds_what_shares_no_word_but_another_models_vectors_count_for_nothing():
    shelf = Shelf("ours", 2)
    shelf.take([entry(1, "red", NORTH), entry(2, "red", EAST), entry(3, "blue", EAST), entry(4, "blue", NORTH)])
    shelf.take([entry(5, "blue", EAST, stamp="theirs"), entry(6, "red")])
    assert [match.id for match in shelf.rank(query("red"), (EAST, EAST))][:2] == [2, 6]
    assert {match.id for match in shelf.rank(query("red"), (EAST, EAST))} == {1, 2, 3, 6}
    assert (shelf.tally(), shelf.of_another_model) == ((4, 6), {5})


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("parseHTTPHeader", "http headers"),
        ("MAX_RETRY_COUNT", "retries"),
        ("refund_order", "refundorder"),
        ("getURLs", "url"),
        ("sha256sum(x)", "sha"),
        ("src/user-profile.tsx", "UserProfile"),
        ("Ｃａｆé", "cafe"),
        ("用户login失败", "login"),
    ],
)
def test_a_question_meets_an_identifier_however_it_is_written(text, question):
    assert words.count(text).keys() & words.asked(question).keys()


@quick
@given(*[st.text("aB_1 \n\r.(é\u0301ßİ退ｶ\u2028\0ﬁ")] * 2)
def test_any_text_can_be_packed_and_has_a_snippet(text, question):
    assert len(bags.pack([text])) == 6 * len(words.count(text))
    line = snippets.best_line(text, question) or 1
    assert 1 <= line <= text.count("\n") + 1
    assert len(snippets.around(text, line, question)) <= snippets.LONGEST + 1


def test_the_snippet_of_a_long_line_shows_the_words_that_were_asked_for():
    assert "the refund policy" in snippets.around("so " * 500 + "the refund policy" + " on" * 500, 1, "policies")


def test_a_snippets_line_has_the_word_itself_and_not_one_that_ends_alike():
    assert snippets.best_line("the network\nstartWorking()\n", "work") == 2
