from datetime import UTC, datetime

import pytest

from core.base.engines.common.limit_resets import is_usage_limit, reset_time

NOW = datetime(2026, 12, 30, 22, 40, 7, tzinfo=UTC)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Usage limit reached, resets at 03:00 UTC", "2026-12-31 03:00"),
        ("You've hit your limit · resets 3am (Europe/Oslo)", "2026-12-31 02:00"),
        ("5-hour limit reached ∙ resets 11:30pm (UTC)", "2026-12-30 23:30"),
        ("Weekly limit reached · resets Jan 2, 9am (America/New_York)", "2027-01-02 14:00"),
        ("Claude AI usage limit reached|1798700400", "2026-12-31 07:00"),
        ("You've hit your usage limit. Try again in 1 day 2 hours 3 minutes.", "2027-01-01 00:43"),
        ("You've hit your usage limit. Try again at Jan 3rd, 2027 4:05 PM UTC.", "2027-01-03 16:05"),
        (
            "You have reached your specified API usage limits. You will regain access on 2027-01-01 at 00:00 UTC.",
            "2027-01-01 00:00",
        ),
        ("{'message': 'free-models-per-day', 'X-RateLimit-Reset': '1798761600000'}", "2027-01-01 00:00"),
        ("Usage limit reached, resets at 22:40 UTC", "2026-12-30 22:40"),
        ("Usage limit reached, resets at 77:99", None),
        ("Usage limit reached, resets 3am (Mars/Olympus)", None),
        ("Usage limit reached. Try again in 999999999 days", None),
    ],
)
def test_a_usage_limit_and_its_reset_are_read_from_the_providers_words(words, expected):
    found = reset_time(words, NOW)
    assert is_usage_limit(words)
    assert (found and f"{found.astimezone(UTC):%Y-%m-%d %H:%M}") == expected


def test_a_rate_limit_is_no_usage_limit():
    assert not is_usage_limit("Rate limit reached for gpt-5 on tokens per min. Please try again in 1.2s.")
