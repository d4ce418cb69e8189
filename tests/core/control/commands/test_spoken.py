import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.base.system.refusal import Refusal
from core.control.actions.delivery import merge_all, preview_acts
from core.control.actions.issues import issue_plans
from core.control.commands.command_call import Call
from core.control.commands.spoken import spoken_dispatch, spoken_hints
from core.control.commands.spoken.spoken_parser import Names, Spoken, is_no_objection, option_for, recognise
from core.control.steps import merge_card
from core.team.messages import questions
from core.team.messages.cards import Card, Form, Question
from core.team.permissions.rights import ALLOW, ALWAYS, DENY
from core.team.workspace import voice_choices
from core.team.workspace.workspaces import Workspace
from tests.acting import PrivateChat

HIRED = ("tech-lead", "code-reviewer", "backend")
NAMES = Names(("ceo", "builder-2", "builder-21", "reviewer-2", "qa-lead", *HIRED), ("shop", "blog", "my-site"))
COMMANDS = {
    Spoken("status"): ["Status?", "State us.", "Hey, could you give me the status, please", "Status. Status."],
    Spoken("attention"): ["What needs me?", "what’s waiting for me", "What need's me"],
    Spoken("pause"): ["Pause.", "Pours.", "Paws!", "Okay, pause everything for now."],
    Spoken("resume"): ["Résumé.", "Re-zoom", "Unpause the team"],
    Spoken("digest"): ["Die jest.", "Read me today's digest"],
    Spoken("stop"): ["Stop!", "Stop, stop, stop.", "Stop everyone."],
    Spoken("stop", "builder-2"): ["Stop builder two.", "Stop Builder-2", "stop builder too", "Stop bilder 2."],
    Spoken("stop", "builder-21"): ["Stop builder twenty-one."],
    Spoken("stop", "builder-7"): ["Stop builder seven."],
    Spoken("stop", "builder"): ["Stop the builder."],
    Spoken("stop", "ceo"): ["Stop the C.E.O."],
    Spoken("stop", "qa-lead"): ["Stop the QA lead."],
    Spoken("stop", "tech-lead"): ["Stop the tech lead.", "Stop TechLead"],
    Spoken("pause", "backend"): ["Pause backend.", "Pause the back-end, please.", "Paws back end"],
    Spoken("pause", "builder-7"): ["Pause builder seven."],
    Spoken("resume", "code-reviewer"): ["Resume the code reviewer.", "Unpause code reviewer"],
    Spoken("tell", "backend", "use tabs."): ["Tell backend to use tabs.", "Tell the back end, use tabs."],
    Spoken("approve"): ["Approved.", "A prove.", "Yes, approve it.", "Merge it"],
    Spoken("deny"): ["Deny.", "No, reject that."],
    Spoken("yes"): ["Yes.", "Okay.", "Yeah, go ahead."],
    Spoken("option", "2"): ["Option two.", "Option to.", "option #2", "The second one."],
    Spoken("workspace", "blog"): ["Switch to blog.", "Switch 2 block", "Go to the blog work space."],
    Spoken("workspace", "my-site"): ["Switch to my site."],
    Spoken("tell", "builder-2", "use tabs."): ["Tell builder two to use tabs.", "Tell builder to to use tabs."],
    Spoken("tell", "builder-21", "3 tests fail"): ["Tell builder 21 that 3 tests fail"],
    Spoken("tell", "reviewer-2", "Stop."): ["Please tell the reviewer: Stop.", "Tell the reviewer to Stop."],
    Spoken("tell", "ceo", "I am away"): ["Tell the CEO I am away"],
}
SENTENCES = """
    Pause the video.|Add a status page.|Stop using tabs.|Stop the build.|Stop building.|Switch to Black.|Done.|Pass.
    Switch to Postgres.|Tell me more.|Tell the builder to use tabs.|Tell builder nine to wait.|Tell the CEO.|Please.
    Tell reviewer 5 to wait.|Improve it.|A profit.|Approved?|Don't approve.|No, approve.|Option two is slow.|Continue.
    Tell builder use 2 spaces.|Paused?|Stopped the tech lead?|Pause the backend tests.|Resume uploads.|Fix backend.
    Yes, but add a test.|What needs fixing?|What's going wrong?|Stop reviewer 2 from nitpicking.|Go to the shop page.|…
"""


@pytest.mark.parametrize(("command", "ways"), COMMANDS.items(), ids=str)
def test_a_command_is_known_however_it_is_said(command, ways):
    assert [recognise(text, NAMES) for text in ways] == [command] * len(ways)


def test_a_sentence_that_only_holds_such_a_word_is_no_command():
    texts = SENTENCES.replace("\n", "|").split("|")
    assert {text: found for text in texts if (found := recognise(text, NAMES))} == {}


def test_continue_resumes_only_what_is_paused():
    assert recognise("Continue.", Names(is_paused=True)) == Spoken("resume")


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.sampled_from([way for command, ways in COMMANDS.items() if command.name != "tell" for way in ways]), st.text()
)
def test_no_command_survives_being_part_of_a_request(way, rest):
    assert recognise(f"{way} when the export has finished {rest}", NAMES) is None


def chosen(card, text):
    option = option_for(card, text, recognise(text, NAMES))
    return option and option.label


def test_a_label_is_known_in_a_phrase_and_never_taken_for_a_like_one():
    texts = ("Build it.", "Yes, go ahead and build it.", "Drop it, please", "Don't build it.", "Build it?")
    assert [chosen(Card("Plan", issue_plans.OPTIONS), text) for text in texts] == ["Build", "Build", "Drop", None, None]
    question = questions.card_for(Form("ceo", (Question("Which?", ("Ship now", "Ship", "C++", "C#")),)))
    texts = ("Ship.", "Ship now.", "Ship, please.", "C.")
    assert [chosen(question, text) for text in texts] == ["Ship", "Ship now", None, None]


def test_a_wordy_yes_is_not_taken_for_an_objection():
    texts = ("Yes, you can run that.", "Improve it.", "Yes, but add a test.", "Use the staging database.")
    assert [is_no_objection(text) for text in texts] == [True, True, False, False]


def test_a_reply_to_a_card_chooses_by_label_number_or_verdict():
    command = Card("Run it?", (ALLOW, ALWAYS, DENY))
    question = questions.card_for(Form("ceo", (Question("Which?", ("Dark red", "Pause", "No")),)))
    texts = ("Yes.", "No.", "Option three", "Option nine", "Allow?")
    assert [chosen(command, text) for text in texts] == ["Allow", "Deny", "Deny", None, None]
    texts = ("Dark red, please.", "Pause.", "No.", "Option 2", "Yes.", "Approve")
    assert [chosen(question, text) for text in texts] == ["Dark red", "Pause", "No", "Pause", None, None]
    assert [chosen(Card("Plan", issue_plans.OPTIONS), text) for text in ("No.", "Drop it.")] == [None, "Drop"]


async def test_the_hints_have_the_projects_words_and_the_persons_language(crew):
    uses = {f"app/use{number}.py": "from cart import KwikKart, total\nimport os_path" for number in range(3)}
    crew.repository.commit(uses | {"cart.py": "class KwikKart: ...\ndef total(): ...", "vendor/a.py": "def not_ours"})
    await voice_choices.note_spoken(crew.owner.id, "de")
    await voice_choices.note_spoken(crew.owner.id, "")
    hints = await spoken_hints.hints_for(crew.owner, await Workspace.get(crew.workspace), crew.settings.home)
    assert (hints.names, hints.language, hints.usual_language) == ("total, KwikKart, shop, ceo.", "", "de")
    assert "What needs me?" in hints.phrases


@pytest.mark.parametrize(("text", "paused"), [("Pause builder seven.", False), ("Resume the builder.", True)])
async def test_a_name_that_is_nobodys_leaves_the_workspace_as_it_is(crew, text, paused):
    await (workspace := await Workspace.get(crew.workspace)).change(paused=paused)
    call = Call(crew.owner, workspace, crew.home, "", None, PrivateChat(), crew.settings)
    with pytest.raises(Refusal, match="Nobody called builder"):
        await spoken_dispatch.obey(call, recognise(text, NAMES))
    assert (await Workspace.get(crew.workspace)).paused == paused


def test_a_no_to_a_merge_card_is_never_one_of_its_other_yeses():
    card = Card("Merge?", (*merge_card.OPTIONS, merge_card.AND_PUSH, merge_all.ALL, preview_acts.PREVIEW))
    texts = ("No.", "Merge it.", "Merge all proven.")
    assert [chosen(card, text) for text in texts] == ["Request changes", "Merge", "Merge all proven"]
