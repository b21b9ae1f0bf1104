/* Which of an operation's params a name in a kernel's file stands for. */
#pragma once

#include "config/resolve/problem.h"

/* The number or boolean that the name spells, as num_heads, nHeads and head_idx all spell heads, or
 * else that it is a usual name for. NULL if there is none, or if `operation` is NULL. */
const Param *param_named(const Problem *operation, const char *name);

/* The longest of the param's choices that is a run of whole words in the entry, or NULL. */
const char *param_choice_in(const Param *param, const char *entry);
