"""An attribute that is computed when it is first read."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property as lazy
else:

    class lazy:  # noqa: N801
        """`functools.cached_property` takes a lock before Python 3.12, which costs as much as a move."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self.func = compute
            self.__doc__ = compute.__doc__
            self._name = compute.__name__

        def __get__(self, instance: Any, owner: object = None) -> Any:
            if instance is None:
                return self
            value = self.func(instance)
            setattr(instance, self._name, value)
            return value


__all__ = ["lazy"]
