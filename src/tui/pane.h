/* A pane is a rectangle that draws itself and answers commands: the two at the side, and the
 * views. To add a view, write its file, declare it here and list it in screen.c. */
#pragma once

#include "tui/desk.h"
#include "tui/dialog.h"
#include "tui/list.h"

typedef struct {
    Command command;
    const char *word;
} Hint;

/* Only `title` and `draw` are required. */
typedef struct {
    const char *title;
    unsigned scopes; /* of the bindings that are its own; they hold whenever it shows */
    Hint hints[8];
    void (*draw)(Explorer *explorer, Rect area, bool focused);
    /* Also offered every common command while it has the focus; false passes one on. */
    bool (*handle)(Explorer *explorer, Command command);
    /* True if the click was on what was selected already, which then opens. */
    bool (*click)(Explorer *explorer, int x, int y);
    Place (*place)(Explorer *explorer); /* for the editor */
    void (*close)(void);
    bool zooms; /* the wheel zooms it */
} Pane;

extern const Pane configs_pane, case_pane;
extern const Pane map_view, values_view, findings_view, timing_view, shapes_view, source_view,
    log_view, history_view, kernels_view;

/* Fills the Configs pane, and puts its cursor on a case (-1 for a whole node) and selects it. */
void configs_show(Explorer *explorer, Node *node, int64_t number);
int64_t configs_row_count(void);

/* Does a few milliseconds of reading for a search or a run; false when none is left to do. */
bool configs_work(Explorer *explorer);

/* The words being searched for, or NULL. */
char **configs_query(void);

/* Shows the Source view at a line. */
void source_show(Explorer *explorer, Place place);

/* Goes to an element in the Map. */
void map_show(Explorer *explorer, const char *tensor, int64_t flat);

/* What a view shows when the selection has no tensors: the error, or what would be run. */
void notice_draw(Explorer *explorer, Rect area);

/* A line of advice in the middle of an empty view. */
void notice_draw_empty(Rect area, const char *text);
