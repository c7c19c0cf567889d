"""Everything that mykg keeps on disk. The journal is the truth; the rest follows from it."""
