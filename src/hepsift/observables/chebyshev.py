"""The inner loop of the Fox-Wolfram moments, in explicit vector instructions.

Left to itself the compiler keeps the recurrence in memory. Here a bundle of pairs stays in
registers through every order, with enough independent chains to hide a multiply-add's latency.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8
VECTOR = ir.VectorType(ir.DoubleType(), LANES)
FUSED = ["contract"]

CHAINS = 8 if binding.get_host_cpu_features().get("avx512f") else 3  # what the registers hold
BUNDLE = CHAINS * LANES


@intrinsic  # type: ignore[untyped-decorator]
def add_orders(context: Any, cosines: Any, weights: Any, start: Any, sums: Any) -> Any:
    """sums[k - 1, lane] += w T_k(cos), over the BUNDLE pairs from `start`, for an even count of k.

    Chebyshev's recurrence is one multiply-add an order, where Legendre's takes three operations.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cosine, weight, totals = (
            context.make_array(signature.args[i])(context, builder, args[i]) for i in (0, 1, 3)
        )

        def place(array: Any, index: Any, vectors: int) -> Any:
            address = builder.gep(array.data, [builder.add(index, index.type(vectors * LANES))])
            return builder.bitcast(address, VECTOR.as_pointer())

        def load(*where: Any) -> Any:
            return builder.load(place(*where), align=8, typ=VECTOR)

        x, w = ([load(array, args[2], i) for i in range(CHAINS)] for array in (cosine, weight))
        twice = [builder.fadd(each, each) for each in x]
        before = [cgutils.alloca_once_value(builder, each) for each in map(builder.fmul, x, w)]
        last = [cgutils.alloca_once_value(builder, each) for each in w]
        zero, step = totals.nitems.type(0), totals.nitems.type(2 * LANES)
        with cgutils.for_range_slice(builder, zero, totals.nitems, step) as (at, _):
            for order, (older, newer) in enumerate([(before, last), (last, before)]):
                terms = []
                for factor, old, new in zip(twice, older, newer, strict=True):
                    product = builder.fmul(factor, builder.load(new), flags=FUSED)
                    terms.append(builder.fsub(product, builder.load(old), flags=FUSED))
                    builder.store(terms[-1], old)
                terms.append(load(totals, at, order))
                while len(terms) > 1:
                    terms = [*terms[2:], builder.fadd(*terms[:2])]
                builder.store(terms[0], place(totals, at, order), align=8)

    return types.void(cosines, weights, types.intp, sums), generate
