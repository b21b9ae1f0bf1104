#include "tui/term/keys.h"

#include "base/text.h"
#include "tui/term/theme.h"

#include <string.h>

static const KeyBinding bindings[] = {
    {SCOPE_MOVE, DO_UP, "Up k", "up"},
    {SCOPE_MOVE, DO_DOWN, "Down j", "down"},
    {SCOPE_MOVE, DO_LEFT, "Left h", "left, fold, or decrease a value"},
    {SCOPE_MOVE, DO_RIGHT, "Right l", "right, unfold, or increase a value"},
    {SCOPE_MOVE, DO_PAGE_UP, "PgUp C-b", "page up"},
    {SCOPE_MOVE, DO_PAGE_DOWN, "PgDn C-f", "page down"},
    {SCOPE_MOVE, DO_PAGE_LEFT, "H", "page left"},
    {SCOPE_MOVE, DO_PAGE_RIGHT, "L", "page right"},
    {SCOPE_MOVE, DO_FIRST, "Home g", "go to the start"},
    {SCOPE_MOVE, DO_LAST, "End G", "go to the end"},
    {SCOPE_MOVE, DO_NEXT_PANE, "Tab", "the next pane"},
    {SCOPE_MOVE, DO_PREVIOUS_PANE, "S-Tab", "the previous pane"},
    {SCOPE_MOVE, DO_VIEW, "1-9", "show the view with that number"},
    {SCOPE_MOVE, DO_WIDEN, "f", "whole screen for a view or pane"},
    {SCOPE_MOVE, DO_SEARCH, "/", "search configs, kernels or text"},
    {SCOPE_MOVE, DO_BACK, "Esc", "end a search, or go back"},

    {SCOPE_RUN, DO_OPEN, "Enter", "run or open what is selected"},
    {SCOPE_RUN, DO_RUN, "r", "run the case"},
    {SCOPE_RUN, DO_RUN_ALL, "R", "run all cases, kernels or shapes"},
    {SCOPE_RUN, DO_CANCEL, "C-c", "cancel what is running"},
    {SCOPE_RUN, DO_DEVICE, "d", "choose the device or target"},
    {SCOPE_RUN, DO_ENGINE, "D", "choose the emulator's engine"},
    {SCOPE_RUN, DO_KERNEL, "K", "choose the kernel"},
    {SCOPE_RUN, DO_TRACE, "t", "turn emulator tracing on or off"},
    {SCOPE_RUN, DO_EXPERIMENT, "x", "run the suggested experiment"},
    {SCOPE_RUN, DO_WHY, "y", "why: suspect lines and repairs"},
    {SCOPE_RUN, DO_AUDIT, "A", "audit: look for a failing case"},
    {SCOPE_RUN, DO_SHRINK, "s", "shrink a failing case"},
    {SCOPE_RUN, DO_TUNE, "T", "tune: rank the cases by speed"},

    {SCOPE_CONFIGS, DO_FOLD, "Space", "fold or unfold"},
    {SCOPE_CONFIGS, DO_NEXT_FAILURE, "F", "the next case that failed"},
    {SCOPE_CONFIGS, DO_RUN_FAILURES, "E", "run every failed case again"},

    {SCOPE_CASE, DO_INCREASE, "+", "increase, or the next choice"},
    {SCOPE_CASE, DO_DECREASE, "-", "decrease, or the previous choice"},
    {SCOPE_CASE, DO_DOUBLE, "> *", "double"},
    {SCOPE_CASE, DO_HALVE, "<", "halve"},
    {SCOPE_CASE, DO_TYPE, "=", "type a value or an expression"},
    {SCOPE_CASE, DO_SET, ":", "set any KEY=VALUE"},
    {SCOPE_CASE, DO_RESET, "Del Bksp", "reset to the config's value"},
    {SCOPE_CASE, DO_UNDO, "u", "undo"},
    {SCOPE_CASE, DO_REDO, "U C-r", "redo"},

    {SCOPE_TENSOR, DO_NEXT, "n", "the next mismatch"},
    {SCOPE_TENSOR, DO_PREVIOUS, "N", "the previous mismatch"},
    {SCOPE_TENSOR, DO_WORST, "!", "the worst element"},
    {SCOPE_TENSOR, DO_GO_TO, "@", "go to an index"},
    {SCOPE_TENSOR, DO_NEXT_TENSOR, "o", "the next output or input"},
    {SCOPE_TENSOR, DO_PREVIOUS_TENSOR, "O", "the previous output or input"},
    {SCOPE_TENSOR, DO_ROW_AXIS, "Y", "change the axis shown as rows"},
    {SCOPE_TENSOR, DO_COLUMN_AXIS, "X", "change the axis shown as columns"},
    {SCOPE_TENSOR, DO_SLICE_AXIS, "a", "change the axis that is sliced"},
    {SCOPE_TENSOR, DO_FORWARD, "]", "the next slice"},
    {SCOPE_TENSOR, DO_BACKWARD, "[", "the previous slice"},
    {SCOPE_TENSOR, DO_PROJECT, "p", "show one slice, or worst of all"},
    {SCOPE_TENSOR, DO_ORIGIN, "I", "follow the element's value back"},
    {SCOPE_TENSOR, DO_STEP, "S", "step through the element's block"},

    {SCOPE_MAP, DO_ZOOM_IN, "z", "zoom in"},
    {SCOPE_MAP, DO_ZOOM_OUT, "Z", "zoom out"},
    {SCOPE_MAP, DO_FIT, "0", "fit the whole tensor"},
    {SCOPE_MAP, DO_MODE, "m", "show error, got or want"},
    {SCOPE_MAP, DO_GRID, "#", "show or hide a grid of tiles"},
    {SCOPE_MAP, DO_WRITERS, "b", "colour by block, wave or lane"},
    {SCOPE_MAP, DO_READS, "i", "show what the writing thread read"},

    {SCOPE_VALUES, DO_MODE, "m", "numbers, ulps, bits or histograms"},

    {SCOPE_TIMING, DO_MODE, "m", "show the times or the profile"},

    {SCOPE_SHAPES, DO_COLUMN_AXIS, "X", "choose the key for the columns"},
    {SCOPE_SHAPES, DO_ROW_AXIS, "Y", "choose the key for the rows"},
    {SCOPE_SHAPES, DO_MODE, "m", "show verdicts or speed"},

    {SCOPE_SOURCE, DO_FORWARD, "]", "the next file"},
    {SCOPE_SOURCE, DO_BACKWARD, "[", "the previous file"},
    {SCOPE_SOURCE, DO_FILE, "o", "choose a file"},
    {SCOPE_SOURCE, DO_NEXT_MARK, "}", "the next marked line"},
    {SCOPE_SOURCE, DO_PREVIOUS_MARK, "{", "the previous marked line"},
    {SCOPE_SOURCE, DO_PROFILE, "p", "show or hide the line's profile"},
    {SCOPE_SOURCE, DO_MODE, "m", "show or hide the assembly"},
    {SCOPE_SOURCE, DO_TARGET, "a", "choose the GPU to compile for"},
    {SCOPE_SOURCE, DO_WATCH, "v", "watch a variable or an expression"},
    {SCOPE_SOURCE, DO_SHOW_WATCHES, "V", "show or hide the watches"},
    {SCOPE_SOURCE, DO_ORIGIN, "I", "show or hide the origin"},
    {SCOPE_SOURCE, DO_STEP, "S", "show or hide the step pane"},
    {SCOPE_SOURCE, DO_STEP_TO, "J", "step to the cursor's line"},
    {SCOPE_SOURCE, DO_LIVE_WHY, "Y", "turn live suspects off or on"},

    {SCOPE_SUSPECTS, DO_APPLY, "a", "apply the repair to the file"},
    {SCOPE_SUSPECTS, DO_UNDO_REPAIR, "u", "undo the last repair"},

    {SCOPE_ASSEMBLY, DO_FORWARD, "]", "the next kernel"},
    {SCOPE_ASSEMBLY, DO_BACKWARD, "[", "the previous kernel"},
    {SCOPE_ASSEMBLY, DO_NEXT_MARK, "}", "the next loop or change"},
    {SCOPE_ASSEMBLY, DO_PREVIOUS_MARK, "{", "the previous loop or change"},
    {SCOPE_ASSEMBLY, DO_LISTING, "C", "show counts or the vendor's listing"},

    {SCOPE_TEXT, DO_NEXT, "n", "the next match"},
    {SCOPE_TEXT, DO_PREVIOUS, "N", "the previous match"},

    {SCOPE_WATCH, DO_FORWARD, "]", "the next hit or component"},
    {SCOPE_WATCH, DO_BACKWARD, "[", "the previous hit or component"},
    {SCOPE_WATCH, DO_NEXT_WAVE, "}", "the next wave"},
    {SCOPE_WATCH, DO_PREVIOUS_WAVE, "{", "the previous wave"},
    {SCOPE_WATCH, DO_NEXT, "n", "the next NaN, unset or change"},
    {SCOPE_WATCH, DO_PREVIOUS, "N", "the previous NaN, unset or change"},
    {SCOPE_WATCH, DO_GO_TO, "@", "go to a thread and a hit"},
    {SCOPE_WATCH, DO_MODE, "m", "choose a layout, or a matrix"},
    {SCOPE_WATCH, DO_BLOCK, "b", "choose the block"},
    {SCOPE_WATCH, DO_NEXT_TENSOR, "o", "the next watch"},
    {SCOPE_WATCH, DO_PREVIOUS_TENSOR, "O", "the previous watch"},
    {SCOPE_WATCH, DO_TYPE, "=", "add a watch, starting from this one"},
    {SCOPE_WATCH, DO_RESET, "Del Bksp", "remove the watch"},

    {SCOPE_ORIGIN, DO_READS, "i", "mark the inputs that it used"},
    {SCOPE_ORIGIN, DO_STEP, "S", "step from this operation"},

    {SCOPE_STEP, DO_NEXT, "n", "the next line"},
    {SCOPE_STEP, DO_PREVIOUS, "N", "the previous line"},
    {SCOPE_STEP, DO_NEXT_INSTRUCTION, ".", "the next instruction"},
    {SCOPE_STEP, DO_PREVIOUS_INSTRUCTION, ",", "the previous instruction"},
    {SCOPE_STEP, DO_NEXT_ITERATION, ")", "the next iteration"},
    {SCOPE_STEP, DO_PREVIOUS_ITERATION, "(", "the previous iteration"},
    {SCOPE_STEP, DO_FORWARD, "]", "just after the next barrier"},
    {SCOPE_STEP, DO_BACKWARD, "[", "just after the previous barrier"},
    {SCOPE_STEP, DO_WAVE_END, ">", "the end of the wave"},
    {SCOPE_STEP, DO_WAVE_START, "<", "the start of the wave"},
    {SCOPE_STEP, DO_GO_TO, "@", "step to a line by its number"},
    {SCOPE_STEP, DO_NEXT_WAVE, "}", "the next wave"},
    {SCOPE_STEP, DO_PREVIOUS_WAVE, "{", "the previous wave"},
    {SCOPE_STEP, DO_BLOCK, "b", "choose the block"},
    {SCOPE_STEP, DO_NEXT_TENSOR, "o", "the next array, or the registers"},
    {SCOPE_STEP, DO_PREVIOUS_TENSOR, "O", "the previous array"},
    {SCOPE_STEP, DO_MODE, "m", "change the type or the shape"},

    {SCOPE_GENERAL, DO_EDIT, "e", "open the editor at this line"},
    {SCOPE_GENERAL, DO_SAVE, "w", "save the edits"},
    {SCOPE_GENERAL, DO_SAVE_AS, "W", "save as a config, page or bundle"},
    {SCOPE_GENERAL, DO_COPY, "c", "show and copy the command line"},
    {SCOPE_GENERAL, DO_HELP, "? F1", "this help"},
    {SCOPE_GENERAL, DO_MANUAL, "M", "read a man page"},
    {SCOPE_GENERAL, DO_THEME, "B", "switch light and dark themes"},
    {SCOPE_GENERAL, DO_REDRAW, "C-l", "redraw the screen"},
    {SCOPE_GENERAL, DO_SUSPEND, "C-z", "suspend"},
    {SCOPE_GENERAL, DO_QUIT, "q", "quit"},
};

/* In the order of Scope's bits. */
static const char *const scope_titles[] = {
    "Moving", "Running",       "General",       "Configs pane", "Case pane",      "Map and Values",
    "Map",    "Values",        "Shapes",        "Source",       "Source and Log", "Watch pane",
    "Timing", "Assembly pane", "Suspects pane", "Origin pane",  "Step pane",
};

static const struct {
    Key key;
    const char *name;
} named_keys[] = {
    {SPECIAL(KEY_UP), "Up"},
    {SPECIAL(KEY_DOWN), "Down"},
    {SPECIAL(KEY_LEFT), "Left"},
    {SPECIAL(KEY_RIGHT), "Right"},
    {SPECIAL(KEY_PPAGE), "PgUp"},
    {SPECIAL(KEY_NPAGE), "PgDn"},
    {SPECIAL(KEY_HOME), "Home"},
    {SPECIAL(KEY_END), "End"},
    {SPECIAL(KEY_BTAB), "S-Tab"},
    {SPECIAL(KEY_DC), "Del"},
    {SPECIAL(KEY_F(1)), "F1"},
    {SPECIAL(KEY_BACKSPACE), "Bksp"},
    {'\t', "Tab"},
    {'\n', "Enter"},
    {' ', "Space"},
    {ESCAPE, "Esc"},
};

const KeyBinding *keys_at(int index)
{
    return index < (int)G_N_ELEMENTS(bindings) ? &bindings[index] : NULL;
}

const char *keys_scope_title(Scope scope)
{
    return scope_titles[g_bit_nth_lsf(scope, -1)];
}

static ShortString name_of(Key key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(named_keys); i++) {
        if (named_keys[i].key == key)
            return text_short("%s", named_keys[i].name);
    }
    if (key >= '1' && key <= '9')
        return text_short("1-9");
    if (key > 0 && key < ' ')
        return text_short("C-%c", key + 'a' - 1);
    return key > ' ' && key <= '~' ? text_short("%c", key) : text_short("unbound");
}

const KeyBinding *keys_find(Key key, unsigned scopes)
{
    ShortString word = text_short(" %s ", name_of(key).text);
    for (size_t i = 0; i < G_N_ELEMENTS(bindings); i++) {
        if (bindings[i].scope & scopes &&
            strstr(text_short(" %s ", bindings[i].keys).text, word.text))
            return &bindings[i];
    }
    return NULL;
}

const char *keys_name(Command command, unsigned scopes)
{
    for (size_t i = 0; i < G_N_ELEMENTS(bindings); i++) {
        const char *keys = bindings[i].keys;
        if (bindings[i].scope & scopes && bindings[i].command == command)
            return g_intern_string(text_short("%.*s", (int)strcspn(keys, " "), keys).text);
    }
    return NULL;
}
