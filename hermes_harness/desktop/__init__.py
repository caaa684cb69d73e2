"""The acts: hiding an item, notifying, and finding a session's window."""
