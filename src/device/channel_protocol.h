/* Two more sockets to the worker, for tensors that stay on its device. Any thread may use them.
 *
 * A thread of the worker serves the *read* socket, so a read is answered even while a compiler or
 * a kernel runs. The worker's main thread serves the *query* socket, between calls and between
 * timing samples.
 *
 * Each socket has a window of shared memory for its data, whose descriptor is its first message.
 * Every later message is a ChannelRequest. The answer is a uint64_t, which is 0 for a failure. */
#pragma once

#include "device/step.h"

enum {
    CHANNEL_WINDOW = 2 << 20,
    CHANNEL_ARGUMENT = 1024,
};

typedef enum {
    CHANNEL_READ,     /* `size` bytes at `address` go to the window */
    CHANNEL_ALLOCATE, /* `size` bytes, with `argument` as their label; answers with the address */
    CHANNEL_RELEASE,  /* `address`; it has no answer */
    CHANNEL_QUERY,    /* launches a kernel, whose `size` bytes of scratch memory go to the window */
} ChannelCall;

typedef struct {
    ChannelCall call;
    Address address;
    int64_t size;

    /* The rest is for a query. The scratch memory's address replaces the argument's first word. */
    bool has_input; /* the scratch memory starts as the window, and not as zeros */
    int64_t program;
    int entry;
    int64_t blocks, threads;
    int64_t argument_size;
    char argument[CHANNEL_ARGUMENT];
} ChannelRequest;
