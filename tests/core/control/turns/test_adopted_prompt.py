from core.base.engines.user_sessions.transcript import Passage
from core.control.turns import adopted_prompt


def test_a_long_conversation_keeps_its_opening_all_that_the_person_said_and_its_end():
    passages = []
    for turn in range(300):
        passages += [Passage("person", f"wish {turn}."), Passage("call", f"Read {turn}", "r" * 900)]
        passages += [Passage("assistant", f"answer {turn}. " + "a" * 900)]
    kept = adopted_prompt.within(passages, 20_000)
    text = "\n\n".join(kept)
    assert all(f"wish {turn}." in text for turn in range(300)) and "answer 0." not in text
    assert kept[-1].startswith("Assistant: answer 299.") and len(text) < 22_000
    assert adopted_prompt.within(passages[:3], 20_000)[1] == f"Assistant called: Read 0\nResult: {'r' * 900}"
