"""From facts to verdicts. Pure: a rule reads nothing, writes nothing and has no clock of its own."""
