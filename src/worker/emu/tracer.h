/* Follows a traced kernel, one thread at a time, and fills in the sheet (device/trace.h).
 *
 * Two accesses are in order if one thread made both, or a wave operation of their one wave lies
 * between them, or a barrier of their one block, or a fence and then an atomic or volatile read. */
#pragma once

#include "device/trace.h"
#include "emulator/abi.h"
#include "worker/emu/code.h"

typedef struct {
    Place place;
    int flags;
    int array;  /* the __shared__ variable that it is known to index, or -1 */
    Tag passed; /* a thread that came here from no barrier while `barrier` waited at one */
    Tag barrier;
} TracedSite;

/* Clocks, for fences of one scope and wider. */
typedef struct {
    int64_t released; /* at the latest fence */
    int64_t acquired; /* the fence that this block has since seen the effects of */
} Handover;

typedef struct {
    TraceSheet *sheet; /* NULL when there is no trace */
    GArray *sites;     /* of TracedSite, for every instrumented module */
    int first_site;    /* of the module that is running */
    int wave;

    /* The clock, and what it read when each of these began. */
    int64_t clock;
    int64_t launch;
    int64_t block;
    int64_t barrier;
    Handover device;
    Handover within_block;

    Tag latest[EMU_MAX_BLOCK];  /* each thread's last access */
    Tag waiting[EMU_MAX_BLOCK]; /* and its __syncthreads, since the last barrier */
    EmuRepeats repeats;
} Tracer;

extern Tracer tracer;

/* Forgets the sites of earlier traces. */
void tracer_reset(void);

/* Returns the number that the code's sites count from. */
int tracer_add_sites(const Code *code);

/* Kernels are traced until this is called with NULL. */
void tracer_use_sheet(TraceSheet *sheet);

/* From the scheduler. */
void tracer_start_launch(int first_site, int wave);
void tracer_start_block(void);
void tracer_resume_lanes(void);
void tracer_pass_barrier(int threads);

/* From kernels. The last two give the value to go on with. */
void tracer_wait(const EmuLane *lane, int site);
uint64_t tracer_unset(const EmuLane *lane, uint64_t value, int site);
uint64_t tracer_inactive(const EmuLane *lane, int from, int site);

/* From kernels, in place of an access outside a local array, which would wreck the stack. */
_Noreturn void tracer_leave_local(const EmuLane *lane, int64_t offset, int64_t size, int64_t extent,
                                  int site);

/* The line that a thread was last seen at, in this block. */
Place tracer_place(int thread);

static inline TracedSite *tracer_site(Tag tag)
{
    return &g_array_index(tracer.sites, TracedSite, tag_site(tag));
}

static inline Tag tracer_tag(const EmuLane *lane, int site)
{
    return tag_make(tracer.clock, (int)lane->index, tracer.first_site + site);
}

/* Counts an event. For a doubt, returns the byte to make its value of, or -1 to leave it. */
int tracer_report(const Event *event);

/* Makes every stamp in `repeats` out of date. */
void tracer_forget_repeats(void);
