"""The commands: each module reads the arguments of one, and calls what does the work."""
