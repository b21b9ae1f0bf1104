/* Remembers who last wrote and read each part of a traced kernel's memory, and checks each access
 * against that. */
#pragma once

#include "worker/emu/tracer.h"

/* Round a whole trace, while the tracer has its sheet. */
void shadow_start(void);
void shadow_end(void);

/* `shared` is where the block's shared memory starts, with `dynamic` bytes from the launch. */
void shadow_start_launch(const Code *code, char *shared, int64_t dynamic);
void shadow_end_block(void);

/* A step other than a launch has given this memory values. */
void shadow_fill(Address address, int64_t size);

/* From kernels, before each access. Gives the address to use. */
void *shadow_access(const EmuLane *lane, char *address, int64_t size, int site);
