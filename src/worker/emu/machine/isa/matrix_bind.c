/* Turns the text of a matrix instruction into the Matrix that matrix.h runs. The mnemonic gives the
 * shape and the formats, and each target's rules then give the layout. */
#include "worker/emu/machine/isa/families.h"
#include "worker/emu/machine/isa/matrix.h"
#include "worker/emu/machine/isa/opcode.h"

static const u32 SIGN = 0x80000000;

/* RDNA 4's waves of 64 are laid out as those of 32, with the second half of what each lane would
 * hold moved up by 32 lanes. So the second and third groups of lanes change places. */
static int in_upper_half(int group)
{
    return group % 2 * 2 + group / 2;
}

/* Groups of lanes take runs of the depth in turn. `depth` is what the registers hold of it. */
static void lay_out_factor(const Binding *binding, const Matrix *matrix, int depth, Factor *factor)
{
    const Isa isa = binding->arch->isa;
    const int bits = factor->format.bits, group_lanes = matrix->size * matrix->blocks;
    /* No lane has less than a register. */
    const int groups = isa & ISA_RDNA3 ? 1 : MIN(binding->lanes / group_lanes, depth * bits / 32);
    int run = factor->held = depth / groups;
    if (isa & ISA_CDNA && bits >= 8)
        run = MIN(run, 128 / bits);
    if (isa & ISA_RDNA4 && bits == 16)
        run = depth / 4;
    for (int k = 0; k < depth; k++) {
        int group = k / run % groups, element = k / run / groups * run + k % run;
        if (isa & ISA_RDNA4 && groups == 4 && bits < 16)
            group = in_upper_half(group);
        factor->depth_at[k] = element * MAX_LANES + group * group_lanes;
    }
    for (int block = 0; block < matrix->blocks; block++)
        factor->block_at[block] = block * matrix->size;
}

/* Groups of lanes take runs of rows in turn. Blocks of 4 by 4 lie abreast in each group, and larger
 * ones follow each other in later registers. */
static void lay_out_sums(const Binding *binding, Matrix *matrix)
{
    const Isa isa = binding->arch->isa;
    const int size = matrix->size, abreast = size == 4 ? matrix->blocks : 1;
    const int groups = binding->lanes / size / abreast, share = size / groups;
    int run = isa & ISA_RDNA4 ? share : 4;
    if (isa & ISA_RDNA3 || matrix->sums.format.bits == 64)
        run = 1;
    matrix->sums.held = matrix->blocks / abreast * share;
    for (int block = 0; block < matrix->blocks; block++)
        for (int row = 0; row < size; row++) {
            int group = row / run % groups;
            const int element = block / abreast * share + row / run / groups * run + row % run;
            if (isa & ISA_RDNA4 && groups == 4)
                group = in_upper_half(group);
            matrix->sums.row_at[block * size + row] =
                element * MAX_LANES + (group * abreast + block % abreast) * size;
        }
}

/* With f8f6f4, the fields cbsz and blgp give the formats of A and B. */
static const char *take_format_name(Syntax *syntax, const char *field)
{
    static const char *const names[] = {"fp8", "bf8", "fp6", "bf6", "fp4"};
    const u64 number = syntax_take_number(syntax, field, 0);
    return number < G_N_ELEMENTS(names) ? names[number] : "";
}

/* The mnemonic ends as f32_16x16x32_fp8_bf8 or f32_4x4x4_16b_f16, or before CDNA 3 as
 * f32_4x4x4bf16_1k. */
static bool take_shape(const Binding *binding, Matrix *matrix)
{
    Syntax *syntax = binding->syntax;
    const char *shape = strchr(syntax->mnemonic, 'x');
    if (!shape)
        return false;
    while (*--shape != '_')
        continue;
    const char *sums_name = g_strrstr_len(syntax->mnemonic, shape - syntax->mnemonic, "_") + 1;
    char *rest = NULL;
    matrix->size = (int)strtol(shape + 1, NULL, 10);
    strtol(strchr(shape, 'x') + 1, &rest, 10);
    matrix->depth = (int)strtol(rest + 1, &rest, 10);

    g_auto(GStrv) words = g_strsplit(rest + (*rest == '_'), "_", -1);
    char **names = words + g_ascii_isdigit(*words[0]);
    const char *a_name = names[0];
    const char *b_name = names[1] && !g_ascii_isdigit(*names[1]) ? names[1] : a_name;
    if (g_str_equal(a_name, "f8f6f4")) {
        a_name = take_format_name(syntax, "cbsz");
        b_name = take_format_name(syntax, "blgp");
    }
    const ElementFormat *a = elements_format(a_name, binding->arch);
    const ElementFormat *b = elements_format(b_name, binding->arch);
    const ElementFormat *sums = elements_format(
        text_short("%.*s", (int)(shape - sums_name), sums_name).text, binding->arch);
    if (!a || !b || !sums)
        return false;
    matrix->a.format = *a;
    matrix->b.format = *b;
    matrix->sums.format = *sums;
    matrix->blocks = 1;
    if (binding->arch->isa & ISA_CDNA)
        matrix->blocks =
            syntax->operands[0].count * 32 / sums->bits * MAX_LANES / (matrix->size * matrix->size);
    return true;
}

static Type type_of(const ElementFormat *format)
{
    if (format->bits == 16)
        return format->kind == ELEMENT_WIDE_FLOAT ? TYPE_bf16 : TYPE_f16;
    return format->bits == 64 ? TYPE_f64 : TYPE_f32;
}

/* The operands are D, A, B, and then C or a sparse A's positions. */
static bool bind(Binding *binding, Matrix *matrix)
{
    const Operand *operands = binding->syntax->operands;
    if (!take_shape(binding, matrix) || operands[1].kind != OPERAND_VECTOR ||
        operands[2].kind != OPERAND_VECTOR || operands[3].kind == OPERAND_SCALAR)
        return false;
    lay_out_factor(binding, matrix, matrix->depth >> matrix->is_sparse, &matrix->a);
    lay_out_factor(binding, matrix, matrix->depth, &matrix->b);
    lay_out_sums(binding, matrix);
    matrix->a.index = operands[1].index;
    matrix->b.index = operands[2].index;
    matrix->positions = operands[3].index;
    matrix->sums.index = operands[0].index;
    matrix->sums.addend = operands[matrix->is_sparse ? 0 : 3];
    matrix->sums.step = 1;
    opcode_bind_constant(&matrix->sums.addend, type_of(&matrix->sums.format));
    binding->instruction->reads |= matrix->is_sparse;
    return true;
}

static bool finish(Binding *binding, const Matrix *matrix)
{
    Execute *execute = matrix->sums.format.bits == 64 ? matrix_execute_f64 : matrix_execute;
    return opcode_finish(binding, execute, INSTRUCTION_MATRIX, matrix, sizeof *matrix);
}

static void complain(Wave *wave, const Instruction *instruction)
{
    wave_stop(wave, ERROR_FAULT, -1, "this MFMA instruction has no %s",
              (const char *)instruction->detail);
}

bool matrix_has_detail(const Instruction *instruction)
{
    return instruction->kind == INSTRUCTION_MATRIX && instruction->execute != complain;
}

/* For a field that the compiler encodes, although the hardware does not define it there. */
static bool finish_undefined(Binding *binding, const char *what)
{
    syntax_take_all(binding->syntax);
    return opcode_finish(binding, complain, INSTRUCTION_MATRIX, what, strlen(what) + 1);
}

/* Each set of 2^cbsz blocks uses the A of its block number abid. */
static bool finish_with_broadcasts(Binding *binding, Matrix *matrix)
{
    const int shared = 1 << syntax_take_number(binding->syntax, "cbsz", 0);
    const int chosen = (int)syntax_take_number(binding->syntax, "abid", 0);
    const bool is_double = matrix->a.format.bits == 64;
    if (shared > 1 && (is_double || shared > matrix->blocks || chosen >= shared))
        return finish_undefined(binding, "such cbsz and abid");
    for (int block = 0; shared > 1 && block < matrix->blocks; block++)
        matrix->a.block_at[block] = (block / shared * shared + chosen) * matrix->size;

    matrix->b.blgp = (int)syntax_take_number(binding->syntax, "blgp", 0);
    const bool has_blgp =
        binding->arch->isa & (ISA_CDNA1 | ISA_CDNA2) || matrix->blocks > 1 || matrix->b.held == 1;
    if (matrix->b.blgp && (is_double || !has_blgp))
        return finish_undefined(binding, "blgp on this target");
    return finish(binding, matrix);
}

/* op_sel and op_sel_hi choose a byte of a register. A float constant gives its exponent. */
static bool take_scales(Syntax *syntax, Matrix *matrix)
{
    const unsigned low = syntax_take_bits(syntax, "op_sel", 0);
    const unsigned high = syntax_take_bits(syntax, "op_sel_hi", 3);
    Factor *factors[] = {&matrix->a, &matrix->b};
    for (int i = 0; i < 2; i++) {
        Operand *scale = &factors[i]->scale;
        *scale = syntax->operands[4 + i];
        if (scale->kind == OPERAND_VECTOR)
            factors[i]->scale_byte = (int)((low >> i & 1) + 2 * (high >> i & 1));
        else if (scale->kind == OPERAND_FLOAT)
            scale->integer = f32_bits((f32)scale->real) >> 23;
        else
            return false;
    }
    matrix->is_scaled = true;
    return true;
}

static bool prepare_mfma(Binding *binding)
{
    Syntax *syntax = binding->syntax;
    Matrix matrix = {0};
    if (!bind(binding, &matrix) || (syntax->operand_count > 4 && !take_scales(syntax, &matrix)))
        return false;
    if (g_str_has_suffix(syntax->mnemonic, "f8f6f4"))
        return finish(binding, &matrix);
    if (binding->arch->flushes_halves && matrix.a.format.bits == 16)
        matrix.a.format.flushes = matrix.b.format.flushes = matrix.sums.format.flushes = true;
    if (matrix.a.format.bits == 64) {
        const unsigned negated = syntax_take_bits(syntax, "neg", 0);
        matrix.a.flip = negated & 1 ? SIGN : 0;
        matrix.b.flip = negated & 2 ? SIGN : 0;
        matrix.sums.negate = negated & 4;
    }
    return finish_with_broadcasts(binding, &matrix);
}

/* A register has room for one, two or four sets of positions. */
static void choose_positions(Matrix *matrix, i64 set)
{
    matrix->first_position_bit = (int)(set * 2 * matrix->a.held % 32);
}

static bool prepare_smfmac(Binding *binding)
{
    Matrix matrix = {.is_sparse = true};
    if (!bind(binding, &matrix))
        return false;
    const i64 set = syntax_take_number(binding->syntax, "abid", 0);
    choose_positions(&matrix, syntax_take_number(binding->syntax, "cbsz", 0) % 4 ? 0 : set);
    return finish(binding, &matrix);
}

/* For integers, neg_lo says which factors are signed. For floats, neg_lo and neg_hi negate a
 * factor's low and high halves, and neg_hi takes the absolute value of C. */
static bool take_signs(Syntax *syntax, Matrix *matrix)
{
    const unsigned low = syntax_take_bits(syntax, "neg_lo", 0);
    const unsigned high = syntax_take_bits(syntax, "neg_hi", 0);
    if (matrix->sums.format.kind == ELEMENT_INTEGER) {
        matrix->a.format.is_unsigned = !(low & 1);
        matrix->b.format.is_unsigned = !(low & 2);
        matrix->sums.clamps = syntax_take_flag(syntax, "clamp");
        return !high && !(low & 4);
    }
    matrix->a.flip = (low & 1) << 15 | (high & 1) << 31;
    matrix->b.flip = (low >> 1 & 1) << 15 | (high >> 1 & 1) << 31;
    matrix->sums.negate = low & 4;
    matrix->sums.absolute = high & 4;
    return matrix->a.format.bits == 16 || !(matrix->a.flip || matrix->b.flip);
}

static bool prepare_wmma(Binding *binding)
{
    Syntax *syntax = binding->syntax;
    Matrix matrix = {.is_sparse = g_str_has_prefix(syntax->mnemonic, "v_swmmac"),
                     .is_replicated = binding->arch->isa & ISA_RDNA3};
    if (!bind(binding, &matrix) || !take_signs(syntax, &matrix))
        return false;
    choose_positions(&matrix, syntax_take_number(syntax, "index_key", 0));
    /* RDNA 3 keeps each 16-bit sum in one half of a register, and RDNA 4 packs them. */
    if (binding->arch->isa & ISA_RDNA3 && matrix.sums.format.bits == 16) {
        matrix.sums.first = (int)(syntax_take_bits(syntax, "op_sel", 0) >> 2 & 1);
        matrix.sums.step = 2;
    }
    return finish(binding, &matrix);
}

void matrix_add_opcodes(void)
{
    opcode_add("v_mfma_*", prepare_mfma, NULL);
    opcode_add("v_smfmac_*", prepare_smfmac, NULL);
    opcode_add("v_wmma_* v_swmmac_*", prepare_wmma, NULL);
}
