/* What the panes of the Source view have to say about single lines. Each pane adds its annotations
 * before every frame, and the view draws those of the file that it shows. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "tui/term/theme.h"

/* Any of the three texts may be NULL. */
typedef struct {
    SourceLocation location;
    Style style;
    const char *mark;   /* a few characters for the gutter, where each pane has its own column */
    const char *note;   /* follows the line's text */
    const char *detail; /* a paragraph under the source, while the cursor is on the line */
    bool flagged;       /* the line's number takes the style, and a pointer */
    int column;         /* set by annotations_add */
} Annotation;

typedef struct {
    GArray *items; /* Annotation, in the order in which they were added */
    GStringChunk *texts;
    int column;         /* of the pane that is adding now */
    ShortString status; /* a few words about the whole case, for the source's title */
} Annotations;

Annotations annotations_new(void);
void annotations_clear(Annotations *annotations);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Annotations, annotations_clear)

/* Copies the texts. Ignores an annotation that has no file or no line. */
void annotations_add(Annotations *annotations, Annotation annotation);

/* The annotation after `previous` (NULL for the first) in the interned `file`, at `line` or, if
 * that is 0, at any line. NULL after the last. */
const Annotation *annotations_next(const Annotations *annotations, const Annotation *previous,
                                   const char *file, int line);
