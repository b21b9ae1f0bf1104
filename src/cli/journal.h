/* The file behind --resume: results are appended as they come, and a later run takes them up. */
#pragma once

#include "report/record.h"

typedef struct Journal Journal;

/* Makes the file if it is missing. */
Journal *journal_open(const char *path, Error **error);
void journal_free(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)

/* The journal's record of the case, if it has one with the same params and seed; else NULL. */
json_t *journal_find(const Journal *journal, Case *selected, const Target *target);

bool journal_append(Journal *journal, const json_t *record, Error **error);
