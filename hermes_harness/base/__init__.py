"""What every layer may use. Nothing here opens a file or starts a process."""
