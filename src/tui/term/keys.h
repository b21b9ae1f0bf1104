/* The one table of key bindings. It maps keys to commands, and supplies the help and the hints. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A character, or one of curses' KEY_ codes made negative so that the two cannot collide. */
typedef int32_t Key;

#define CONTROL(letter) ((letter) & 0x1f)
#define SPECIAL(code) (-(code))

enum {
    ESCAPE = 27
};

typedef enum {
    DO_NOTHING,
    DO_UP,
    DO_DOWN,
    DO_LEFT,
    DO_RIGHT,
    DO_PAGE_UP,
    DO_PAGE_DOWN,
    DO_PAGE_LEFT,
    DO_PAGE_RIGHT,
    DO_FIRST,
    DO_LAST,
    DO_NEXT_PANE,
    DO_PREVIOUS_PANE,
    DO_VIEW,
    DO_WIDEN,
    DO_SEARCH,
    DO_BACK,

    DO_OPEN,
    DO_RUN,
    DO_RUN_ALL,
    DO_CANCEL,
    DO_DEVICE,
    DO_ENGINE,
    DO_KERNEL,
    DO_TRACE,
    DO_EXPERIMENT,
    DO_WHY,
    DO_LIVE_WHY,
    DO_APPLY,
    DO_UNDO_REPAIR,
    DO_AUDIT,
    DO_SHRINK,
    DO_TUNE,

    DO_FOLD,
    DO_NEXT_FAILURE,
    DO_RUN_FAILURES,

    DO_INCREASE,
    DO_DECREASE,
    DO_DOUBLE,
    DO_HALVE,
    DO_TYPE,
    DO_SET,
    DO_RESET,
    DO_UNDO,
    DO_REDO,

    DO_NEXT,
    DO_PREVIOUS,
    DO_WORST,
    DO_GO_TO,
    DO_NEXT_TENSOR,
    DO_PREVIOUS_TENSOR,
    DO_ROW_AXIS,
    DO_COLUMN_AXIS,
    DO_SLICE_AXIS,
    DO_FORWARD,
    DO_BACKWARD,
    DO_PROJECT,

    DO_ZOOM_IN,
    DO_ZOOM_OUT,
    DO_FIT,
    DO_MODE,
    DO_GRID,
    DO_WRITERS,
    DO_READS,
    DO_TARGET,
    DO_FILE,
    DO_PROFILE,
    DO_LISTING,
    DO_NEXT_MARK,
    DO_PREVIOUS_MARK,

    DO_WATCH,
    DO_SHOW_WATCHES,
    DO_BLOCK,
    DO_NEXT_WAVE,
    DO_PREVIOUS_WAVE,

    DO_ORIGIN,
    DO_STEP,
    DO_STEP_TO,
    DO_NEXT_INSTRUCTION,
    DO_PREVIOUS_INSTRUCTION,
    DO_NEXT_ITERATION,
    DO_PREVIOUS_ITERATION,
    DO_WAVE_START,
    DO_WAVE_END,

    DO_EDIT,
    DO_SAVE,
    DO_SAVE_AS,
    DO_COPY,
    DO_HELP,
    DO_MANUAL,
    DO_THEME,
    DO_REDRAW,
    DO_SUSPEND,
    DO_QUIT,
} Command;

/* Where a binding applies. The first three apply everywhere; each view lists the others it uses. */
typedef enum {
    SCOPE_MOVE = 1 << 0,
    SCOPE_RUN = 1 << 1,
    SCOPE_GENERAL = 1 << 2,
    SCOPE_CONFIGS = 1 << 3,
    SCOPE_CASE = 1 << 4,
    SCOPE_TENSOR = 1 << 5,
    SCOPE_MAP = 1 << 6,
    SCOPE_VALUES = 1 << 7,
    SCOPE_SHAPES = 1 << 8,
    SCOPE_SOURCE = 1 << 9,
    SCOPE_TEXT = 1 << 10,
    SCOPE_WATCH = 1 << 11,
    SCOPE_TIMING = 1 << 12,
    SCOPE_ASSEMBLY = 1 << 13,
    SCOPE_SUSPECTS = 1 << 14,
    SCOPE_ORIGIN = 1 << 15,
    SCOPE_STEP = 1 << 16,
    SCOPE_EVERYWHERE = SCOPE_MOVE | SCOPE_RUN | SCOPE_GENERAL,
} Scope;

typedef struct {
    Scope scope;
    Command command;
    const char *keys; /* key names, separated by spaces */
    const char *help;
} KeyBinding;

/* The table in order, grouped by scope; NULL past its end. */
const KeyBinding *keys_at(int index);
const char *keys_scope_title(Scope scope);

/* NULL if none of `scopes` binds the key. */
const KeyBinding *keys_find(Key key, unsigned scopes);

/* The name of the first key that is bound to `command` in one of `scopes`, or NULL. */
const char *keys_name(Command command, unsigned scopes);
