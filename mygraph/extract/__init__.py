"""From a `Document` to proposed candidates. Nothing that is proposed here is trusted.

Others get an `Extractor` from `extractor`: the built-in `rules`, or a language model (`llm`)
behind one of the `backends`. `candidates_file` reads what something else has proposed.
"""
