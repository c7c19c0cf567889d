"""Where things stand: the opening of the audit, from threads and claims, reviewed or not.

Start at `digest_of` in `sections`. `claims` and `threads` find what to list, `conflicts` pairs the
claims that seem to disagree, and `rows` is what the page and the terminal are given.
"""
