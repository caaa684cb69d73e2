"""Each view turns the status object into text."""
