"""What each language's projects need for their set-up and check."""
