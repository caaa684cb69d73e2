"""Each view turns the status object into text."""

GLYPH = "\U000f06d3"  # nf-md-feather
