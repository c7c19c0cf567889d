"""From a note to the graph: candidates, validate, review, merge."""
