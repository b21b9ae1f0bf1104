/* Why a case's kernel may be slow on an AMD GPU: counts by line, by loop and by instruction, with
 * occupancy and arithmetic intensity. It holds counts and no times.
 *
 * RunOptions.profile asks the runner for one, and Result.profile has it. It is reference-counted
 * and immutable. */
#pragma once

#include "device/kernel_profile.h"
#include "run/exec/harness.h"
#include "run/profile/loops.h"

typedef struct {
    char *name;          /* the entry, as the config spells it */
    KernelProfile *data; /* its resources and its listing */
    Occupancy occupancy;
    Counts counts;
    GArray *loops; /* ProfileLoop, by their first instruction, outer ones first */
} ProfileKernel;

/* A line of source, summed over every kernel and every place where it was inlined. */
typedef struct {
    SourceLocation location; /* with no column; `file` is NULL for code that has no line */
    char *source;            /* its text, without the indentation; "" if it cannot be read */
    Counts counts;

    /* Its instruction with the most conflicts, else with the most bytes wasted, else its busiest
     * access to memory, else its busiest of all. `costliest->worst` is the access to draw. */
    const ProfileKernel *kernel;
    const ProfiledInstruction *costliest;
} ProfileLine;

typedef struct {
    const char *kind;
    const ProfileKernel *kernel;
    SourceLocation location; /* of the access with the most conflicts, or the busiest instruction */
    const LdsLayout *layout; /* of a padding or a swizzle, and else NULL */
    Occupancy occupancy;     /* with that layout */
    char *message;
} ProfileAdvice;

/* FLOPs for each byte to or from memory. No cache is modelled, so the truth lies between `least`
 * and `most`. All are 0 if the kernel does no arithmetic or touches no memory. */
typedef struct {
    double least; /* if every cache line that an instruction touches comes from memory */
    double most;  /* if each tensor is moved once */
    Pipe pipe;    /* that does most of the FLOPs */
    double ridge; /* its peak rate over the peak bandwidth; 0 if the table has no rate */
} Intensity;

/* A rule that this profile's counts depend on. */
typedef struct {
    ShortString subject; /* LDS writes of 4 bytes */
    RuleEvidence evidence;
    const char *source;
} ProfileRule;

typedef struct {
    const Architecture *arch;
    GPtrArray *kernels; /* ProfileKernel, in the order of their first launches */
    GArray *lines;      /* ProfileLine, by file and line; only those that ran */
    GArray *advice; /* ProfileAdvice: layouts, by the conflicts that they save, and then the rest */
    GArray *rules;  /* ProfileRule */
    Counts counts;
    Intensity intensity;
    bool sampled; /* some kernel's counts are scaled up from a sample of its blocks */
} Profile;

/* Launches the harness's kernel once more. It must have been built for the machine engine. */
Profile *profile_measure(Harness *harness, const Architecture *arch, Error **error);

Profile *profile_ref(Profile *profile);
void profile_unref(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_unref)

/* The kernel that ran the most instructions; NULL if nothing was launched. */
const ProfileKernel *profile_main_kernel(const Profile *profile);

/* NULL if no instruction of that line ran. */
const ProfileLine *profile_find_line(const Profile *profile, const char *file, int line);

/* "memory", "compute", or "caches" if that depends on what they keep; NULL with no ridge point. */
const char *profile_bound(const Intensity *intensity);

static inline int64_t profile_bytes_wasted(const Counts *counts)
{
    return counts->of[METRIC_GLOBAL_BYTES_MOVED] - counts->of[METRIC_GLOBAL_BYTES_USED];
}
