/* The state that the emulator's scheduler (C, in the worker) shares with its library (HIP, linked
 * into each kernel). */
#pragma once

enum {
    EMU_MAX_WAVE = 64,
    EMU_MAX_BLOCK = 1024,
    EMU_MAX_PATH = 16,
    EMU_STAMPS = 1 << 15,
};

/* A suspended fiber. All other registers are saved by the code that switches. */
typedef struct {
    void *rsp;
    void *rip;
    void *rbp;
    void *rbx;
} EmuContext;

/* What the hardware's dispatch packet and implicit arguments hold, at their offsets. */
typedef struct {
    unsigned short header[2];
    unsigned short block[4];
    unsigned threads[3];
    unsigned private_size;
    unsigned shared_size;
    unsigned rest[8];
} EmuPacket;

typedef struct {
    unsigned grid[3];
    unsigned short block[3];
    unsigned short rest[119];
} EmuImplicit;

/* The reads of shared memory that a trace need not hear of again. A stamp is the read's key, xor
 * one of the two codes; the tracer changes a code to void its stamps. */
typedef struct {
    unsigned long within_wave;
    unsigned long across_waves;
    unsigned long stamps[EMU_STAMPS];
} EmuRepeats;

#define EMU_STAMP_INDEX(address, size)                                                             \
    (((unsigned long)(address) >> __builtin_ctzl(size)) % EMU_STAMPS)
#define EMU_STAMP_KEY(address, site) ((unsigned long)(address) ^ (unsigned long)(site) << 32)

typedef struct {
    unsigned index[3];
    unsigned size[3];
    unsigned grid[3];
    char *shared;
    const void *arguments;
    const EmuPacket *packet;
    const EmuImplicit *implicit;
    int *votes; /* one for each thread, for barriers that count */
    const EmuRepeats *repeats;
} EmuBlock;

typedef struct {
    unsigned long alive;   /* lanes that have not returned */
    unsigned long meeting; /* lanes waiting at a wave operation */
    unsigned long group;   /* lanes just let go from one, until the first of them has seen it */
    void *records[EMU_MAX_WAVE];
} EmuWave;

typedef struct {
    EmuContext context;
    EmuContext *next; /* what runs when this lane stops */
    const EmuBlock *block;
    EmuWave *wave;
    unsigned thread[3];
    unsigned index; /* in the block */
    /* Where it waits: see converge.h. */
    unsigned long path[EMU_MAX_PATH];
} EmuLane;
