#include "worker/emu/launch.h"

#include "worker/emu/converge.h"
#include "worker/emu/heap.h"
#include "worker/emu/shadow.h"

#include <omp.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    MAX_WAVES = EMU_MAX_BLOCK / 32,
    MAX_FRAME = 1 << 20,
    STACK = 128 << 10,
    OPEN_STACK = 1 << 20,
    /* Keeps the stacks' tops out of each other's cache sets. */
    STACK_SKEW = 320,
    SIGNAL_STACK = 64 << 10,
    /* Hardware lets a kernel stray from its shared memory, so a near miss is not a crash. */
    SHARED_SLACK = 64 << 10,
    SHARED_BAND = 64,
    SHARED_ARENA = 1 << 20,
    SHARED_GUARD = 1 << 20,
    /* Wave operations that one wave may run before the next, for which it may be spinning. */
    TURN = 4096,
};

typedef struct {
    EmuContext scheduler;
    EmuBlock block;
    EmuWave waves[MAX_WAVES];
    uint64_t chained[MAX_WAVES]; /* the lanes whose `next` links are in place */
    EmuLane lanes[EMU_MAX_BLOCK];
    int votes[EMU_MAX_BLOCK + 2];
    char *stacks;
    int64_t stacks_size;
    int64_t stride;
    const Launch *launch; /* NULL when idle */
    const Kernel *kernel;
    int threads;
    Crash crash;
    sigjmp_buf escape;
} Core;

typedef struct {
    const Launch *launch;
    EmuBlock block;
    int64_t batch;
    _Atomic int64_t next;
    _Atomic int64_t end;
    Crash *crash;
} Grid;

static _Thread_local Core *core;

/* The same switch as lower.c inlines into kernels, and the start of a fiber. */
void launch_switch(EmuContext *from, EmuContext *to);
void launch_enter(void);
__asm__(".pushsection .text\n"
        ".type launch_switch, @function\n"
        "launch_switch:\n"
        "  pushq %r12; pushq %r13; pushq %r14; pushq %r15\n"
        "  leaq 1f(%rip), %rax\n"
        "  movq %rsp, (%rdi); movq %rax, 8(%rdi); movq %rbp, 16(%rdi); movq %rbx, 24(%rdi)\n"
        "  movq (%rsi), %rsp; movq 16(%rsi), %rbp; movq 24(%rsi), %rbx\n"
        "  jmpq *8(%rsi)\n"
        "1:popq %r15; popq %r14; popq %r13; popq %r12\n"
        "  ret\n"
        "launch_enter:\n"
        "  movq %rbx, %rdi\n"
        "  pushq $0\n"
        "  jmpq *%rbp\n"
        ".popsection");

static int lane_at(const void *stack_pointer)
{
    int64_t offset = (const char *)stack_pointer - core->stacks;
    bool inside = core->kernel->fibers && offset >= 0 && offset < core->threads * core->stride;
    return inside ? (int)(offset / core->stride) : -1;
}

EmuLane *launch_lane(void)
{
    return &core->lanes[lane_at(__builtin_frame_address(0))];
}

bool launch_is_private(const void *pointer)
{
    return lane_at(pointer) >= 0 ||
           (uintptr_t)pointer - (uintptr_t)__builtin_frame_address(0) < MAX_FRAME;
}

static _Noreturn void escape(ErrorKind kind, Place place, Label reason, const void *stack_pointer)
{
    core->crash = (Crash){core->crash.block, lane_at(stack_pointer), kind, place, reason};
    siglongjmp(core->escape, 1);
}

void launch_stop(ErrorKind kind, Place place, const char *reason)
{
    escape(kind, place, text_label("%s", reason), __builtin_frame_address(0));
}

static Label describe_signal(int number, const siginfo_t *info, const greg_t *registers)
{
    if (number != SIGSEGV && number != SIGBUS)
        return text_label("the kernel ran into undefined behaviour");
    Address address = (Address)info->si_addr;
    const char *verb = registers[REG_ERR] & 2 ? "a write" : "a read";
    const Allocation *near = heap_near(address);
    int64_t into_shared = (int64_t)(address - (Address)core->block.shared);
    if (info->si_code == SI_KERNEL)
        return text_label("an access through a wild pointer");
    if (near)
        return text_label("%s %s", verb, heap_describe(near, address).text);
    if (address < SHARED_GUARD)
        return text_label("%s through a null pointer", verb);
    if (address >> 32 == 0)
        return text_label("%s at byte %s of shared memory", verb, text_count(into_shared).text);
    if (address - registers[REG_RSP] + MAX_FRAME < 2UL * MAX_FRAME)
        return text_label("the stack overflowed");
    return text_label("%s at 0x%" G_GINT64_MODIFIER "x, far from any tensor", verb, address);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    if (!core || !core->launch) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    escape(ERROR_FAULT, NOWHERE, describe_signal(number, info, registers),
           (void *)registers[REG_RSP]);
}

void launch_start(void)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &action, NULL);
}

/* Pages in the middle of inaccessible ones. */
static char *map_guarded(int64_t size, int64_t guard, int flags)
{
    char *all = mmap(NULL, size + 2 * guard, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
    Error *error = NULL;
    if (all != MAP_FAILED && mprotect(all + guard, size, PROT_READ | PROT_WRITE) == 0)
        return all + guard;
    error_set(&error, NOWHERE, "the emulator has no memory for its threads");
    worker_abort(error);
}

static void start_core(void)
{
    core = g_new0(Core, 1);
    /* Pointers to shared memory have 32 bits on the GPU. */
    core->block.shared = map_guarded(SHARED_ARENA, SHARED_GUARD, MAP_32BIT) + SHARED_SLACK;
    sigaltstack(&(stack_t){.ss_sp = g_malloc(SIGNAL_STACK), .ss_size = SIGNAL_STACK}, NULL);
}

static void prepare_fibers(void)
{
    int64_t size = (core->kernel->open ? OPEN_STACK : STACK) + core->kernel->frame * 2;
    core->stride = size / 4096 * 4096 + STACK_SKEW;
    if (core->threads * core->stride > core->stacks_size) {
        if (core->stacks)
            munmap(core->stacks - MAX_FRAME, core->stacks_size + 2L * MAX_FRAME);
        core->stacks_size = core->threads * core->stride;
        core->stacks = map_guarded(core->stacks_size, MAX_FRAME, MAP_STACK);
    }
    const unsigned *extent = core->block.size;
    for (int i = 0; i < core->threads; i++)
        core->lanes[i] = (EmuLane){
            .block = &core->block,
            .wave = &core->waves[i / core->launch->wave],
            .thread = {i % extent[0], i / extent[0] % extent[1], i / extent[0] / extent[1]},
            .index = i,
        };
    memset(core->chained, 0, sizeof core->chained);
}

/* Each of the lanes runs until it stops, and hands over to the next. */
static void resume(int wave, uint64_t mask)
{
    EmuLane *lanes = &core->lanes[wave * core->launch->wave];
    if (core->chained[wave] != mask) {
        core->chained[wave] = mask;
        for (uint64_t rest = mask; rest;) {
            EmuLane *lane = &lanes[__builtin_ctzl(rest)];
            rest &= rest - 1;
            lane->next = rest ? &lanes[__builtin_ctzl(rest)].context : &core->scheduler;
        }
    }
    if (core->launch->traced)
        tracer_resume_lanes();
    launch_switch(&core->scheduler, &lanes[__builtin_ctzl(mask)].context);
}

static uint64_t earliest(const EmuLane *lanes, uint64_t waiting)
{
    const unsigned long *least = lanes[__builtin_ctzl(waiting)].path;
    uint64_t group = 0;
    for (uint64_t rest = waiting; rest; rest &= rest - 1) {
        const unsigned long *path = lanes[__builtin_ctzl(rest)].path;
        int i = 0;
        while (path[i] == least[i] && !(path[i] & PATH_LAST))
            i++;
        if (path[i] < least[i]) {
            least = path;
            group = 0;
        }
        if (path[i] == least[i])
            group |= rest & -rest;
    }
    return group;
}

/* True if the wave has more to do before the next barrier. */
static bool run_wave(int index, bool from_barrier)
{
    EmuWave *wave = &core->waves[index];
    if (from_barrier && wave->alive)
        resume(index, wave->alive);
    for (int turn = 0; wave->meeting && turn < TURN; turn++) {
        wave->group = earliest(&core->lanes[index * core->launch->wave], wave->meeting);
        wave->meeting &= ~wave->group;
        resume(index, wave->group);
    }
    return wave->meeting != 0;
}

static void run_fibers(void)
{
    int width = core->launch->wave;
    int waves = (core->threads + width - 1) / width;
    for (int i = 0; i < core->threads; i++)
        core->lanes[i].context = (EmuContext){core->stacks + (i + 1) * core->stride, launch_enter,
                                              core->kernel->run, &core->lanes[i]};
    for (int i = 0; i < waves; i++)
        core->waves[i].alive = UINT64_MAX >> (64 - MIN(width, core->threads - i * width));
    for (bool alive = true; alive;) {
        for (bool first = true, busy = true; busy; first = false) {
            busy = false;
            for (int i = 0; i < waves; i++)
                busy |= run_wave(i, first);
        }
        alive = false;
        for (int i = 0; i < waves; i++)
            alive |= core->waves[i].alive != 0;
        if (alive && core->launch->traced)
            tracer_pass_barrier(core->threads);
    }
}

/* A GPU drops such a write or faults, so here it must not simply work. */
static void check_band(const char *band)
{
    unsigned char all = 0xff;
    for (int i = 0; i < SHARED_BAND; i++)
        all &= band[i];
    if (all != 0xff)
        launch_stop(ERROR_FAULT, NOWHERE,
                    text_label("a write past the end of shared memory, of which the launch's "
                               "`shared` gives %s dynamic bytes",
                               text_count(core->launch->step->shared).text)
                        .text);
}

static void run_block(int64_t index)
{
    EmuBlock *block = &core->block;
    core->crash.block = index;
    block->index[0] = index % block->grid[0];
    block->index[1] = index / block->grid[0] % block->grid[1];
    block->index[2] = index / block->grid[0] / block->grid[1];
    /* What was never written reads as NaN or -1, whichever block this core ran before. */
    int64_t end = core->launch->code->dynamic + core->launch->step->shared;
    memset(block->shared, 0xff, end + SHARED_BAND);
    if (core->launch->traced)
        tracer_start_block();
    if (core->kernel->fibers)
        run_fibers();
    else
        core->kernel->run(block);
    if (core->launch->traced)
        shadow_end_block();
    else
        check_band(block->shared + end);
}

static void run_core(Grid *grid)
{
    if (!core)
        start_core();
    char *shared = core->block.shared;
    core->block = grid->block;
    core->block.shared = shared;
    core->block.votes = core->votes;
    core->launch = grid->launch;
    core->kernel = &grid->launch->code->kernels[grid->launch->step->entry];
    core->threads = (int)(grid->block.size[0] * grid->block.size[1] * grid->block.size[2]);
    if (core->kernel->fibers)
        prepare_fibers();
    if (core->launch->traced)
        shadow_start_launch(core->launch->code, shared, core->launch->step->shared);
    if (sigsetjmp(core->escape, 0) == 0) {
        for (int64_t first; (first = atomic_fetch_add(&grid->next, grid->batch)) < grid->end;)
            for (int64_t index = first; index < first + grid->batch && index < grid->end; index++)
                run_block(index);
    } else {
        memset(core->waves, 0, sizeof core->waves);
        memset(core->votes, 0, sizeof core->votes);
        /* Lower blocks still finish, so that the same crash is reported every time. */
#pragma omp critical
        if (core->crash.block < grid->end) {
            grid->end = core->crash.block;
            *grid->crash = core->crash;
        }
    }
    core->launch = NULL;
}

static bool refuse(Error **error, const char *what, int64_t count, const char *limit, int64_t most)
{
    return error_set_kind(error, ERROR_UNSUPPORTED, NOWHERE, "%s %s; %s allows %s",
                          text_count(count).text, what, limit, text_count(most).text);
}

static bool check_limits(const Launch *launch, Error **error)
{
    const Step *step = launch->step;
    const Kernel *kernel = &launch->code->kernels[step->entry];
    int64_t threads = 1;
    int64_t blocks = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (step->block[axis] < 1 || step->grid[axis] < 0 || step->shared < 0)
            return error_set(error, NOWHERE, "a launch cannot have a negative or empty size");
        if (step->block[axis] > EMU_MAX_BLOCK)
            return refuse(error, "threads in a block", step->block[axis], "the device",
                          EMU_MAX_BLOCK);
        if (step->grid[axis] > UINT32_MAX / step->block[axis])
            return refuse(error, "blocks on one axis", step->grid[axis], "with this block, HIP",
                          UINT32_MAX / step->block[axis]);
        if (step->grid[axis] > INT32_MAX / (axis ? 1024 : 1))
            return refuse(error, "blocks on one axis", step->grid[axis], "on that axis, HIP",
                          INT32_MAX / (axis ? 1024 : 1));
        threads *= step->block[axis];
        if (__builtin_mul_overflow(blocks, step->grid[axis], &blocks))
            return error_set_kind(error, ERROR_UNSUPPORTED, NOWHERE, "the grid is too large");
    }
    if (threads > kernel->threads)
        return refuse(error, "threads in a block", threads,
                      kernel->threads < EMU_MAX_BLOCK ? "its __launch_bounds__" : "the device",
                      kernel->threads);
    if (step->shared > LAUNCH_MAX_SHARED - kernel->shared)
        return refuse(error, "bytes of shared memory", kernel->shared + step->shared, "the device",
                      LAUNCH_MAX_SHARED);
    if (launch->code->dynamic > SHARED_ARENA - 2 * SHARED_SLACK - LAUNCH_MAX_SHARED)
        return refuse(error, "bytes of shared memory in one source's entries",
                      launch->code->dynamic, "the emulator",
                      SHARED_ARENA - 2 * SHARED_SLACK - LAUNCH_MAX_SHARED);
    if (kernel->frame > MAX_FRAME / 2)
        return refuse(error, "bytes of local variables", kernel->frame, "the emulator",
                      MAX_FRAME / 2);
    return true;
}

bool launch_run(const Launch *launch, Crash *crash, Error **error)
{
    *crash = (Crash){.block = -1};
    if (!check_limits(launch, error))
        return false;
    const Step *step = launch->step;
    const Kernel *kernel = &launch->code->kernels[step->entry];
    g_autofree void *arguments = g_malloc0(MAX(kernel->arguments, step->size) + 1);
    if (step->size)
        memcpy(arguments, step->arguments, step->size);
    EmuPacket packet = {.shared_size = kernel->shared + step->shared};
    EmuImplicit implicit = {0};
    int64_t blocks = step->grid[0] * step->grid[1] * step->grid[2];
    int cores = launch->traced ? 1 : (int)CLAMP(blocks, 1, omp_get_max_threads());
    Grid grid = {
        .launch = launch,
        .block = {.arguments = arguments,
                  .packet = &packet,
                  .implicit = &implicit,
                  .repeats = &tracer.repeats},
        /* A block that waits for the one before it would stall a whole batch. */
        .batch = kernel->meets ? 1 : CLAMP(blocks / cores / 16, 1, 64),
        .end = blocks,
        .crash = crash,
    };
    for (int axis = 0; axis < 3; axis++) {
        grid.block.size[axis] = packet.block[axis] = implicit.block[axis] = step->block[axis];
        grid.block.grid[axis] = implicit.grid[axis] = step->grid[axis];
        packet.threads[axis] = step->grid[axis] * step->block[axis];
    }
    /* Always the same team, since a thread that OpenMP retired would leave its core behind. */
#pragma omp parallel if (cores > 1)
    if (omp_get_thread_num() < cores)
        run_core(&grid);
    fflush(stdout);
    return true;
}

Label launch_coordinates(int64_t index, const int64_t extents[3])
{
    long x = index % extents[0];
    long y = index / extents[0] % extents[1];
    if (extents[2] > 1)
        return text_label("(%ld, %ld, %ld)", x, y, (long)(index / extents[0] / extents[1]));
    return extents[1] > 1 ? text_label("(%ld, %ld)", x, y) : text_label("%ld", x);
}
