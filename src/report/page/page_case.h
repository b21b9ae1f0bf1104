/* One case's section of a page: its outputs, findings, suspects, repairs, profile and source. */
#pragma once

#include "report/page/page_source.h"

/* How much of the page a section may take. */
typedef struct {
    size_t map_bytes;  /* for all its maps */
    size_t text_bytes; /* for each log, patch or the like */
    size_t items;      /* of each list */
    SourceExtent source;
} CaseExtent;

/* `result` is the record's, or NULL; without it the maps are text. */
void page_case_append(GString *html, const json_t *record, const Result *result,
                      const CaseExtent *extent);

/* "3 of 123 wrong", or the like. */
ShortString page_case_outcome(const json_t *record);
