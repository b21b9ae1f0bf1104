/* Results as one HTML page that needs no other file. It is plain HTML, and only the maps need its
 * script. Its size is bounded: later cases get shorter sections, and then only a row in the table.
 */
#pragma once

#include "report/whole_file.h"
#include "run/result.h"

#include <jansson.h>

typedef struct Page Page;

extern const FileKind page_kind;

Page *page_new(void);
void page_free(Page *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Page, page_free)

/* `result` is the record's, or NULL. Neither is kept. */
void page_add(Page *page, const json_t *record, const Result *result);

bool page_save(const Page *page, const char *path, Error **error);
