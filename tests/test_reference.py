from tests import reference


def test_the_reference_page_is_what_the_code_would_write():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run: python -m tests.reference"
