"""Acts that span subjects, each in one transaction and on behalf of an actor."""
