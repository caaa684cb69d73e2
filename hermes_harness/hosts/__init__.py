"""Other machines: cleaning a report, correcting its clock, and merging it into the status."""
