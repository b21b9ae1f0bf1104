#include "target/arch.h"

#include "target/performance.h"

#include <string.h>

const Architecture architectures[] = {
    {
        .name = "gfx90a",
        .model = "CDNA 2 (MI200)",
        .elf_number = 0x3f,
        .isa = ISA_CDNA2,
        .flushes_halves = true,
        .performance = &performance_cdna2,
        .wave = 64,
        .units = 104,
        .lds_per_block = 64 << 10,
        .lds_per_unit = 64 << 10,
    },
    {
        .name = "gfx908",
        .model = "CDNA (MI100)",
        .elf_number = 0x30,
        .isa = ISA_CDNA1,
        .performance = &performance_cdna1,
        .wave = 64,
        .units = 120,
        .lds_per_block = 64 << 10,
        .lds_per_unit = 64 << 10,
    },
    {
        .name = "gfx942",
        .model = "CDNA 3 (MI300)",
        .elf_number = 0x4c,
        .isa = ISA_CDNA3,
        .performance = &performance_cdna3,
        .wave = 64,
        .units = 304,
        .lds_per_block = 64 << 10,
        .lds_per_unit = 64 << 10,
        .fp8 = FP8_FNUZ,
    },
    {
        .name = "gfx950",
        .model = "CDNA 4 (MI350)",
        .elf_number = 0x4f,
        .isa = ISA_CDNA4,
        .performance = &performance_cdna4,
        .wave = 64,
        .units = 256,
        .lds_per_block = 160 << 10,
        .lds_per_unit = 160 << 10,
        .fp8 = FP8_OCP,
    },
    {
        .name = "gfx1030",
        .model = "RDNA 2 (RX 6800)",
        .elf_number = 0x36,
        .isa = ISA_RDNA2,
        .performance = &performance_rdna2,
        .wave = 32,
        .units = 30,
        .lds_per_block = 64 << 10,
        .lds_per_unit = 128 << 10,
    },
    {
        .name = "gfx1100",
        .model = "RDNA 3 (RX 7900)",
        .elf_number = 0x41,
        .isa = ISA_RDNA3,
        .performance = &performance_rdna3,
        .wave = 32,
        .units = 48,
        .lds_per_block = 64 << 10,
        .lds_per_unit = 128 << 10,
    },
    {
        .name = "gfx1201",
        .model = "RDNA 4 (RX 9070)",
        .elf_number = 0x4e,
        .isa = ISA_RDNA4,
        .performance = &performance_rdna4,
        .wave = 32,
        .units = 32,
        .lds_per_block = 64 << 10,
        .lds_per_unit = 128 << 10,
        .fp8 = FP8_OCP,
    },
    {0},
};

const Architecture *arch_find(const char *name)
{
    size_t length = strcspn(name, ":");
    for (const Architecture *arch = architectures; arch->name; arch++)
        if (strlen(arch->name) == length && memcmp(arch->name, name, length) == 0)
            return arch;
    return NULL;
}

bool arch_is_amd(const char *name)
{
    return strncmp(name, "gfx", strlen("gfx")) == 0;
}

bool arch_is_nvidia(const char *name)
{
    return strncmp(name, "sm_", strlen("sm_")) == 0;
}

int arch_default_wave(const char *name)
{
    const Architecture *arch = arch_find(name);
    if (arch)
        return arch->wave;
    /* Waves have 64 lanes up to gfx9, and 32 from gfx10 on. */
    return arch_is_amd(name) && name[strlen("gfx")] != '1' ? 64 : 32;
}

int arch_wave(const char *name, const char *const *flags)
{
    int wave = arch_default_wave(name);
    for (; arch_is_amd(name) && *flags; flags++) {
        if (!strcmp(*flags, "-mwavefrontsize64"))
            wave = 64;
        else if (!strcmp(*flags, "-mno-wavefrontsize64"))
            wave = arch_default_wave(name);
    }
    return wave;
}
