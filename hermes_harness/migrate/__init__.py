"""Converts what releases 1.0 to 1.2 stored. Nothing else knows of their files, or of the ids in them."""
