"""What the widget does on the desktop: it opens or focuses a Hermes terminal, and it notifies."""
