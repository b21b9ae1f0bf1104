/* An edit may pass by making up for a fault in another line. These are the lines that it could be
 * making up for: those whose values it takes, those that take its own, its guard, and its
 * function's callers.
 */
#pragma once

#include "repair/mutant_search.h"
#include "why/inquiry.h"

/* Shares `weight` among the likeliest of them. */
void flow_add_neighbours(Inquiry *inquiry, const FoundEdit *edit, double weight);
