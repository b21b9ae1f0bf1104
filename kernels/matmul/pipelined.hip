// Steps 3 and 4, both on the core in <hiplens/gemm.h>.
//
// Step 3, `pipelined`: each thread keeps many sums in registers, so that a value read from shared
// memory serves several products. Copies move 16 bytes at a time and overlap the arithmetic.
//
// Step 4, `matrix_core`: the same, with the products done by the target's matrix unit, where it has
// one for these formats.
#include "matmul.h"

#include <hiplens/gemm.h>

using Shape = gemm::Shape<SHAPE>;

template <typename A, typename B, typename C, typename Sum = value_t<A>>
__global__ void __launch_bounds__(Shape::threads)
    matmul_pipelined(const A *a, const B *b, C *c, int m, int n, int k, Strides a_strides,
                     Strides b_strides, Strides c_strides, Sum alpha, Sum beta)
{
    // The core takes both operands with the depth along their rows, so b is seen as [n, k].
    using ViewA = gemm::Matrix<A, !TRANSPOSE_LHS>;
    using ViewB = gemm::Matrix<B, TRANSPOSE_RHS>;
    using ViewC = gemm::Matrix<C, true>;
    using Block =
        gemm::Block<Shape, MATRIX_UNIT ? gemm::best_unit<A, B> : gemm::Unit::dl, ViewA, ViewB>;
    static_assert(Block::shared_bytes <= SHARED_BYTES, "the launch needs more shared memory");
    extern __shared__ __attribute__((aligned(1024))) Packet<char, 16> shared[];

    const unsigned rows = HIPLENS_SIZE(m), columns = HIPLENS_SIZE(n), depth = HIPLENS_SIZE(k);
    const unsigned down = Shape::down(rows), across = Shape::across(columns);
    const unsigned matrix = blockIdx.x / (down * across);
    const gemm::Corner tile = gemm::tile_at(blockIdx.x % (down * across), down, across);

    const unsigned lda = TRANSPOSE_LHS ? a_strides.column : a_strides.row;
    const unsigned ldb = TRANSPOSE_RHS ? b_strides.column : b_strides.row;
    const unsigned ldc = c_strides.row;
    const ViewA a_view{a, rows, depth, lda, matrix * a_strides.matrix};
    const ViewB b_view{b, columns, depth, ldb, matrix * b_strides.matrix};
    const ViewC c_view{c, rows, columns, ldc, matrix * c_strides.matrix};

    Block block(tile.down * Shape::m, tile.across * Shape::n);
    block.template multiply<gemm::Copies::COPIES>(shared, a_view, b_view, 0, depth);
    block.store(shared, c_view, c, [=](Sum sum, i64 at, unsigned, unsigned) {
        return blend(alpha, sum, beta, c, at);
    });
}
