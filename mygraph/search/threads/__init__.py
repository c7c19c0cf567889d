"""Items, and the threads that they form from note to note.

`tables` keeps both in the index. `ranking` finds the items that answer a question, `timeline` says
where a thread stands, and `excerpts` gives an item's words as its note has them today. `history`
puts those together for `mykg thread`.
"""
