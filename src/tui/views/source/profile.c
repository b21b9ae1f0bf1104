/* The profile in the Source view: marks on the costly lines, and a pane with the counts of the
 * cursor's line, a picture of its access and the advice for it. */
#include "tui/model/live_profile.h"
#include "tui/views/line_cost.h"
#include "tui/views/placeholder.h"
#include "tui/views/source/access_plot.h"
#include "tui/views/source/pane.h"

enum {
    /* The pane keeps one height, so that the source does not jump as the cursor moves. */
    PANE_HEIGHT = 16,
    MIN_PLOT_HEIGHT = 4,
};

typedef struct {
    Pane pane;
    SourceLocation line; /* that `chosen` and `top` were set for */
    int chosen;          /* among the line's accesses */
    int top;             /* the plot's first row */
} ProfilePane;

static void annotate(void *self, State *state, Annotations *annotations)
{
    /* A case that is sized for a GPU can keep the emulator busy for minutes. */
    if (((Pane *)self)->open || state->device_info.emulated)
        live_profile_request(state);
    const Profile *profile = live_profile_for_lines(state);
    for (guint i = 0; profile && i < profile->lines->len; i++) {
        const ProfileLine *line = &g_array_index(profile->lines, ProfileLine, i);
        LineCost cost = line_cost_of(&line->counts, &profile->counts);
        if (*cost.mark.text)
            annotations_add(
                annotations,
                (Annotation){.location = line->location,
                             .style = live_profile_is_stale(state) ? STYLE_FAINT : cost.style,
                             .mark = cost.mark.text,
                             .note = cost.note.text});
    }
}

static const ProfileLine *line_at_cursor(ProfilePane *pane, const State *state)
{
    SourceLocation cursor = source_file_cursor(pane->pane.file);
    if (cursor.file != pane->line.file || cursor.line != pane->line.line)
        *pane = (ProfilePane){.pane = pane->pane, .line = cursor};
    const Profile *profile = live_profile_for_lines(state);
    return profile ? profile_find_line(profile, cursor.file, cursor.line) : NULL;
}

/* The line's instructions that reached memory, with the costliest first. */
static GPtrArray *list_accesses(const ProfileLine *line)
{
    GPtrArray *accesses = g_ptr_array_new();
    for (guint i = 0; line && i < line->kernel->data->instructions->len; i++) {
        ProfiledInstruction *instruction = kernel_profile_instruction(line->kernel->data, (int)i);
        if (instruction->worst && instruction->location.file == line->location.file &&
            instruction->location.line == line->location.line)
            g_ptr_array_insert(accesses, instruction == line->costliest ? 0 : -1, instruction);
    }
    return accesses;
}

/* NULL if the line has no access. */
static const ProfiledInstruction *chosen_access(ProfilePane *pane, const GPtrArray *accesses)
{
    if (!accesses->len)
        return NULL;
    int count = (int)accesses->len;
    pane->chosen = (pane->chosen % count + count) % count;
    return accesses->pdata[pane->chosen];
}

static ShortString title(void *self, State *state)
{
    ProfilePane *pane = self;
    g_autoptr(GPtrArray) accesses = list_accesses(line_at_cursor(pane, state));
    const ProfiledInstruction *access = chosen_access(pane, accesses);
    const Profile *profile = live_profile_for_lines(state);
    ShortString text = text_short("Profile of line %d", pane->line.line);
    if (profile && (profile->sampled || live_profile_is_stale(state)))
        text = text_short("%s (%s)", text.text, live_profile_is_stale(state) ? "stale" : "sampled");
    if (access)
        text = text_short("%s: %.*s", text.text, (int)strcspn(access->text, " "), access->text);
    if (accesses->len > 1)
        text = text_short("%s, %d of %u", text.text, pane->chosen + 1, accesses->len);
    return text;
}

static char *advice_for(const Profile *profile, const ProfileLine *line, const AccessSample *access)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < profile->advice->len; i++) {
        const ProfileAdvice *advice = &g_array_index(profile->advice, ProfileAdvice, i);
        bool applies = advice->layout ? access && access->is_lds && access->cost &&
                                            g_str_equal(advice->layout->array, access->memory)
                                      : advice->location.file == line->location.file &&
                                            advice->location.line == line->location.line;
        if (advice->kernel == line->kernel && applies)
            g_string_append_printf(text, "%s%s", text->len ? "\n" : "", advice->message);
    }
    return g_string_free(text, FALSE);
}

static char *caption_for(const Profile *profile, const AccessPlot *plot)
{
    g_autofree char *caption = access_plot_caption(plot);
    RuleEvidence evidence = plot->access->is_lds ? plot->rule.evidence
                                                 : profile->arch->performance->cache_lines.evidence;
    if (evidence == EVIDENCE_MEASURED)
        return g_steal_pointer(&caption);
    return g_strdup_printf("%s The rule is %s on %s.", caption, performance_evidence_name(evidence),
                           profile->arch->name);
}

/* In a low pane the picture and the advice come first, and the line's counts get what is left. */
static void draw_access(ProfilePane *pane, const Profile *profile, const ProfileLine *line,
                        const AccessSample *access, Rect area)
{
    g_auto(AccessPlot) plot =
        access_plot_new(profile->arch, line->kernel->data->resources.wave, access);
    g_autofree char *counts = line_cost_text(&line->counts, &profile->counts);
    g_autofree char *caption = caption_for(profile, &plot);
    g_autofree char *advice = advice_for(profile, line, access);
    int least = MIN(access_plot_height(&plot), MIN_PLOT_HEIGHT);
    int spare = area.height - draw_paragraph_height(area.width, caption) - least;
    int advice_height = MIN(draw_paragraph_height(area.width, advice), MAX(spare, 0));
    Rect top =
        rect_take_top(&area, MIN(draw_paragraph_height(area.width, counts), spare - advice_height));
    draw_paragraph(&top, STYLE_FAINT, counts);
    draw_paragraph(&area, STYLE_PLAIN, caption);
    access_plot_draw(
        &plot, rect_take_top(&area, MIN(access_plot_height(&plot), area.height - advice_height)),
        &pane->top);
    draw_paragraph(&area, STYLE_GOOD, advice);
}

static void draw(void *self, State *state, Rect area, bool focused G_GNUC_UNUSED)
{
    ProfilePane *pane = self;
    const Profile *profile = live_profile_for_lines(state);
    const ProfileLine *line = line_at_cursor(pane, state);
    if (!line) {
        g_autofree char *excuse = profile ? NULL : live_profile_excuse(state);
        placeholder_draw_text(area, excuse ? excuse : "No instruction of this line ran.");
        return;
    }
    area = rect_inset(area, 1, 0);
    g_autoptr(GPtrArray) accesses = list_accesses(line);
    const ProfiledInstruction *access = chosen_access(pane, accesses);
    if (access) {
        draw_access(pane, profile, line, access->worst, area);
        return;
    }
    g_autofree char *counts = line_cost_text(&line->counts, &profile->counts);
    g_autofree char *advice = advice_for(profile, line, NULL);
    draw_paragraph(&area, STYLE_PLAIN, counts);
    draw_paragraph(&area, STYLE_GOOD, advice);
}

static int height(void *self G_GNUC_UNUSED, State *state G_GNUC_UNUSED, int width G_GNUC_UNUSED)
{
    return PANE_HEIGHT;
}

static Request handle(void *self, State *state, Command command)
{
    ProfilePane *pane = self;
    const ProfileLine *line = line_at_cursor(pane, state);
    if (command == DO_OPEN) {
        bool marked =
            line && *line_cost_of(&line->counts, &live_profile_get(state)->counts).mark.text;
        return marked && !pane->pane.open ? (Request){.kind = REQUEST_SHOW_SELF} : UNHANDLED;
    }
    if (command == DO_LEFT || command == DO_RIGHT) {
        pane->chosen += command == DO_RIGHT ? 1 : -1;
        pane->top = 0;
    } else if (command == DO_UP || command == DO_DOWN) {
        pane->top += command == DO_DOWN ? 1 : -1;
    } else {
        return UNHANDLED;
    }
    return HANDLED;
}

const PaneOps profile_pane = {
    .name = "profile",
    .size = sizeof(ProfilePane),
    .place = PLACE_LOWER,
    .toggle = {DO_PROFILE, "profile"},
    .commands = {DO_OPEN},
    .hints = {{DO_RIGHT, "next access"}, {DO_DOWN, "scroll"}},
    .annotate = annotate,
    .title = title,
    .draw = draw,
    .height = height,
    .handle = handle,
};
