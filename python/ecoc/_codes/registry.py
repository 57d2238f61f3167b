"""What encoders and decoders share: look-up by name, and objects made of a name and options."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, Generic, TypeVar

import numpy as np

from ecoc import _core

Product = TypeVar("Product")
BuiltInT = TypeVar("BuiltInT", bound="BuiltIn")


def native_options(options: Mapping[str, object]) -> dict[str, bool | int | float | str]:
    """Options in the core's types. None stands for the default, and is left out."""
    converted: dict[str, bool | int | float | str] = {}
    for name, value in options.items():
        if isinstance(value, bool | np.bool_):
            converted[name] = bool(value)
        elif isinstance(value, Integral):
            if abs(int(value)) >= 2**63:
                raise ValueError(f"{name} must fit in 63 bits, but is {value}")
            converted[name] = int(value)
        elif isinstance(value, Real):
            converted[name] = float(value)
        elif isinstance(value, str):
            converted[name] = str(value)
        elif value is not None:
            raise TypeError(f"{name} must be a number or a string, not {type(value).__name__}")
    return converted


class BuiltIn:
    """One of the core's encoders or decoders, held as plain data so that it pickles and compares.

    `get_params` and `set_params` let scikit-learn search over names like `encoder__n_columns`.
    """

    _factory_name: str  # for repr: "create_encoder" or "create_decoder"

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        self._name = name
        self._options = native_options(self._plain(options))
        self._native()  # checks the options now

    def _plain(self, options: Mapping[str, Any]) -> Mapping[str, Any]:
        """A subclass's chance to turn richer values into numbers and strings."""
        return options

    def _native(self) -> Any:
        raise NotImplementedError

    @property
    def name(self) -> str:
        return self._name

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The options that were given."""
        return dict(self._options)

    def set_params(self: BuiltInT, **options: Any) -> BuiltInT:
        self._options = type(self)(self._name, self._options | options)._options
        return self

    def __sklearn_clone__(self: BuiltInT) -> BuiltInT:
        return copy.deepcopy(self)

    def __getstate__(self) -> dict[str, Any]:
        return {"version": 1, "name": self._name, "options": dict(self._options)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._name, self._options = state["name"], state["options"]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return (self._name, self._options) == (other._name, other._options)

    def __hash__(self) -> int:
        return hash(self._name)  # the options can change

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self._options.items())
        return f"{self._factory_name}({self._name!r}{options})"


class Registry(Generic[Product]):
    """The core's names, then those registered from Python.

    Python's factories stay on this side: a static of the core would outlive the interpreter.
    """

    def __init__(
        self,
        kind: str,
        product_type: type[Any],
        native_names: Callable[[], list[str]],
        create_native: Callable[[str, dict[str, Any]], Product],
    ) -> None:
        self._kind = kind
        self._product_type = product_type
        self._native_names = native_names
        self._create_native = create_native
        self._factories: dict[str, Callable[..., Product]] = {}

    def names(self) -> list[str]:
        return [*self._native_names(), *self._factories]

    def register(self, name: str, factory: Callable[..., Product]) -> None:
        self._check_is_text(name)
        if not callable(factory):
            raise TypeError(f"the factory must be a class or a function, not {factory!r}")
        self._factories[_core.name_to_register(self._kind, name, self._native_names())] = factory

    def create(self, name: str, options: dict[str, Any]) -> Product:
        self._check_is_text(name)
        name = _core.resolve_name(self._kind, name, self.names())
        if name not in self._factories:
            return self._create_native(name, options)
        product = self._factories[name](**options)
        if not isinstance(product, self._product_type):
            raise TypeError(
                f"the factory of {name!r} must return an ecoc.{self._product_type.__name__}, "
                f"not {type(product).__name__}"
            )
        return product

    def _check_is_text(self, name: object) -> None:
        if not isinstance(name, str):
            raise TypeError(f"the {self._kind}'s name must be a string, not {name!r}")
