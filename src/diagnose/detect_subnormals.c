/* The machine engine can run a kernel with the matrix and dot instructions of gfx90a changed to
 * keep subnormals. If it then passes, and fails with them as they are, flushing is the cause. */
#include "diagnose/detectors.h"
#include "diagnose/rerun.h"
#include "target/arch.h"

/* The experiment takes a build, which a kernel that names no such instruction is spared. */
static bool may_use_them(const Result *result)
{
    bool named = false;
    for (guint i = 0; i < result->files->len && !named; i++) {
        g_autofree char *text = NULL;
        named = g_file_get_contents(result->files->pdata[i], &text, NULL, NULL) &&
                g_regex_match_simple("_mfma_|mma_sync|dot2", text, G_REGEX_RAW, 0);
    }
    return named;
}

static int64_t mismatches_with(DiagnosisContext *diagnosis, char *setting)
{
    const DeviceInfo *device = &diagnosis->result->device;
    Experiment experiment = {
        .settings = (char *[]){setting, NULL},
        .device = device->emulated ? NULL : (char *)device_target_nearest(device),
    };
    g_autoptr(Rerun) rerun = rerun_run_on(diagnosis, &experiment, ENGINE_MACHINE);
    const Comparison *output = rerun_output(rerun, diagnosis->sample->name);
    return output ? output->mismatches : -1;
}

Hypothesis detect_subnormals(DiagnosisContext *diagnosis)
{
    const Result *result = diagnosis->result;
    const MismatchSample *sample = diagnosis->sample;
    const Architecture *arch = arch_find(result->device.arch);
    if (!arch || !arch->flushes_halves || !may_use_them(result))
        return (Hypothesis){0};
    if (context_cost(result->problem, &(DeviceInfo){.emulated = true}) >= SMALL_COST) {
        diagnosis->cut_short |= diagnosis->hint != NULL;
        return (Hypothesis){0};
    }
    if (mismatches_with(diagnosis, "kernel.defines." ARCH_KEEP_SUBNORMALS "=1") != 0 ||
        mismatches_with(diagnosis, NULL) <= 0)
        return (Hypothesis){0};
    Finding *finding = hypothesis_finding(sample, FINDING_FLUSHED_SUBNORMAL, sample->wrong_count);
    finding_append(finding,
                   "The f16 and bf16 MFMA and dot instructions of %s flush subnormals to zero; in "
                   "f16 those are the values below 6.1e-05. %s %s right when the emulator keeps "
                   "them. Scale the operands up and the result down, or use the f32 instructions.",
                   arch->name, finding_subject(finding).text, finding_verb(finding, "is", "are"));
    Hypothesis hypothesis =
        hypothesis_from_sample(sample, finding, STRENGTH_PROOF, sample->wrong_count);
    hypothesis.tried = true;
    return hypothesis;
}
