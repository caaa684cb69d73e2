"""What Hermes Harness itself has written: one module for each versioned file."""
