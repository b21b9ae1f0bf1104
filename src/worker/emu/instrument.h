/* Passes that make a kernel tell the tracer what it does. Each instruction that reports is a site,
 * numbered from 1 in the order of the code and listed in the manifest as "sites". */
#pragma once

#include "worker/emu/ir.h"

/* The library calls this for the number of the site that it was inlined at; 0 means no trace. */
#define INSTRUMENT_SITE "__hiplens_site"

/* Before anything is inlined: checks the loads of local variables that may not have been set. */
void instrument_locals(Ir *ir);

/* Once all is inlined. `placed` is lower_place_shared's table. Unless `traced`, this only turns off
 * the library's own reports. */
void instrument_accesses(Ir *ir, GHashTable *placed, bool traced);
