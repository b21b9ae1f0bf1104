/* The interface between the screen and the views.
 *
 * The screen has three panes. The two at the side always hold the Configs and Case views, and the
 * main pane holds one of the others. A view keeps its own data in a struct that the screen
 * allocates and passes as `self`; what views share is in the State. A view never calls the screen
 * or another view: it returns a Request, which the screen carries out.
 *
 * To add a view, define `const ViewOps NAME_view` in NAME.c and add a row to view_table.c. */
#pragma once

#include "tui/model/state.h"
#include "tui/widgets/list.h"
#include "tui/widgets/status.h"

typedef enum {
    REQUEST_UNHANDLED, /* offer the command to the next handler */
    REQUEST_NONE,      /* the command was handled, and the screen has nothing to do */
    REQUEST_SHOW_SELF,
    REQUEST_SHOW_MAP,
    REQUEST_SHOW_TIMING,
    REQUEST_SHOW_SOURCE,
} RequestKind;

typedef struct {
    RequestKind kind;
    SourceLocation location;       /* the line that REQUEST_SHOW_SOURCE goes to */
    SourceLocation other_location; /* optional: used if the cursor is at `location` already */
    const char *pane;              /* optional: the pane of the Source view to open there */
    Command then;                  /* a global command to run afterwards, or DO_NOTHING */
} Request;

#define HANDLED ((Request){.kind = REQUEST_NONE})
#define UNHANDLED ((Request){.kind = REQUEST_UNHANDLED})

static inline Request handled_if(bool handled)
{
    return handled ? HANDLED : UNHANDLED;
}

/* A key and its label on the bottom line. */
typedef struct {
    Command command;
    const char *word;
} Hint;

typedef struct ViewOps ViewOps;

/* The first member of every view's struct. The screen sets these fields, and zeroes the rest. */
typedef struct {
    const ViewOps *ops;
    State *state; /* for callbacks, which get only the view */
    bool shown;   /* its pane holds it now */
    bool whole;   /* it has the whole screen */

    /* A view with parts of its own sets these for the part that has the focus. They come before the
     * view's own scopes and hints. */
    unsigned part_scopes;
    const Hint *part_hints; /* up to one with no word; or NULL */
    bool has_parts;         /* several are shown, and DO_WIDEN can give one the screen */
} View;

/* Only `title`, `size` and `draw` are required. */
struct ViewOps {
    const char *title;
    size_t size;                /* of the view's struct */
    unsigned scopes;            /* of its own key bindings, which work whenever it is shown */
    Hint hints[8];              /* at most 7 */
    Command global_commands[4]; /* at most 3, which it handles even while it is hidden */
    RequestKind shown_by;       /* the request that other views return to show this one */
    bool wheel_zooms;           /* needs `click`, which first moves the cursor to the pointer */

    /* Called once, before any other function. */
    void (*start)(void *self, State *state);

    void (*draw)(void *self, State *state, Rect area, bool focused);

    /* Gets the commands of its scopes, and every common command while it has the focus. */
    Request (*handle)(void *self, State *state, Command command);

    /* Returns true if the click was on the item that was already selected, which then opens. */
    bool (*click)(void *self, State *state, int x, int y);

    /* Called with the `shown_by` request, before the view is shown. */
    void (*open)(void *self, State *state, const Request *request);

    /* Called before each frame, shown or not, to do a few milliseconds of work. Returns true if
     * more work remains. */
    bool (*update)(void *self, State *state);

    /* The source line under the cursor, for the editor; or NO_LOCATION. */
    SourceLocation (*location)(void *self, State *state);

    /* Whether its tab should be highlighted, because `result` has something for it to show. */
    bool (*has_content)(const Result *result);

    /* The lines that its content needs. The layout asks the upper side pane. */
    int64_t (*height)(void *self);

    /* Frees what the struct points to. */
    void (*clear)(void *self);
};
