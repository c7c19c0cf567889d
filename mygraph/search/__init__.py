"""Finding things in the graph and its sources. Nothing here changes the graph.

Front ends start at `lookup`. `context` is what an assistant is told, `threads` has the items of
notes, `entries` cites a claim, and `drift.now` says where a quote stands today. A new signal is
a function in `lenses`.
"""
