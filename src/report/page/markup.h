/* Builds HTML in which users' text stays text. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* `format` is HTML. Every argument is escaped, and must be valid UTF-8, as a record's text is. */
void markup_append(GString *html, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An element that holds any text, or as much of it as fits in `most` bytes. Nothing for "". */
void markup_append_text(GString *html, const char *tag, const char *text, size_t most);

/* FILE:LINE, with the file's path as its tooltip. Nothing if the file is "". */
void markup_append_place(GString *html, const char *file, int64_t line);
