"""One module for each source. A probe takes the environment and a place, and returns a typed value."""
