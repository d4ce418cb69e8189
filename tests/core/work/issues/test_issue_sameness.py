import pytest

from core.work.issues import issue_sameness

REPEATS = [
    ("Add dark mode", "add a Dark-Mode!"),
    ("Add dark mode", "Adding the dark modes."),
    ("Add dark mode", "Please add “dark mode”"),
    ("Export crashes on empty files", "The export crashed on an empty file"),
    ("Login doesn't work", "Login does not work"),
    ("Can't copy entries", "Cannot copy an entry"),
    ("Sync stops", "Sync is stopped"),
    ("Cache the statuses", "Cached the status"),
    ("添加深色模式。", "添加深色模式"),
]
DIFFERENT = [
    ("Add dark mode", "Remove dark mode"),
    ("Add dark mode", "Do not add dark mode"),
    ("Add dark mode", "Add dark mode to settings"),
    ("Enable caching", "Disable caching"),
    ("Lock the table", "Unlock the table"),
    ("Convert CSV to JSON", "Convert JSON to CSV"),
    ("Sync to the server", "Sync from the server"),
    ("Upgrade to Python 3.11", "Upgrade to Python 3.12"),
    ("Set the limit to 1.5", "Set the limit to 15"),
    ("Allow an offset of -1", "Allow an offset of 1"),
    ("Support C", "Support C++"),
    ("Support C#", "Support C++"),
    ("Fails when n > 0", "Fails when n < 0"),
    ("Fix the IO crash", "Fix the iOS crash"),
    ("Serve over HTTP", "Serve over HTTPS"),
    ("Price plan A by seat", "Price plan by seat"),
    ("Add a generator page", "Add a general page"),
    ("Show new", "Show news"),
    ("添加深色模式", "删除深色模式"),
    ("👍", "👎"),
    ("???", "!!!"),
]


@pytest.mark.parametrize(("one", "other"), REPEATS)
def test_a_rewording_in_case_punctuation_articles_plural_or_tense_repeats(one, other):
    assert issue_sameness.key(one) == issue_sameness.key(other)


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_another_verb_negation_number_name_or_direction_does_not(one, other):
    assert issue_sameness.key(one) != issue_sameness.key(other)
