/* The explorer: hiplens's full-screen interface. */
#pragma once

#include "config/load/case.h"
#include "runner/runner.h"

typedef struct {
    GPtrArray *catalog;      /* of CatalogEntry */
    const char *device;      /* or NULL for the default */
    const char *case_id;     /* the case to start on, or NULL */
    const char *kernel;      /* or NULL */
    const Setting *settings; /* edits to apply to the first case */
    int setting_count;
    const char *saved; /* a results file whose verdicts are loaded at the start, or NULL */
    const char *notes; /* to show with those verdicts, or NULL */
    bool runs_at_once;
    RunOptions run;
} ExplorerOptions;

/* Returns when the user quits, with the terminal restored; false if it could not start. */
bool explorer_run(const ExplorerOptions *options, Error **error);
