"""Finding things in the graph and its sources. Nothing here changes the graph."""
