/* An output's map, for page.js to draw. It has the finest overview that fits a budget, and if that
 * has more than one element in a cell, every element near the first and the worst mismatches. */
#pragma once

#include "verify/comparison.h"

/* The map takes about `budget` bytes at most, whatever the size of the tensor. */
void page_map_append(GString *html, const Comparison *output, size_t budget);
