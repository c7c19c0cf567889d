"""All that waits for the owner, as one list."""
