"""All that exists only for an earlier release. A module is imported only when its traces are found."""
