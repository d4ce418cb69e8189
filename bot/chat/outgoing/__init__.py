"""What goes to people: from an event to a message that has been sent."""
