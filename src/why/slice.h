/* Backward slices of an outline: the statements that decide an address, a value, or whether a
 * statement runs. Each function raises a score from 0 to 1 for each statement in an array of the
 * caller's. The score falls a little with each variable that it passes through. */
#pragma once

#include "why/outline.h"

/* What the span's variables are computed from, without entering memory. */
void slice_address(const Outline *outline, Span span, double weight, double *scores);

/* The same through memory, without the subscripts on the way. */
void slice_value(const Outline *outline, Span span, double weight, double *scores);

/* The branches, loops and early exits that decide whether the statement runs, and what their
 * conditions are computed from. */
void slice_control(const Outline *outline, int statement, double weight, double *scores);

/* What the subscripts and offsets in the statement are computed from. */
void slice_indices(const Outline *outline, int statement, double weight, double *scores);

/* Whether the statement declares or assigns the variable, and does not only pass it a value. */
bool slice_assigns(const Outline *outline, int statement, int variable);

/* Forwards, from the statements that have a score: those that read what they assign. */
void slice_readers(const Outline *outline, double *scores);

/* Whether `outer` is a loop or a branch around the statement. */
bool slice_encloses(const Outline *outline, int outer, int statement);

/* The statement at a line and column, or else the first on that line; or -1. */
int slice_find(const Outline *outline, SourceLocation location);

/* What gives the address of the access that the compiler places there: the operand at that column
 * for a load, and the left side for a store. */
Span slice_access(const Outline *outline, int statement, SourceLocation location, bool stores);

/* Whether the span has one of the words, which spaces separate. */
bool slice_has(const Outline *outline, Span span, const char *words);
