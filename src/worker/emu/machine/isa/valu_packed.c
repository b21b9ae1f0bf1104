/* Instructions that work on several values in a lane: packed maths, mixed precision, dot products,
 * and RDNA's dual issue. Most are two rows of the other tables, run as a pair. */
#include "worker/emu/machine/isa/families.h"
#include "worker/emu/machine/isa/valu_bind.h"

/* The bits of a dot product's `option`. Each flag for b is twice the one for a. */
enum {
    SIGNED_A = 1 << 0,
    SIGNED_B = 1 << 1,
    NEGATES_LOW = 1 << 0,
    NEGATES_HIGH = 1 << 2,
    LOW_FROM_HIGH = 1 << 4,
    HIGH_FROM_LOW = 1 << 6,
    FLUSHES = 1 << 8,
};

/* A source's halves, as op_sel and op_sel_hi choose them. `option` is shifted for source b. */
LANE_INLINE u32 selected(u32 bits, u32 option)
{
    u32 low = option & LOW_FROM_HIGH ? bits >> 16 : bits & 0xffff;
    return low | (option & HIGH_FROM_LOW ? bits << 16 : bits & 0xffff0000);
}

/* With neg_lo and neg_hi too. `flushed` is the exponent's mask if subnormals count as zero. */
LANE_INLINE u32 float_pair(u32 bits, u32 option, u32 flushed)
{
    u32 pair = selected(bits, option);
    pair ^= (option & NEGATES_LOW ? 0x8000 : 0) | (option & NEGATES_HIGH ? 0x80000000 : 0);
    pair &= (flushed != 0) & !(pair & flushed) ? ~0x7fffU : ~0U;
    return pair & ((flushed != 0) & !(pair >> 16 & flushed) ? ~0x7fff0000U : ~0U);
}

#define FLOAT_DOT(T, exponent)                                                                     \
    LANE_INLINE f32 T##_dot(u32 a, u32 b, f32 c, u32 option)                                       \
    {                                                                                              \
        const u32 flushed = option & FLUSHES ? (exponent) : 0;                                     \
        const u32 x = float_pair(a, option, flushed), y = float_pair(b, option >> 1, flushed);     \
        f32 sum = (f32)((f64)T##_from_bits(x) * T##_from_bits(y) +                                 \
                        (f64)T##_from_bits(x >> 16) * T##_from_bits(y >> 16) +                     \
                        (flushed ? f32_flush(c) : c));                                             \
        return flushed ? f32_flush(sum) : sum;                                                     \
    }
FLOAT_DOT(f16, 0x7c00)
FLOAT_DOT(bf16, 0x7f80)

/* Rounded to odd, so that the rounding to f16 that follows is the only one that counts. */
LANE_INLINE f32 wide_fma_to_odd(f32 a, f32 b, f32 c)
{
    f64 product = (f64)a * b, sum = product + c, part = sum - product;
    f64 lost = (sum - (f32)sum) + ((product - (sum - part)) + (c - part));
    u32 bits = f32_bits((f32)sum);
    u32 odd = (bits - ((bits >> 31) ^ (lost < 0))) | 1;
    return f32_from_bits((lost < 0) | (lost > 0) ? odd : bits);
}

/* Of elements `width` bits wide. */
LANE_INLINE i64 integer_dot(u32 a, u32 b, int width, u32 signs)
{
    const u32 all = (1U << width) - 1, top = 1U << (width - 1);
    const u32 a_sign = signs & SIGNED_A ? top : 0, b_sign = signs & SIGNED_B ? top : 0;
    i64 sum = 0;
#pragma GCC unroll 8
    for (int shift = 0; shift < 32; shift += width)
        sum += (i64)(i32)(((a >> shift & all) ^ a_sign) - a_sign) *
               (i32)(((b >> shift & all) ^ b_sign) - b_sign);
    return sum;
}

#define DOT(width, signs) integer_dot(selected(a, option), selected(b, option >> 1), width, signs)
#define SIGNED_DOT(width, signs)                                                                   \
    i64_clamp(DOT(width, signs) + c, clamp ? INT32_MIN : INT64_MIN, clamp ? INT32_MAX : INT64_MAX)
#define UNSIGNED_DOT(width) i64_clamp(DOT(width, 0) + c, 0, clamp ? UINT32_MAX : INT64_MAX)

// clang-format off
#define DOTS(OP, CARRY) \
    OP(v_dot2_f32_f16, f32, pk_f16, pk_f16, f32, f16_dot(a, b, c, option)) \
    OP(v_dot2c_f32_f16, f32, pk_f16, pk_f16, f32, f16_dot(a, b, c, option), .flags = VALU_ACCUMULATES) \
    OP(v_dot2_f32_bf16, f32, pk_bf16, pk_bf16, f32, bf16_dot(a, b, c, option | FLUSHES)) \
    OP(v_dot2_i32_i16, i32, u32, u32, i32, SIGNED_DOT(16, SIGNED_A | SIGNED_B), .flags = VALU_SATURATES) \
    OP(v_dot4_i32_i8, i32, u32, u32, i32, SIGNED_DOT(8, SIGNED_A | SIGNED_B), .flags = VALU_SATURATES) \
    OP(v_dot8_i32_i4, i32, u32, u32, i32, SIGNED_DOT(4, SIGNED_A | SIGNED_B), .flags = VALU_SATURATES) \
    OP(v_dot4_i32_iu8, i32, u32, u32, i32, SIGNED_DOT(8, option), .flags = VALU_SATURATES) \
    OP(v_dot8_i32_iu4, i32, u32, u32, i32, SIGNED_DOT(4, option), .flags = VALU_SATURATES) \
    OP(v_dot2_u32_u16, u32, u32, u32, u32, UNSIGNED_DOT(16), .flags = VALU_SATURATES) \
    OP(v_dot4_u32_u8, u32, u32, u32, u32, UNSIGNED_DOT(8), .flags = VALU_SATURATES) \
    OP(v_dot8_u32_u4, u32, u32, u32, u32, UNSIGNED_DOT(4), .flags = VALU_SATURATES)

#define OPS(OP, CARRY) \
    OP(v_dot2acc_f32_f16, f32, pk_f16, pk_f16, f32, f16_dot(a, b, c, 0), .flags = VALU_ACCUMULATES) \
    OP(v_dot2c_f32_bf16, f32, pk_bf16, pk_bf16, f32, bf16_dot(a, b, c, FLUSHES), .aliases = "v_dot2acc_f32_bf16", .flags = VALU_ACCUMULATES) \
    OP(v_dot2c_i32_i16, i32, u32, u32, i32, integer_dot(a, b, 16, SIGNED_A | SIGNED_B) + c, .flags = VALU_ACCUMULATES) \
    OP(v_dot4c_i32_i8, i32, u32, u32, i32, integer_dot(a, b, 8, SIGNED_A | SIGNED_B) + c, .flags = VALU_ACCUMULATES) \
    OP(v_dot8c_i32_i4, i32, u32, u32, i32, integer_dot(a, b, 4, SIGNED_A | SIGNED_B) + c, .flags = VALU_ACCUMULATES) \
    OP(v_dot2_f16_f16, f16, pk_f16, pk_f16, f16, f16_dot(a, b, c, 0)) \
    OP(v_dot2_bf16_bf16, bf16, pk_bf16, pk_bf16, bf16, bf16_dot(a, b, c, FLUSHES))

#define MIXES(OP, CARRY) \
    OP(v_fma_mix_f32, f32, f32, f32, f32, fmaf(a, b, c)) \
    OP(v_fma_mixlo_f16, f16, f32, f32, f32, wide_fma_to_odd(a, b, c), .flags = VALU_KEEPS_HALF)
// clang-format on

VALU_TABLE(dots, DOTS);
VALU_TABLE(ops, OPS);
VALU_TABLE(mixes, MIXES);

/* Bit i of each is for source i. */
typedef struct {
    unsigned select[2];
    unsigned negate[2];
} Halves;

static Halves take_halves(Syntax *syntax, unsigned usual_high)
{
    return (Halves){
        .select = {syntax_take_bits(syntax, "op_sel", 0),
                   syntax_take_bits(syntax, "op_sel_hi", usual_high)},
        .negate = {syntax_take_bits(syntax, "neg_lo", 0), syntax_take_bits(syntax, "neg_hi", 0)},
    };
}

/* Binds a row without op_sel, which means something else in a packed instruction. */
static bool bind_row(Binding *binding, const ValuOp *op, Valu *valu)
{
    for (int i = 0; i < binding->syntax->modifier_count; i++)
        if (g_str_equal(binding->syntax->modifiers[i].name, "op_sel"))
            binding->syntax->modifiers[i].value = "";
    return valu_bind(binding, binding->syntax, op, valu);
}

static void select_half(ValuSource *source, bool is_word, bool high)
{
    if (!is_word)
        source->field = high ? valu_half(true) : (BitField){0};
    else if (source->kind == OPERAND_INTEGER)
        source->constant >>= high * 32;
    else
        source->index += high;
}

/* v_pk_add_f16 is v_add_f16 on each half, and v_pk_add_f32 is v_add_f32 on each register. */
static bool prepare_packed(Binding *binding)
{
    const char *name = binding->syntax->mnemonic + strlen("v_pk_");
    const ValuOp *op = valu_find_row(text_short("v_%s", name).text);
    const bool is_word = op->result == TYPE_f32;
    Halves halves = take_halves(binding->syntax, 7);
    Valu pair[2];
    if (!bind_row(binding, op, &pair[0]))
        return false;
    pair[1] = pair[0];
    for (int side = 0; side < 2; side++) {
        Valu *valu = &pair[side];
        for (int i = 0; i < valu->source_count; i++) {
            select_half(&valu->sources[i], is_word, halves.select[side] >> i & 1);
            valu->sources[i].flip = (halves.negate[side] >> i & 1) << (is_word ? 31 : 15);
        }
        if (is_word)
            valu->destination.index += side;
        else
            valu->destination.field = valu_half(side);
        valu->destination.preserve = true;
    }
    return valu_finish(binding, pair, 2);
}

/* Each register of the result comes from one source, and op_sel says from which of its two. */
static bool prepare_packed_move(Binding *binding)
{
    Syntax *syntax = binding->syntax;
    Halves halves = take_halves(syntax, 3);
    Valu pair[2];
    for (int side = 0; side < 2; side++) {
        Syntax move = {.mnemonic = "v_mov_b32",
                       .operands = {syntax->operands[0], syntax->operands[1 + side]},
                       .operand_count = 2};
        valu_bind(binding, &move, valu_find_row(move.mnemonic), &pair[side]);
        select_half(&pair[side].sources[0], true, halves.select[0] >> side & 1);
        pair[side].destination.index += side;
    }
    return !halves.negate[0] && !halves.negate[1] && valu_finish(binding, pair, 2);
}

/* op_sel_hi says which sources are f16, and op_sel which half those are in. */
static bool prepare_mix(Binding *binding)
{
    Halves halves = take_halves(binding->syntax, 0);
    Valu valu;
    if (!bind_row(binding, binding->row, &valu))
        return false;
    for (int i = 0; i < 3; i++)
        if (halves.select[1] >> i & 1) {
            valu.sources[i] = valu_bind_source(binding->syntax->operands[1 + i], TYPE_f16);
            valu.sources[i].field = valu_half(halves.select[0] >> i & 1);
            valu.sources[i].widen = true;
        }
    if (strstr(binding->syntax->mnemonic, "mixhi"))
        valu.destination.field = valu_half(true);
    return !halves.negate[0] && !halves.negate[1] && valu_finish(binding, &valu, 1);
}

/* For integers, neg_lo says which sources are signed. CDNA 2 has no subnormals here. */
static bool prepare_dot(Binding *binding)
{
    const ValuOp *op = binding->row;
    Halves halves = take_halves(binding->syntax, 7);
    Valu valu;
    if (halves.select[0] & 4 || !bind_row(binding, op, &valu))
        return false;
    valu.options.option = (halves.negate[0] & 3) * NEGATES_LOW |
                          (halves.negate[1] & 3) * NEGATES_HIGH | halves.select[0] * LOW_FROM_HIGH |
                          (~halves.select[1] & 3) * HIGH_FROM_LOW |
                          (binding->arch->flushes_halves ? FLUSHES : 0);
    if (op->result == TYPE_f32)
        valu.sources[2].flip = (halves.negate[0] >> 2 & 1) << 31;
    return valu_finish(binding, &valu, 1);
}

static bool prepare_dual(Binding *binding)
{
    Syntax *halves[] = {binding->syntax, binding->second};
    Valu pair[2];
    unsigned reads = 0, writes = 0;
    for (int side = 0; side < 2; side++) {
        if (!halves[side] || !opcode_find(halves[side]->mnemonic))
            return false;
        const char *name = halves[side]->mnemonic + strlen("v_dual_");
        if (!valu_bind(binding, halves[side], valu_find_row(text_short("v_%s", name).text),
                       &pair[side]))
            return false;
        unsigned own = (1U << halves[side]->operand_count) - 1;
        int first = side * halves[0]->operand_count;
        reads |= (binding->instruction->reads & own) << first;
        writes |= (binding->instruction->writes & own) << first;
    }
    binding->instruction->reads = reads;
    binding->instruction->writes = writes;
    return valu_finish(binding, pair, 2);
}

void valu_packed_add_opcodes(void)
{
    valu_add_rows(ops, G_N_ELEMENTS(ops));
    for (size_t i = 0; i < G_N_ELEMENTS(dots); i++)
        opcode_add(dots[i].name, prepare_dot, &dots[i]);
    opcode_add("v_fma_mix_f32", prepare_mix, &mixes[0]);
    opcode_add("v_fma_mixlo_f16 v_fma_mixhi_f16", prepare_mix, &mixes[1]);
    opcode_add("v_pk_mov_b32", prepare_packed_move, NULL);
    opcode_add_affixed("v_pk_",
                       "add_f16 mul_f16 fma_f16 fmac_f16 min_f16 max_f16 min_num_f16 max_num_f16 "
                       "minimum_f16 maximum_f16 minimum3_f16 maximum3_f16 add_f32 mul_f32 fma_f32 "
                       "add_i16 add_u16 sub_i16 sub_u16 mul_lo_u16 mad_i16 mad_u16 min_i16 min_u16 "
                       "max_i16 max_u16 lshlrev_b16 lshrrev_b16 ashrrev_i16",
                       "", prepare_packed, NULL);
    opcode_add_affixed(
        "v_dual_",
        "fmac_f32 fmaak_f32 fmamk_f32 mul_f32 add_f32 sub_f32 subrev_f32 "
        "mul_dx9_zero_f32 mov_b32 cndmask_b32 max_f32 min_f32 max_num_f32 min_num_f32 "
        "dot2acc_f32_f16 dot2acc_f32_bf16 add_nc_u32 lshlrev_b32 and_b32",
        "", prepare_dual, NULL);
}
