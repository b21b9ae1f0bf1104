/* Drafts the values of a Triton kernel's constexprs and options. */
#pragma once

#include "scaffold/binding.h"

/* The lines of the kernel's `defines`, if it has any. A number that the grid depends on becomes a
 * param, in the binding's settings and meanings, so that the two change together. */
char *triton_defines_draft(const Kernel *kernel, Bindings *binding);
