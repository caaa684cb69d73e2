"""One module for each source, with its paths, its reading and its words for the doctor.

A module's `gather` hands its probes to the survey. A probe is called as `probe(env, place, ...)`, and returns
a typed value, returns None if the source is absent, or raises SourceError.
"""
