/* Drafts a commented config for a kernel, with each guess marked. */
#pragma once

#include "scaffold/kernel_list.h"

typedef struct {
    const Kernel *kernel; /* with its parameters */
    /* For a template whose arguments are guesses, its entry with ${ctype(type)} for each type; else
     * NULL. */
    const char *guessed_entry;
    const char *source; /* the kernel's file as the config should name it */
    const char *build;  /* lines of YAML that say how it is compiled, indented as a kernel's */
    /* What the config extends. With NULL, a shipped one whose name is in the kernel's, or else it
     * stands alone. */
    const char *operation;
} DraftRequest;

char *draft_config(const DraftRequest *request, Error **error);
