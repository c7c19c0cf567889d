"""What an agent may do to a graph, in our terms and in those of other memory servers."""
