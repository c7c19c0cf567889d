"""What waits for the owner, and their verdicts on it.

`pending` is the model of what waits, `cards` describes it, and `verdicts` has the actions and the
one function that applies them. A view reaches these in one of two ways: step by step through
`session`, as the terminal does, or in any order through `queue`, as the page and MCP do.
`run` has the rounds of `mykg review`.
"""
