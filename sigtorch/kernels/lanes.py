"""Sixteen int32 values that Numba treats as one, in whatever vector instructions the CPU has.

Numba's own vectoriser is slow to compile, and poor on short loops. Lanes take `+ - * & | << >>`, `min` and `max`,
also with integers. A comparison gives an integer with a bit for each lane, and `lanes[i]` gives one value.
Positions count elements from the start of a contiguous array of any shape, and are not checked.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

LANES = 16
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(_INT, LANES)
_OPERATIONS = {"add": "add", "sub": "sub", "mul": "mul", "and": "and_", "or": "or_", "lshift": "shl", "rshift": "ashr"}


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _spread(builder: Any, value: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    single = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _INT(0))
    return builder.shuffle_vector(single, single, _VECTOR(None))


def _define(function: Any, result: Any, generate: Any) -> None:
    """Let `function` take two operands, of which one may be an integer."""

    @infer_global(function)
    class Typing(AbstractTemplate):
        def generic(self, args: Any, _keywords: Any) -> Any:
            if len(args) == 2 and _lanes in args:
                return result(*(_lanes if kind == _lanes else types.int32 for kind in args))

    for operands in ((_lanes, _lanes), (_lanes, types.int32), (types.int32, _lanes)):
        lower_builtin(function, *operands)(lambda _c, b, _s, args: generate(b, *(_spread(b, arg) for arg in args)))


def _as_bits(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(LANES)), ir.IntType(64))


for _name, _instruction in _OPERATIONS.items():
    for _form in (f"__{_name}__", f"__i{_name}__"):
        _define(getattr(operator, _form), _lanes, lambda b, x, y, name=_instruction: getattr(b, name)(x, y))
for _compare, _sign in ((operator.gt, ">"), (operator.ge, ">="), (operator.ne, "!=")):
    _define(_compare, types.uint64, lambda b, x, y, sign=_sign: _as_bits(b, b.icmp_signed(sign, x, y)))
for _choose, _sign in ((min, "<"), (max, ">")):
    _define(_choose, _lanes, lambda b, x, y, sign=_sign: b.select(b.icmp_signed(sign, x, y), x, y))
_define(operator.getitem, types.int32, lambda b, x, y: b.extract_element(x, b.extract_element(y, _INT(0))))


def _data(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.make_array(signature.args[0])(context, builder, args[0]).data


def _vector_at(context: Any, builder: Any, signature: Any, args: Any) -> tuple[Any, Any]:
    kind = ir.VectorType(ir.IntType(signature.args[0].dtype.bitwidth), LANES)
    return builder.bitcast(builder.gep(_data(context, builder, signature, args), [args[1]]), kind.as_pointer()), kind


@intrinsic
def _ramp(_typing: Any) -> Any:
    """0, 1, 2 and so on."""
    return _lanes(), lambda *_: _VECTOR(list(range(LANES)))


@intrinsic
def _load(_typing: Any, array: Any, position: Any) -> Any:
    """Consecutive elements, of int32 or of a narrower unsigned type."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, kind = _vector_at(context, builder, signature, args)
        values = builder.load(pointer, align=1, typ=kind)
        return values if kind == _VECTOR else builder.zext(values, _VECTOR)

    return _lanes(array, types.int64), generate


@intrinsic
def _store(_typing: Any, array: Any, position: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, kind = _vector_at(context, builder, signature, args)
        builder.store(args[2] if kind == _VECTOR else builder.trunc(args[2], kind), pointer, align=1)

    return types.none(array, types.int64, _lanes), generate


@intrinsic
def _total(_typing: Any, values: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_INT, [_VECTOR])
        return builder.call(get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.add.v{LANES}i32"), args)

    return types.int32(_lanes), generate


ramp: Any = _ramp
load: Any = _load
store: Any = _store
total: Any = _total
