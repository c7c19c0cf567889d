"""Files in, Documents out. A user's files are only ever read."""
