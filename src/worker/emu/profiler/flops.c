#include "worker/emu/profiler/flops.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* A mnemonic is split at its underscores: v_pk_fma_f16 has the words pk, fma and f16. */
static char **words_of(const char *text)
{
    g_autofree char *mnemonic = g_strndup(text, strcspn(text, " "));
    return g_strsplit(mnemonic, "_", -1);
}

static bool has_word(char **words, const char *word)
{
    return g_strv_contains((const char *const *)words, word);
}

static int vector_operations(char **words)
{
    static const struct {
        const char *word;
        int flops;
    } operations[] = {
        {"add", 1},   {"sub", 1},  {"subrev", 1}, {"mul", 1},     {"exp", 1},   {"log", 1},
        {"rcp", 1},   {"rsq", 1},  {"sqrt", 1},   {"sin", 1},     {"cos", 1},   {"fma", 2},
        {"fmac", 2},  {"mad", 2},  {"mac", 2},    {"fmaak", 2},   {"fmamk", 2}, {"madak", 2},
        {"madmk", 2}, {"dot2", 4}, {"dot2c", 4},  {"dot2acc", 4}, {"dot4", 8},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (has_word(words, operations[i].word))
            return operations[i].flops;
    return 0;
}

static Flops vector_flops(const char *text)
{
    g_auto(GStrv) words = words_of(text);
    Flops flops = {.per_lane = vector_operations(words) * (has_word(words, "pk") ? 2 : 1)};
    if (has_word(words, "f64"))
        flops.pipe = PIPE_VECTOR_F64;
    else if (has_word(words, "f16") || has_word(words, "bf16"))
        flops.pipe = PIPE_VECTOR_F16;
    else if (has_word(words, "f32"))
        flops.pipe = PIPE_VECTOR_F32;
    else
        flops.per_lane = 0;
    return flops;
}

/* `types` is the mnemonic from its shape on, which names the types of the factors. */
static Pipe matrix_pipe(const char *types, const char *text)
{
    if (strstr(types, "f8f6f4"))
        return g_regex_match_simple("cbsz:[2-4] blgp:[2-4]", text, 0, 0) ? PIPE_MATRIX_4_BIT
                                                                         : PIPE_MATRIX_8_BIT;
    if (strstr(types, "f64"))
        return PIPE_MATRIX_F64;
    if (strstr(types, "f32"))
        return PIPE_MATRIX_F32;
    if (strstr(types, "f16"))
        return PIPE_MATRIX_16_BIT;
    return strstr(types, "iu4") ? PIPE_MATRIX_4_BIT : PIPE_MATRIX_8_BIT;
}

static Flops matrix_flops(const Instruction *instruction, int wave)
{
    const char *text = instruction->text;
    g_auto(GStrv) parts = g_regex_split_simple("_(\\d+)x(\\d+)x(\\d+)(\\w*)", text, 0, 0);
    if (g_strv_length(parts) < 5)
        return (Flops){0};
    Flops flops = {.pipe = matrix_pipe(parts[4], text)};
    int outputs = (int)(strtol(parts[1], NULL, 10) * strtol(parts[2], NULL, 10));
    /* An MFMA may multiply several blocks at once, and its result's registers hold them all. */
    if (g_str_has_prefix(text, "v_mfma"))
        outputs = instruction->operands[0].count * wave / (flops.pipe == PIPE_MATRIX_F64 ? 2 : 1);
    /* A sparse instruction skips the half of its terms that are zero. */
    bool is_sparse = g_str_has_prefix(text, "v_smfmac") || g_str_has_prefix(text, "v_swmmac");
    flops.per_wave = outputs * (int)strtol(parts[3], NULL, 10) * (is_sparse ? 1 : 2);
    return flops;
}

Flops flops_of(const Instruction *instruction, int wave)
{
    if (instruction->kind == INSTRUCTION_MATRIX)
        return matrix_flops(instruction, wave);
    if (instruction->kind != INSTRUCTION_VALU)
        return (Flops){0};
    Flops flops = vector_flops(instruction->text);
    const char *second = strstr(instruction->text, " :: ");
    if (!second)
        return flops;
    Flops more = vector_flops(second + strlen(" :: "));
    return (Flops){.per_lane = flops.per_lane + more.per_lane,
                   .pipe = flops.per_lane ? flops.pipe : more.pipe};
}

/* The compiler divides integers by way of a reciprocal in f32. That starts with one of these
 * instructions, and is a chain of at most this many. */
static int division_steps(const char *text)
{
    if (strstr(text, "_rcp_iflag_f32"))
        return 4;
    return strstr(text, "0x4f800000") &&
                   g_regex_match_simple("^v_(fmac|mac|fmamk|madmk)_f32", text, 0, 0)
               ? 6
               : 0;
}

/* A value in such a chain. */
typedef struct {
    int start; /* the index of the chain's first instruction */
    int steps; /* that it may still take; 0 if it is in no chain */
} Link;

static Link link_of(const Instruction *instruction, int index, const Link *registers)
{
    if (instruction->kind != INSTRUCTION_VALU || !strstr(instruction->text, "_f32"))
        return (Link){0};
    Link link = {.start = index, .steps = division_steps(instruction->text)};
    for (int n = 0; n < instruction->operand_count; n++) {
        const Operand *operand = &instruction->operands[n];
        if (instruction->reads >> n & 1 && operand->kind == OPERAND_VECTOR &&
            registers[operand->index].steps > link.steps)
            link = registers[operand->index];
    }
    return link;
}

bool *flops_find_integer_divisions(const Instruction *instructions, int count)
{
    g_autofree Link *links = g_new(Link, count);
    g_autofree bool *ends_in_integer = g_new0(bool, count);
    Link registers[VECTOR_COUNT] = {0};
    for (int i = 0; i < count; i++) {
        const Instruction *instruction = &instructions[i];
        const Operand *operands = instruction->operands;
        Link next = links[i] = link_of(instruction, i, registers);
        bool ends = next.steps && strstr(instruction->text, "32_f32");
        ends_in_integer[next.start] |= ends;
        next.steps = ends ? 0 : MAX(next.steps - 1, 0);
        for (int n = 0; n < instruction->operand_count; n++)
            if (instruction->writes >> n & 1 && operands[n].kind == OPERAND_VECTOR)
                for (int part = 0; part < operands[n].count; part++)
                    registers[operands[n].index + part] = next;
    }
    bool *found = g_new(bool, count);
    for (int i = 0; i < count; i++)
        found[i] = links[i].steps && ends_in_integer[links[i].start];
    return found;
}
