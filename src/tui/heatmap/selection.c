#include "tui/heatmap/selection.h"

#include "tui/widgets/prompt.h"
#include "tui/widgets/status.h"

#include <inttypes.h>
#include <string.h>

/* The axes and the cursor for one tensor. They persist across results, so a rerun shows the same
 * element. */
typedef struct {
    int rank;
    int axes[SIDES];
    int slice_axis;
    bool project;
    int64_t index[RANK_LIMIT];
    int64_t gaps[RANK_LIMIT]; /* as in Region */
    bool turned_by_user;      /* until it is set, the axes follow the lead finding */
} Orientation;

static struct {
    const EditBuffer *edits;
    const char *tensor;       /* interned */
    bool moved_by_user;       /* until it is set, each new result moves the cursor to a mismatch */
    GHashTable *orientations; /* by interned name */
    int64_t jumps;
} cursor;

void selection_close(void)
{
    g_clear_pointer(&cursor.orientations, g_hash_table_unref);
}

/* Higher for an axis that shows more: one with stripes, then one that the region names. */
static int axis_merit(const Layout *layout, const Region *region, int axis)
{
    if (layout->shape[axis] <= 1)
        return 0;
    return 1 + (int)(region->axes >> axis & 1) + (region->gaps[axis] > 0);
}

/* Shows the two axes of most merit, and of equals the last. */
static void orient(Orientation *orientation, const Layout *layout, const Region *region)
{
    int best[3] = {-1, -1, -1};
    for (int place = 0; place < MIN(layout->rank, 3); place++) {
        for (int axis = 0; axis < layout->rank; axis++) {
            if (axis != best[0] && axis != best[1] &&
                (best[place] < 0 ||
                 axis_merit(layout, region, axis) >= axis_merit(layout, region, best[place])))
                best[place] = axis;
        }
    }
    orientation->axes[DOWN] = MIN(best[0], best[1]);
    orientation->axes[ACROSS] = MAX(best[0], best[1]);
    orientation->slice_axis = best[2];
    orientation->project = layout->rank > 2 && !region->flat_gap;
    memcpy(orientation->gaps, region->gaps, sizeof region->gaps);
    /* Stripes of the flat index fall elsewhere in each row, so no two rows may share a cell. */
    for (int axis = 0; region->flat_gap && axis < layout->rank; axis++)
        orientation->gaps[axis] = axis == orientation->axes[ACROSS] ? region->flat_gap : 1;
}

static Orientation *orientation_of(const TensorSpec *spec)
{
    const Layout *layout = &spec->layout;
    char *name = (char *)g_intern_string(spec->name);
    Orientation *orientation = g_hash_table_lookup(cursor.orientations, name);
    if (!orientation || orientation->rank != layout->rank) {
        orientation = g_new(Orientation, 1);
        *orientation = (Orientation){.rank = layout->rank};
        orient(orientation, layout, &(Region){0});
        g_hash_table_insert(cursor.orientations, name, orientation);
    }
    for (int axis = 0; axis < layout->rank; axis++)
        orientation->index[axis] = MIN(orientation->index[axis], layout->shape[axis] - 1);
    return orientation;
}

static int tensor_count(const Result *result)
{
    return result->outputs->len + result->intermediates->len + result->inputs->len;
}

/* Tensors are numbered outputs first, then intermediates, then inputs. In the problem, the inputs
 * come first. The selection has no cursor yet. */
static TensorSelection tensor_at(const Result *result, int number)
{
    guint index = number;
    if (index < result->outputs->len) {
        Comparison *output = result->outputs->pdata[index];
        return (TensorSelection){.spec = output->spec,
                                 .comparison = output,
                                 .mipmap.layer = mipmap_layer_of_grades(output)};
    }
    index -= result->outputs->len;
    if (index < result->intermediates->len) {
        const Intermediate *intermediate = result->intermediates->pdata[index];
        return (TensorSelection){.spec = intermediate->spec,
                                 .intermediate = intermediate,
                                 .values = intermediate->values,
                                 .mipmap.layer = mipmap_layer_of_intermediate(intermediate)};
    }
    index -= result->intermediates->len;
    const TensorHandle *values = result->inputs->pdata[index];
    return (TensorSelection){.spec = &result->problem->tensors[index],
                             .values = values,
                             .mipmap.layer = mipmap_layer_of_tensor(values)};
}

static const TensorSpec *spec_at(const Result *result, int number)
{
    return tensor_at(result, number).spec;
}

/* The number of the non-empty tensor called `name`, or of the first non-empty tensor if `name` is
 * NULL. Returns -1 if there is none. */
static int find_tensor(const Result *result, const char *name)
{
    for (int i = 0; i < tensor_count(result); i++) {
        const TensorSpec *spec = spec_at(result, i);
        if ((!name || g_str_equal(spec->name, name)) && layout_elements(&spec->layout))
            return i;
    }
    return -1;
}

static void jump_to(const TensorSpec *spec, int64_t flat)
{
    cursor.tensor = g_intern_string(spec->name);
    cursor.jumps++;
    if (flat >= 0 && flat < layout_elements(&spec->layout))
        layout_index(&spec->layout, flat, orientation_of(spec)->index);
}

static const Region *region_in(const Result *result, const TensorSpec *spec)
{
    static const Region none;
    for (guint i = 0; i < result->findings->len; i++) {
        const Finding *finding = result->findings->pdata[i];
        if (finding->evidence.region.count && g_strcmp0(finding->tensor, spec->name) == 0)
            return &finding->evidence.region;
    }
    return &none;
}

static void follow_mismatches(const State *state, const Result *result, const Comparison *output)
{
    /* The findings come after the verdict. Until then, the map stays as it was. */
    const Region *region = region_in(result, output->spec);
    Orientation *orientation = orientation_of(output->spec);
    bool awaited = output->mismatches && !region->count && job_queue_current(state->jobs);
    if (!orientation->turned_by_user && !awaited)
        orient(orientation, &output->spec->layout, region);
    if (!output->mismatches)
        memset(orientation->gaps, 0, sizeof orientation->gaps);
    bool leads = result->findings->len &&
                 !g_strcmp0(((Finding *)result->findings->pdata[0])->tensor, output->spec->name);
    if (cursor.moved_by_user || !output->mismatches || (cursor.tensor && !leads))
        return;
    cursor.tensor = g_intern_string(output->spec->name);
    layout_index(&output->spec->layout, region->count ? region->first_flat : output->first.flat,
                 orientation->index);
}

static void follow_result(const State *state, const Result *result)
{
    if (cursor.edits != state->edits || !cursor.orientations) {
        selection_close();
        cursor.orientations = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        cursor.edits = state->edits;
        cursor.tensor = NULL;
        cursor.moved_by_user = false;
    }
    if (!cursor.moved_by_user)
        cursor.tensor = NULL;
    for (guint i = 0; i < result->outputs->len; i++)
        follow_mismatches(state, result, result->outputs->pdata[i]);
}

bool selection_get(const State *state, TensorSelection *selection)
{
    Result *result = state_result(state);
    if (!result || state->error || find_tensor(result, NULL) < 0)
        return false;
    follow_result(state, result);
    int number = find_tensor(result, cursor.tensor);
    *selection = tensor_at(result, number < 0 ? find_tensor(result, NULL) : number);
    const Layout *layout = &selection->spec->layout;
    const Orientation *orientation = orientation_of(selection->spec);
    selection->mipmap = (Mipmap){.result = result,
                                 .layer = selection->mipmap.layer,
                                 .layout = *layout,
                                 .axes = {orientation->axes[DOWN], orientation->axes[ACROSS]},
                                 .project = orientation->project};
    selection->flat = layout_flat(layout, orientation->index);
    selection->slice_axis = orientation->slice_axis;
    selection->jumps = cursor.jumps;
    for (int side = 0; side < SIDES; side++)
        if (orientation->axes[side] >= 0)
            selection->gaps[side] = orientation->gaps[orientation->axes[side]];
    memcpy(selection->mipmap.index, orientation->index, sizeof orientation->index);
    return true;
}

void selection_move(const TensorSelection *selection, int64_t flat)
{
    cursor.moved_by_user = true;
    g_assert(flat >= 0 && flat < layout_elements(&selection->spec->layout));
    layout_index(&selection->spec->layout, flat, orientation_of(selection->spec)->index);
}

bool selection_jump(const State *state, const char *tensor, int64_t flat)
{
    TensorSelection selection;
    int number =
        selection_get(state, &selection) ? find_tensor(selection.mipmap.result, tensor) : -1;
    if (number < 0)
        return false;
    cursor.moved_by_user = true;
    jump_to(spec_at(selection.mipmap.result, number), flat);
    return true;
}

bool selection_show_finding(const State *state, const Finding *finding)
{
    TensorSelection selection;
    if (!selection_jump(state, finding->tensor, finding->flat) || !selection_get(state, &selection))
        return false;
    const Region *region = &finding->evidence.region;
    if (region->count && finding->tensor) {
        Orientation *orientation = orientation_of(selection.spec);
        orient(orientation, &selection.spec->layout, region);
        orientation->turned_by_user = region != region_in(selection.mipmap.result, selection.spec);
    }
    return true;
}

/* Continues into the other outputs when the selected one has no further mismatch. */
static void next_mismatch(const State *state, const TensorSelection *selection, int direction)
{
    const GPtrArray *outputs = selection->mipmap.result->outputs;
    guint start = 0;
    g_ptr_array_find((GPtrArray *)outputs, selection->comparison, &start);
    for (guint step = 0; outputs->len && step <= outputs->len; step++) {
        const Comparison *comparison =
            outputs->pdata[(start + outputs->len + direction * step) % outputs->len];
        if (!comparison->mismatches)
            continue;
        bool here = !step && selection->comparison;
        int64_t edge = direction > 0 ? comparison->elements - 1 : 0;
        int64_t flat =
            comparison_next_mismatch(comparison, here ? selection->flat : edge, direction);
        if (!here || (flat - selection->flat) * direction > 0) {
            selection_jump(state, comparison->spec->name, flat);
            return;
        }
    }
    status_show(STYLE_GOOD, "No element is wrong.");
}

static int64_t worst_element(const TensorSelection *selection)
{
    if (selection->comparison)
        return selection->comparison->worst.flat;
    Mipmap whole = selection->mipmap;
    whole.project = true;
    int shift = g_bit_storage(layout_elements(&whole.layout));
    return mipmap_worst(&whole, &(Cells){.shift = {shift, shift}});
}

/* "3, 4", "[3 4]" or "c[3, -1]"; one number alone is a flat index. */
static bool accept_index(void *context, const char *text, Error **error)
{
    const State *state = context;
    TensorSelection selection;
    if (!selection_get(state, &selection))
        return error_set(error, NO_LOCATION, "the result has no tensor");
    const TensorSpec *spec = selection.spec;
    int64_t flat = 0;
    return axis_parse_element(selection.mipmap.result->problem, text, &spec, &flat, error) &&
           (selection_jump(state, spec->name, flat) ||
            error_set(error, NO_LOCATION, "the result has no tensor '%s'", spec->name));
}

static void next_tensor(const State *state, const TensorSelection *selection, int direction)
{
    const Result *result = selection->mipmap.result;
    int count = tensor_count(result), number = find_tensor(result, selection->spec->name);
    do
        number = (number + count + direction) % count;
    while (!selection_jump(state, spec_at(result, number)->name, -1));
}

static void next_slice_axis(Orientation *orientation)
{
    do
        orientation->slice_axis = (orientation->slice_axis + 1) % orientation->rank;
    while (orientation->slice_axis == orientation->axes[DOWN] ||
           orientation->slice_axis == orientation->axes[ACROSS]);
}

/* Shows the next tensor axis on one side. At rank 2 that swaps the rows and the columns. */
static void next_axis(Orientation *orientation, int side)
{
    int before = orientation->axes[side], axis = (before + 1) % orientation->rank;
    if (axis == orientation->axes[!side] && orientation->rank > 2)
        axis = (axis + 1) % orientation->rank;
    if (axis == orientation->axes[!side])
        orientation->axes[!side] = before;
    orientation->axes[side] = axis;
    if (orientation->slice_axis == axis)
        orientation->slice_axis = before;
    cursor.jumps++;
}

static bool change_axes(const TensorSelection *selection, Command command)
{
    Orientation *orientation = orientation_of(selection->spec);
    bool axes = command == DO_ROW_AXIS || command == DO_COLUMN_AXIS;
    if (orientation->rank < (axes ? 2 : 3)) {
        status_show(STYLE_FAINT, "%s has too few axes for that.", selection->spec->name);
        return true;
    }
    orientation->turned_by_user = true;
    if (axes) {
        next_axis(orientation, command == DO_ROW_AXIS ? DOWN : ACROSS);
    } else if (command == DO_SLICE_AXIS) {
        next_slice_axis(orientation);
    } else if (command == DO_PROJECT) {
        orientation->project = !orientation->project;
    } else {
        int64_t extent = selection->spec->layout.shape[orientation->slice_axis];
        int64_t *index = &orientation->index[orientation->slice_axis];
        *index = (*index + extent + (command == DO_FORWARD ? 1 : -1)) % extent;
        orientation->project = false;
        cursor.moved_by_user = true;
    }
    return true;
}

bool selection_handle(State *state, Command command)
{
    TensorSelection selection;
    if (!keys_name(command, SCOPE_TENSOR) || !selection_get(state, &selection))
        return false;
    if (command == DO_NEXT || command == DO_PREVIOUS)
        next_mismatch(state, &selection, command == DO_NEXT ? 1 : -1);
    else if (command == DO_WORST)
        selection_jump(state, selection.spec->name, worst_element(&selection));
    else if (command == DO_NEXT_TENSOR || command == DO_PREVIOUS_TENSOR)
        next_tensor(state, &selection, command == DO_NEXT_TENSOR ? 1 : -1);
    else if (command == DO_GO_TO)
        prompt_open(
            &(Prompt){.label = "Go to:",
                      .text = layout_index_text(&selection.spec->layout, selection.flat).text,
                      .accept = accept_index,
                      .context = state});
    else
        return change_axes(&selection, command);
    return true;
}

bool selection_movement(Command command, const int64_t page[SIDES], int64_t steps[SIDES])
{
    int64_t far = (command == DO_LAST) - (command == DO_FIRST);
    far *= INT64_MAX / 4;
    steps[DOWN] = far + (command == DO_DOWN) - (command == DO_UP) +
                  page[DOWN] * ((command == DO_PAGE_DOWN) - (command == DO_PAGE_UP));
    steps[ACROSS] = far + (command == DO_RIGHT) - (command == DO_LEFT) +
                    page[ACROSS] * ((command == DO_PAGE_RIGHT) - (command == DO_PAGE_LEFT));
    return command >= DO_UP && command <= DO_LAST;
}

/* "down", "across", "*" or the index, after the axis's name if `named`. */
static ShortString slice_text(const TensorSelection *selection, int axis, bool projected,
                              bool named)
{
    const Mipmap *mipmap = &selection->mipmap;
    ShortString text = projected ? text_short("*") : text_short("%" PRId64, mipmap->index[axis]);
    if (axis == mipmap->axes[DOWN] || axis == mipmap->axes[ACROSS])
        text = text_short("%s", axis == mipmap->axes[DOWN] ? "down" : "across");
    const char *name = selection->spec->axes[axis];
    return named && name ? text_short("%s %s", name, text.text) : text;
}

static void draw_slice(const TensorSelection *selection, Pen pen, bool projected)
{
    const Mipmap *mipmap = &selection->mipmap;
    int rank = mipmap->layout.rank, width = 0;
    pen_print(&pen, STYLE_FAINT, "%s[", selection->spec->name);
    for (int axis = 0; axis < rank; axis++)
        width += draw_width(slice_text(selection, axis, projected, true).text) + 2;
    /* A narrow pane names only the axes that the keys move along. */
    bool roomy = width <= pen_room(&pen) + 1;
    for (int axis = 0; axis < rank; axis++) {
        bool shown = axis == mipmap->axes[DOWN] || axis == mipmap->axes[ACROSS];
        bool sliced = axis == selection->slice_axis;
        Style style = sliced ? STYLE_EDITED : STYLE_PLAIN;
        pen_text(&pen, STYLE_FAINT, axis ? ", " : "");
        pen_text(&pen, shown ? STYLE_ACCENT : style,
                 slice_text(selection, axis, projected, roomy || shown || sliced).text);
    }
    pen_text(&pen, STYLE_FAINT, "]");
    const char *note = projected ? "  the worst over *" : "  one slice";
    if (projected && draw_width(note) > pen_room(&pen))
        note = "  worst";
    if (rank > 2 && draw_width(note) <= pen_room(&pen))
        pen_text(&pen, STYLE_FAINT, note);
}

Pen selection_draw_title(const TensorSelection *selection, Rect *area, bool projects)
{
    const Mipmap *mipmap = &selection->mipmap;
    Pen pen = pen_next(area);
    pen_print(&pen, STYLE_HEADING, "%s ", selection->spec->name);
    pen_print(&pen, STYLE_PLAIN, "%s ", layout_shape_text(&mipmap->layout).text);
    pen_print(&pen, STYLE_FAINT, "%s  ", selection->spec->format->name);
    if (selection->intermediate)
        pen_text(&pen, STYLE_WARNING, "not checked  ");
    if (mipmap->layout.rank > 2 || mipmap->axes[DOWN] > mipmap->axes[ACROSS] ||
        axis_names_tell(selection->spec))
        draw_slice(selection, pen_next(area), projects && mipmap->project);
    return pen;
}

static void draw_figure(Pen *pen, const char *name, Style style, const char *text)
{
    if (draw_width(name) + draw_width(text) + 3 > pen_room(pen))
        return;
    pen_print(pen, STYLE_FAINT, "  %s ", name);
    pen_text(pen, style, text);
}

static void draw_position(const TensorSelection *selection, Pen *pen)
{
    if (axis_names_tell(selection->spec))
        draw_figure(pen, "at", STYLE_FAINT, axis_position(selection->spec, selection->flat).text);
}

static void draw_unchecked(const TensorSelection *selection, Pen *pen, int digits)
{
    if (selection_is_unwritten(selection, selection->flat))
        draw_figure(pen, "is", STYLE_WARNING, "unwritten");
    else
        draw_figure(pen, "is", STYLE_PLAIN,
                    draw_number(handle_at(selection->values, selection->flat), digits, 24).text);
    int64_t unwritten = selection->intermediate ? selection->intermediate->unwritten : 0;
    ShortString total = text_short("  (%s unwritten in all)", text_count(unwritten).text);
    if (unwritten && draw_width(total.text) <= pen_room(pen))
        pen_text(pen, STYLE_FAINT, total.text);
    draw_position(selection, pen);
}

void selection_draw_element(const TensorSelection *selection, Pen pen)
{
    int digits = pen_room(&pen) > 60 ? 6 : 5;
    if (pen_room(&pen) > 90)
        digits = 9;
    pen_print(&pen, STYLE_STRONG, "%s%s", selection->spec->name,
              layout_index_text(&selection->spec->layout, selection->flat).text);
    if (!selection->comparison) {
        draw_unchecked(selection, &pen, digits);
        return;
    }
    if (!comparison_knows(selection->comparison, selection->flat)) {
        draw_figure(
            &pen, "got", STYLE_PLAIN,
            draw_number(handle_at(selection->comparison->got, selection->flat), digits, 24).text);
        draw_figure(&pen, "want", STYLE_FAINT, "not kept");
        draw_position(selection, &pen);
        return;
    }
    Element element = comparison_element(selection->comparison, selection->flat);
    draw_figure(&pen, "got", element.grade >= GRADE_WRONG ? STYLE_BAD : STYLE_PLAIN,
                element.grade == GRADE_UNWRITTEN ? "unwritten"
                                                 : draw_number(element.got, digits, 24).text);
    draw_figure(&pen, "want", STYLE_PLAIN, draw_number(element.want, digits, 24).text);
    if (element.grade < GRADE_NON_FINITE)
        draw_figure(&pen, "off by", STYLE_PLAIN,
                    draw_number(element.got - element.want, 3, 12).text);
    draw_figure(&pen, "allowed", STYLE_PLAIN, draw_number(element.allowed, 2, 12).text);
    draw_position(selection, &pen);
}
