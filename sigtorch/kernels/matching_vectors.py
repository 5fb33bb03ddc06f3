"""The inner loops of `matching_cpu`, as portable LLVM vectors. Numba's vectoriser would keep their sums in memory."""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sigtorch.kernels.lanes import LANES
from sigtorch.kernels.matching import DEPTH, INDEX_BITS, ZERO

RUN = 8  # target patches tried at once: enough independent sums to hide a multiply-add's latency
PIECE = 8  # values of a descriptor that are read at once; it divides DEPTH
INT8, INT16, INT32 = (ir.IntType(bits) for bits in (8, 16, 32))
SUMS = ir.VectorType(INT32, LANES)


def _spread(builder: Any, scalar: Any, lanes: int = LANES) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, lanes)(None), scalar, INT32(0))
    return builder.shuffle_vector(single, single, ir.VectorType(INT32, lanes)(None))


def _add_to(builder: Any, total: Any, term: Any) -> None:
    builder.store(builder.add(builder.load(total), term), total)


def _multiply_pairs(builder: Any, first: Any, second: Any) -> Any:
    """Each 32-bit lane holds two int16. LLVM makes this one multiply-add where the processor has one."""
    halves, wide = ir.VectorType(INT16, 2 * LANES), ir.VectorType(INT32, 2 * LANES)
    products = builder.mul(*(builder.sext(builder.bitcast(side, halves), wide) for side in (first, second)))
    even, odd = (builder.shuffle_vector(products, products, SUMS(list(range(at, 2 * LANES, 2)))) for at in (0, 1))
    return builder.add(even, odd)


def _pieces(builder: Any, table: Any, start: Any, kind: Any) -> list[Any]:
    """The descriptor at `start` as signed vectors of PIECE values."""
    raw, wide = ir.VectorType(INT8, PIECE), ir.VectorType(kind, PIECE)
    first = builder.bitcast(builder.gep(table.data, [start]), raw.as_pointer())
    loaded = (builder.load(builder.gep(first, [INT32(piece)]), align=1) for piece in range(DEPTH // PIECE))
    return [builder.sub(builder.zext(values, wide), wide([ZERO] * PIECE)) for values in loaded]


@intrinsic
def _copy_signed(_context: Any, table: Any, start: Any, values: Any) -> Any:
    """Copy the table's descriptor at `start` to the int16 `values`, less ZERO, and return its squared length."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        table, values = (context.make_array(signature.args[at])(context, builder, args[at]) for at in (0, 2))
        pieces, ints = _pieces(builder, table, args[1], INT16), ir.VectorType(INT32, PIECE)
        for number, piece in enumerate(pieces):
            place = builder.gep(builder.bitcast(values.data, piece.type.as_pointer()), [INT32(number)])
            builder.store(piece, place, align=2)
        squares = reduce(builder.add, (builder.zext(builder.mul(piece, piece), ints) for piece in pieces))
        name, kind = f"llvm.vector.reduce.add.v{PIECE}i32", ir.FunctionType(INT32, [ints])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [squares])

    return types.int32(table, types.int64, values), generate


@intrinsic
def _try_run(_context: Any, group: Any, table: Any, keys: Any, start: Any, best: Any) -> Any:
    """Improve a group's matches by RUN target patches from `start`, and return the worst of them.

    `group` is (pairs of values, LANES) and `table` (points, pairs of values). `keys` has the targets' squared lengths
    above their indices. `best` has two rows: the matches so far, and the group's squared lengths, shifted alike.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        group, table, keys, best = (
            context.make_array(signature.args[at])(context, builder, args[at]) for at in (0, 1, 2, 4)
        )
        pairs = builder.extract_value(group.shape, 0)
        points = [builder.add(args[3], args[3].type(offset)) for offset in range(RUN)]
        rows = [builder.gep(table.data, [builder.mul(point, pairs)]) for point in points]
        sums = [cgutils.alloca_once_value(builder, SUMS(None)) for _ in points]
        with cgutils.for_range(builder, pairs) as loop:
            sources = builder.load(builder.gep(builder.bitcast(group.data, SUMS.as_pointer()), [loop.index]), align=4)
            for row, total in zip(rows, sums, strict=True):
                target = _spread(builder, builder.load(builder.gep(row, [loop.index])))
                _add_to(builder, total, _multiply_pairs(builder, sources, target))
        kept = builder.bitcast(best.data, SUMS.as_pointer())
        least, lengths = builder.load(kept, align=4), builder.load(builder.gep(kept, [INT32(1)]), align=4)
        for point, total in zip(points, sums, strict=True):
            both = builder.add(lengths, _spread(builder, builder.load(builder.gep(keys.data, [point]))))
            key = builder.sub(both, builder.shl(builder.load(total), SUMS([INDEX_BITS + 1] * LANES)))
            least = builder.select(builder.icmp_signed("<", key, least), key, least)
        builder.store(least, kept, align=4)
        name, kind = f"llvm.vector.reduce.smax.v{LANES}i32", ir.FunctionType(INT32, [SUMS])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [least])

    return types.int32(group, table, keys, types.int64, best), generate


@intrinsic
def _blend_products(_context: Any, table: Any, own: Any, starts: Any, weights: Any) -> Any:
    """blend . own, blend . blend and own . own, where the blend weighs the table's descriptors at `starts`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        table, starts, weights = (
            context.make_array(signature.args[at])(context, builder, args[at]) for at in (0, 2, 3)
        )
        ints, reals = ir.VectorType(INT32, PIECE), ir.VectorType(ir.DoubleType(), PIECE)

        def dot(first: list[Any], second: list[Any]) -> Any:
            """Of whole numbers, so the order of adding doesn't matter."""
            lanes = reduce(builder.fadd, map(builder.fmul, first, second))
            name, kind = f"llvm.vector.reduce.fadd.v{PIECE}f64", ir.FunctionType(reals.element, [reals.element, reals])
            add_up = cgutils.get_or_insert_function(builder.module, kind, name)
            return builder.call(add_up, [reals.element(0), lanes], fastmath=["reassoc"])

        totals = [cgutils.alloca_once_value(builder, ints(None)) for _ in range(DEPTH // PIECE)]
        with cgutils.for_range(builder, builder.extract_value(starts.shape, 0)) as loop:
            start, weight = (builder.load(builder.gep(array.data, [loop.index])) for array in (starts, weights))
            for total, values in zip(totals, _pieces(builder, table, start, INT32), strict=True):
                _add_to(builder, total, builder.mul(values, _spread(builder, weight, PIECE)))
        mix = [builder.sitofp(builder.load(total), reals) for total in totals]
        own = [builder.sitofp(values, reals) for values in _pieces(builder, table, args[1], INT32)]
        return context.make_tuple(builder, signature.return_type, [dot(mix, own), dot(mix, mix), dot(own, own)])

    return types.UniTuple(types.float64, 3)(table, types.int64, starts, weights), generate


copy_signed: Any = _copy_signed
try_run: Any = _try_run
blend_products: Any = _blend_products
