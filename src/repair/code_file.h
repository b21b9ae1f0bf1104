/* One of the user's files, as it was when a search read it. Reference-counted and immutable. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *path; /* interned */
    char *text;
    int size;
    char *code; /* the same length, with spaces for comments and for pragmas that unroll loops */
    GArray *starts; /* the offset of each line */
} CodeFile;

static inline bool location_same_line(SourceLocation a, SourceLocation b)
{
    return a.file == b.file && a.line == b.line;
}

/* NULL if it cannot be read, or is not text of a source's size. */
CodeFile *code_file_read(const char *path);
CodeFile *code_file_ref(CodeFile *file);
void code_file_unref(CodeFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeFile, code_file_unref)

/* Whether the file on disk still has this text. */
bool code_file_is_current(const CodeFile *file);

/* Lines count from 1. One past the last starts at the file's size. */
int code_file_line(const CodeFile *file, int offset);
int code_file_line_start(const CodeFile *file, int line);

/* The offset of the first character of code at or after `offset`, and of the last one before it. */
int code_file_next(const CodeFile *file, int offset);
int code_file_previous(const CodeFile *file, int offset);

/* The white space that starts the line, and the file's line ending; both interned. */
const char *code_file_indent(const CodeFile *file, int offset);
const char *code_file_newline(const CodeFile *file);

/* The code between two offsets on one line, interned; NULL if a directive lies between them. */
const char *code_file_flat(const CodeFile *file, int start, int end);
