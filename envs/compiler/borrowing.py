"""No reference counts for arrays that compiled code only borrows.

Numba counts a reference, atomically, each time an array is passed, sliced or looped over. A function's
arguments outlive its call, so neither they nor their views need that. Arrays that it allocates are counted
as ever.
"""

from typing import Any

from numba.core import ir, lowering, types
from numba.core.runtime.context import NRTContext


class Counts(NRTContext):  # type: ignore[misc]
    def incref(self, builder: Any, kind: Any, value: Any) -> None:
        if not getattr(builder, "is_borrowing", False):
            super().incref(builder, kind, value)

    def decref(self, builder: Any, kind: Any, value: Any) -> None:
        if not getattr(builder, "is_borrowing", False):
            super().decref(builder, kind, value)


class BorrowingLower(lowering.Lower):  # type: ignore[misc]
    """Its context's `nrt` must be a `Counts`."""

    def pre_lower(self) -> None:
        super().pre_lower()
        # A generator outlives its call.
        self._borrowed = set() if self.func_ir.is_generator else _borrowed(self.func_ir, self.fndesc.typemap)

    def lower_inst(self, inst: Any) -> None:
        if isinstance(inst, ir.Assign):
            self.builder.is_borrowing = inst.target.name in self._borrowed
        elif isinstance(inst, ir.Del):
            self.builder.is_borrowing = inst.value in self._borrowed
        super().lower_inst(inst)
        self.builder.is_borrowing = False


def _borrowed(function: Any, kinds: Any) -> set[str]:
    """The variables whose every value is an argument, a constant, a record's field, or a view of those."""
    assignments = [inst for block in function.blocks.values() for inst in block.find_insts(ir.Assign)]
    names = {inst.target.name for inst in assignments if _holds_arrays(kinds[inst.target.name])}
    while owners := {
        inst.target.name
        for inst in assignments
        if inst.target.name in names and not _borrows(inst.value, names, kinds)
    }:
        names -= owners
    return names


def _holds_arrays(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return any(map(_holds_arrays, kind))
    return type(kind) in (types.Array, types.NestedArray, types.ArrayIterator)


def _borrows(value: Any, borrowed: set[str], kinds: Any) -> bool:
    if isinstance(value, ir.Arg | ir.Global | ir.FreeVar):
        return True
    if isinstance(value, ir.Var):
        return value.name in borrowed
    if not isinstance(value, ir.Expr) or value.op not in ("getattr", "getiter", "getitem", "static_getitem"):
        return False
    source, kind = value.value.name, kinds[value.value.name]
    if isinstance(kind, types.Record | types.BaseTuple):
        return isinstance(kind, types.Record) or source in borrowed
    if value.op == "getattr" or source not in borrowed:
        return False
    if value.op == "getiter":
        return True
    index = value.index if value.op == "getitem" else value.index_var
    return index is not None and _selects_a_view(kinds[index.name])


def _selects_a_view(index: Any) -> bool:
    """Indexing by an array makes a copy."""
    if isinstance(index, types.BaseTuple):
        return all(isinstance(part, types.Integer | types.SliceType) for part in index)
    return isinstance(index, types.Integer | types.SliceType)
