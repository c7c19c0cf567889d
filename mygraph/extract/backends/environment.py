"""The variables that describe a model's server. Like its key, they are read when it is opened."""

import math
import os

from mygraph.core.errors import InputError

_MIN_WINDOW = 4096


def window(default: int, *variables: str) -> int:
    """The model's window in tokens: MYGRAPH_WINDOW, else the first of `variables` that is set."""
    return int(_number(default, _MIN_WINDOW, "MYGRAPH_WINDOW", *variables))


def timeout(*variables: str) -> float:
    """Seconds to wait: MYGRAPH_TIMEOUT, else the first of `variables` that is set."""
    return _number(600, 0.1, "MYGRAPH_TIMEOUT", *variables)


def _number(default: float, least: float, *variables: str) -> float:
    for variable in variables:
        if text := os.environ.get(variable):
            try:
                if least <= (number := float(text)) < math.inf:
                    return number
            except ValueError:
                pass
            raise InputError(f"{variable} is {text!r}. Set it to a number, {least} or more.")
    return default
