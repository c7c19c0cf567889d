"""From notes to verified candidates in the inbox. Start at `run`, which drives an `Intake`."""
