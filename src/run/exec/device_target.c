#include "run/exec/device_target.h"

#include "target/arch.h"

/* Each has one architecture for each wave size. The first pair is for experiments with the wave
 * size, and the second for tracing a GPU that the emulator does not model. */
static const Isa usual_isas = ISA_CDNA2 | ISA_RDNA3;
static const Isa tracing_isas = ISA_CDNA3 | ISA_RDNA3;

Target device_target(const DeviceInfo *device)
{
    if (device)
        return (Target){.arch = device->arch, .wave = device->wave, .units = device->units};
    return device_target_named(NULL);
}

Target device_target_named(const char *name)
{
    const char *colon = name ? strchr(name, ':') : NULL;
    const Architecture *arch = colon ? arch_find(colon + 1) : NULL;
    if (!arch)
        arch = &architectures[0];
    return (Target){.arch = arch->name, .wave = arch->wave, .units = arch->units};
}

static const char *emulator_name(const Architecture *arch)
{
    return g_intern_string(text_short("emu:%s", arch->name).text);
}

static const char *emulator_with_wave(Isa isas, int wave)
{
    for (const Architecture *arch = architectures; arch->name; arch++)
        if (arch->isa & isas && arch->wave == wave)
            return emulator_name(arch);
    return emulator_name(&architectures[0]);
}

const char *device_target_with_wave(int wave)
{
    return emulator_with_wave(usual_isas, wave);
}

const char *device_target_with_other_wave(const DeviceInfo *device)
{
    return device_target_with_wave(device->wave == 64 ? 32 : 64);
}

const char *device_target_nearest(const DeviceInfo *device)
{
    const Architecture *arch = arch_find(device->arch);
    return arch ? emulator_name(arch) : emulator_with_wave(tracing_isas, device->wave);
}
