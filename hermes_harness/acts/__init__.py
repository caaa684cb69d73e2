"""What Hermes Harness does on request: notifying, navigating, hiding an item and receiving a host."""
