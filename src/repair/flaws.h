/* Ways in which an edit can pass without mending anything. Each function gives an interned phrase
 * that follows "it", such as "leaves bias unread", or NULL if it finds no flaw. */
#pragma once

#include "repair/mutant.h"

/* What one case's sites did without the edit, and with it. */
typedef struct {
    const HiplensSchemaLog *before;
    const HiplensSchemaLog *after;
} Surveys;

/* It drops a pointer parameter, compares a value with itself, or makes one variable a copy of
 * another. */
const char *flaws_in_text(const Mutant *mutant);

/* In all of the cases, it fixes at 0 or 1 a value that varied, or keeps other code from running. */
const char *flaws_in_surveys(const Schema *schema, const Mutant *mutant, const Surveys *surveys,
                             int count);
