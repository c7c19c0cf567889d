"""Regular expressions that are compiled when they are first used.

A short command imports some hundred and uses a few. Compiling all would be a tenth of its time.
"""

import re
from typing import cast


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        # Python comes here only for what is not set, so each method is looked up once.
        value = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, value)
        return value


def regex(source: str, flags: int = 0) -> re.Pattern[str]:
    """In place of `re.compile` at the top of a module. Call its methods: `re.sub` refuses it."""
    return cast("re.Pattern[str]", _LazyPattern(source, flags))
