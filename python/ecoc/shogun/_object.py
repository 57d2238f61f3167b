"""Shogun's named parameters, which also are what an object pickles."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ecoc.shogun._files import SerializableFile

_STATE_VERSION = 1


class Parameter(NamedTuple):
    default: Any
    check: Callable[[str, Any], Any]  # (name, value) -> the value to keep


class Parallel:
    """The process's number of threads, for machines that have no `n_jobs` of their own."""

    _n_threads = 1

    def set_num_threads(self, n_threads: int) -> None:
        Parallel._n_threads = whole_number(1)("the number of threads", n_threads)

    def get_num_threads(self) -> int:
        return Parallel._n_threads


class ShogunObject:
    parallel: ClassVar = Parallel()
    _parameters: ClassVar[dict[str, Parameter]] = {}
    # What `get` can read but `put` can't set, each through the method `get_<name>`.
    _results: ClassVar[tuple[str, ...]] = ()
    # Any other attribute is a user's, and is pickled as it is.
    _rebuilt: ClassVar[tuple[str, ...]] = ("_values",)

    def __init__(self, **values: Any) -> None:
        for name, value in values.items():
            if value is not None:
                self.put(name, value)

    @cached_property
    def _values(self) -> dict[str, Any]:
        return {name: parameter.default for name, parameter in self._parameters.items()}

    def get_name(self) -> str:
        return type(self).__name__

    def has(self, name: str) -> bool:
        return name in self._parameters or name in self._results

    def get(self, name: str) -> Any:
        if name in self._results:
            return getattr(self, f"get_{name}")()
        self._require_known(name)
        return self._values[name]

    def put(self, name: str, value: Any) -> None:
        self._require_known(name)
        self._values[name] = self._parameters[name].check(name, value)

    @classmethod
    def obtain_from_generic(cls, value: Any) -> Any:
        """Shogun's cast, which only has to check here."""
        return instance_of(cls, f"a {cls.__name__}")("the object", value)

    def save_serializable(self, file: SerializableFile) -> bool:
        """Writes the whole object, in ecoc's own format."""
        _serializable("file", file)._write(self)
        return True

    def load_serializable(self, file: SerializableFile) -> bool:
        """Becomes the saved object. The file holds a pickle, so load only one that you trust."""
        saved = _serializable("file", file)._read()
        if type(saved) is not type(self):
            raise TypeError(f"{file._path} holds a {type(saved).__name__}, not a {self.get_name()}")
        self.__dict__ = vars(saved)
        return True

    def _needed(self, name: str) -> Any:
        if self.get(name) is None:
            raise ValueError(
                f"the {self.get_name()} has no {name}; give it with put({name!r}, ...)"
            )
        return self.get(name)

    def _put_together(self, **values: Any) -> None:
        """Keeps all of the values or none."""
        self._values |= {name: self._parameters[name].check(name, v) for name, v in values.items()}

    def _require_known(self, name: str) -> None:
        if name not in self._parameters:
            known = ", ".join(self._parameters) or "none"
            raise ValueError(f"{self.get_name()} has no parameter {name!r}; it has {known}")

    def __getstate__(self) -> dict[str, Any]:
        state = {"version": _STATE_VERSION, "parameters": dict(self._values)}
        own = {name: value for name, value in vars(self).items() if name not in self._rebuilt}
        return state | {"attributes": own} if own else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > _STATE_VERSION:
            raise ValueError(f"this {self.get_name()} was pickled by a newer release of ecoc")
        self._values |= state["parameters"]
        vars(self).update(state.get("attributes", {}))

    def __repr__(self) -> str:
        values = (f"{name}={value!r}" for name, value in self._values.items() if value is not None)
        return f"{self.get_name()}({', '.join(values)})"


def whole_number(least: int) -> Callable[[str, Any], int]:
    def check(name: str, value: Any) -> int:
        if not isinstance(value, Integral):
            raise TypeError(f"{name} must be an integer, not {value!r}")
        if int(value) < least:
            raise ValueError(f"{name} must be at least {least}, not {value}")
        return int(value)

    return check


def real(name: str, value: Any) -> float:
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return float(value)


def positive(name: str, value: Any) -> float:
    if not 0 < real(name, value) < math.inf:
        raise ValueError(f"{name} must be positive and finite, not {value}")
    return float(value)


def probability(name: str, value: Any) -> float:
    if not 0 <= real(name, value) <= 1:
        raise ValueError(f"{name} must be from 0 to 1, not {value}")
    return float(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, Integral | np.bool_) or int(value) not in (0, 1):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def instance_of(kind: type | tuple[type, ...], description: str) -> Callable[[str, Any], Any]:
    def check(name: str, value: Any) -> Any:
        if not isinstance(value, kind):
            raise TypeError(f"{name} must be {description}, not {type(value).__name__}")
        return value

    return check


def one_of(constants: dict[str, int]) -> Callable[[str, Any], str]:
    """Takes a constant's name or its number, and keeps the name."""

    def check(name: str, value: Any) -> str:
        for known, number in constants.items():
            if isinstance(value, str | Integral) and value in (known, number):
                return known
        raise ValueError(f"{name} must be one of {', '.join(constants)}, not {value!r}")

    return check


_serializable = instance_of(SerializableFile, "a SerializableAsciiFile or one of its kin")
