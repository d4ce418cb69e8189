"""Parts that know nothing of teams."""
