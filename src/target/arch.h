/* The one table of AMD GPU architectures. Code asks it for a fact, and never reads one from an
 * architecture's name. */
#pragma once

#include <stdbool.h>

/* Instruction sets. Each is one bit, so that a set of them is a mask. */
typedef enum {
    ISA_CDNA1 = 1 << 0, /* gfx908 */
    ISA_CDNA2 = 1 << 1, /* gfx90a */
    ISA_CDNA3 = 1 << 2, /* gfx942 */
    ISA_CDNA4 = 1 << 3, /* gfx950 */
    ISA_RDNA2 = 1 << 4, /* gfx1030 */
    ISA_RDNA3 = 1 << 5, /* gfx1100 */
    ISA_RDNA4 = 1 << 6, /* gfx1201 */

    ISA_CDNA = ISA_CDNA1 | ISA_CDNA2 | ISA_CDNA3 | ISA_CDNA4,
    ISA_RDNA = ISA_RDNA2 | ISA_RDNA3 | ISA_RDNA4,
} Isa;

typedef enum {
    FP8_NONE,
    FP8_FNUZ,
    FP8_OCP,
} Fp8Family;

/* Banks, cache lines, registers and peak rates: see target/performance.h. */
typedef struct PerformanceModel PerformanceModel;

typedef struct {
    const char *name;
    const char *model; /* for people */
    int elf_number;    /* EF_AMDGPU_MACH, in a code object's header */
    Isa isa;
    int wave;          /* lanes, unless the compiler is told otherwise */
    int units;         /* as HIP counts them, which on RDNA is in pairs of compute units */
    int lds_per_block; /* bytes */
    int lds_per_unit;
    Fp8Family fp8;
    bool flushes_halves; /* its 16-bit matrix and dot instructions take subnormals as zero */
    const PerformanceModel *performance;
} Architecture;

/* The machine engine runs a source that defines this as 1 without `flushes_halves`. */
#define ARCH_KEEP_SUBNORMALS "HIPLENS_KEEP_SUBNORMALS"

/* Ends with a NULL name. The first is the emulator's default. */
extern const Architecture architectures[];

/* `name` may have features after it, as gfx90a:xnack- has. NULL if it is not in the table. */
const Architecture *arch_find(const char *name);

/* These take any target that a compiler may be asked for, whether or not it is in the table. */
bool arch_is_amd(const char *name);    /* gfx90a */
bool arch_is_nvidia(const char *name); /* sm_90 */
int arch_default_wave(const char *name);

/* The lanes in a wave of code that is compiled with these flags, a list that ends in NULL. */
int arch_wave(const char *name, const char *const *flags);
