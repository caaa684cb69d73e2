"""Takes the user to a session, to a log or to Hermes."""
