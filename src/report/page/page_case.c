#include "report/page/page_case.h"

#include "report/origin_record.h"
#include "report/page/markup.h"
#include "report/page/page_map.h"
#include "report/profile_text.h"
#include "report/record.h"
#include "verify/axis_names.h"
#include "verify/power.h"

#include <string.h>

typedef struct {
    GString *html;
    const json_t *record;
    const CaseExtent *extent;
} Section;

static void append_text(const Section *section, const char *tag, const char *text)
{
    markup_append_text(section->html, tag, text ? text : "", section->extent->text_bytes);
}

static void append_place(const Section *section, const json_t *item)
{
    markup_append_place(section->html, record_text(item, "file"), record_integer(item, "line"));
}

static void append_command(const Section *section, const char *label, const char *command)
{
    if (!*command)
        return;
    markup_append(section->html, "<p class=command>%s: ", label);
    append_text(section, "code", command);
    g_string_append(section->html, "</p>");
}

static void append_list(const Section *section, const char *title, const json_t *items,
                        void (*append_item)(const Section *section, const json_t *item))
{
    size_t count = json_array_size(items), shown = MIN(count, section->extent->items);
    if (!count)
        return;
    markup_append(section->html, "<h3>%s</h3><ol>", title);
    for (size_t i = 0; i < shown; i++) {
        g_string_append(section->html, "\n<li>");
        append_item(section, json_array_get(items, i));
    }
    g_string_append(section->html, "</ol>\n");
    if (shown < count)
        markup_append(section->html, "<p class=faint>%zu more are left out.</p>", count - shown);
}

static void append_finding(const Section *section, const json_t *finding)
{
    const char *qualifier = json_object_get(finding, "warning") ? " (warning)" : "";
    markup_append(section->html, "<b>%s%s</b> ", record_text(finding, "kind"),
                  json_object_get(finding, "waiver") ? " (waived)" : qualifier);
    append_place(section, finding);
    append_text(section, "span", record_text(finding, "message"));
    append_command(section, "Try", record_text(finding, "next"));
}

static void append_evidence(const Section *section, const json_t *evidence)
{
    markup_append(section->html, "<p><span class=faint>[%s]</span> ",
                  record_text(evidence, "basis"));
    append_text(section, "span", record_text(evidence, "evidence"));
    g_string_append(section->html, "</p>");
}

static void append_suspect(const Section *section, const json_t *suspect)
{
    append_place(section, suspect);
    append_text(section, "code", record_text(suspect, "source"));
    append_evidence(section, suspect);
    const json_t *more = json_object_get(suspect, "more");
    for (size_t i = 0; i < MIN(json_array_size(more), section->extent->items); i++)
        append_evidence(section, json_array_get(more, i));
}

static void append_repair(const Section *section, const json_t *repair)
{
    int64_t passed = record_integer(repair, "cases_passed");
    append_place(section, repair);
    markup_append(section->html, "This passed %s case%s.<pre class=patch>", text_count(passed).text,
                  text_plural(passed));
    g_auto(GStrv) lines = g_strsplit(record_text(repair, "patch"), "\n", -1);
    for (char **line = lines; *line && **line; line++) {
        const char *added = **line == '+' && line > lines + 1 ? "ins" : "span";
        append_text(section, **line == '-' && line > lines ? "del" : added, *line);
        g_string_append_c(section->html, '\n');
    }
    g_string_append(section->html, "</pre>");
    append_text(section, "p", record_text(repair, "caveat"));
}

static void append_folded(const Section *section, const char *title, const char *text, bool open)
{
    if (!*text)
        return;
    markup_append(section->html, "<details%s><summary>%s</summary>", open ? " open" : "", title);
    append_text(section, "pre", text);
    g_string_append(section->html, "</details>\n");
}

static void append_why(const Section *section)
{
    const json_t *why = json_object_get(section->record, "why");
    const json_t *suspects = json_object_get(section->record, "suspects");
    append_list(section, "Suspects", suspects, append_suspect);
    if (json_object_get(why, "reproduce") && !json_array_size(suspects))
        append_text(section, "p", "The evidence points to no line.");
    if (*record_text(why, "changes"))
        append_command(section, "The evidence is from a smaller case that fails in the same way",
                       record_text(why, "changes"));
    append_list(section, "Repairs", json_object_get(section->record, "repairs"), append_repair);
    const json_t *notes = json_object_get(why, "notes");
    for (size_t i = 0; i < MIN(json_array_size(notes), section->extent->items); i++)
        append_text(section, "p", json_string_value(json_array_get(notes, i)));
    g_autoptr(GString) origin = g_string_new(NULL);
    origin_record_append_text(origin, json_object_get(section->record, "origin"));
    append_folded(section, "Where the element came from", origin->str, false);
}

static void append_kernel(const Section *section, const json_t *kernel)
{
    g_autofree char *launches = profile_text_launches(kernel);
    append_text(section, "span", launches);
    g_autoptr(GArray) facts = profile_text_facts(kernel);
    g_string_append(section->html, "<dl>");
    for (guint i = 0; i < MIN(facts->len, 2 * section->extent->items); i++) {
        const ProfileFact *fact = &g_array_index(facts, ProfileFact, i);
        markup_append(section->html, "<dt>%s</dt>", fact->label);
        append_text(section, "dd", fact->text);
    }
    g_string_append(section->html, "</dl>");
}

static void append_profile(const Section *section)
{
    const json_t *profile = json_object_get(section->record, "profile");
    if (!profile)
        return;
    append_list(section, text_short("Profile on %.20s", record_text(profile, "arch")).text,
                json_object_get(profile, "kernels"), append_kernel);
    append_list(section, "Advice", json_object_get(profile, "advice"), append_finding);
    g_autofree char *intensity = profile_text_intensity(profile);
    append_text(section, "p", intensity);
    for (RuleEvidence evidence = EVIDENCE_DISPUTED; evidence <= EVIDENCE_UNMEASURED; evidence++) {
        g_autofree char *rules = profile_text_rules(profile, evidence);
        append_text(section, "small", rules);
    }
}

static void append_element(const Section *section, const char *label, const Comparison *output,
                           int64_t flat)
{
    g_autofree char *element = comparison_describe(output, flat);
    markup_append(section->html, "<dt>%s<dd><code>%s</code> %s", label, element,
                  axis_names_tell(output->spec) ? axis_position(output->spec, flat).text : "");
}

/* Outputs that passed are shown only if all did. */
static void append_outputs(const Section *section, const Result *result)
{
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    for (guint i = 0; i < result->outputs->len && shown->len < section->extent->items; i++)
        if (((const Comparison *)result->outputs->pdata[i])->mismatches ||
            !result_mismatches(result))
            g_ptr_array_add(shown, result->outputs->pdata[i]);
    for (guint i = 0; i < shown->len; i++) {
        const Comparison *output = shown->pdata[i];
        markup_append(section->html, "<h3><code>%s[%s] %s</code> %s of %s wrong</h3><dl>",
                      output->spec->name, layout_shape_text(&output->spec->layout).text,
                      output->spec->format->name, text_count(output->mismatches).text,
                      text_count(output->elements).text);
        if (output->mismatches)
            append_element(section, "first", output, output->first.flat);
        if (output->worst.flat >= 0)
            append_element(section, "worst", output, output->worst.flat);
        g_string_append(section->html, "</dl>");
        page_map_append(section->html, output, section->extent->map_bytes / shown->len);
    }
}

static void append_power(const Section *section)
{
    Power power;
    if (!record_power(section->record, &power))
        return;
    const json_t *own = json_object_get(section->record, "power");
    markup_append(section->html, "<p>This pass %s.</p>", power_text(&power).text);
    append_text(section, "p", record_text(own, "advice"));
    append_command(section, "Try", record_text(own, "next"));
}

void page_case_append(GString *html, const json_t *record, const Result *result,
                      const CaseExtent *extent)
{
    const Section section = {.html = html, .record = record, .extent = extent};
    append_command(&section, "Reproduce", record_text(record, "reproduce"));
    append_text(&section, "pre", record_text(record, "reason"));
    append_power(&section);
    append_list(&section, "Findings", json_object_get(record, "findings"), append_finding);
    if (result)
        append_outputs(&section, result);
    if (json_object_get(record, "watches") || (!result && record_total(record, "mismatches")))
        append_folded(&section, "Details", record_text(record, "details"), true);
    append_why(&section);
    append_profile(&section);
    page_source_append(html, record, result, extent->source);
    append_folded(&section, "Log", record_text(record, "log"),
                  record_verdict(record) == VERDICT_ERROR);
}

ShortString page_case_outcome(const json_t *record)
{
    int64_t elements = record_total(record, "elements"), wrong = record_total(record, "mismatches");
    const char *kind = record_text(json_array_get(json_object_get(record, "findings"), 0), "kind");
    const char *reason = record_text(record, "reason");
    Power power;
    if (*reason) {
        /* Its place is shown in the case's own section. */
        const char *file = record_text(record, "file");
        if (*file && g_str_has_prefix(reason, file))
            reason += strlen(file) + strspn(reason + strlen(file), ":0123456789 ");
        return text_short("%.*s", (int)strcspn(reason, "\n"), reason);
    }
    if (record_power(record, &power))
        return text_short("%s correct; %s%s%s", text_count(elements).text, power_brief(&power).text,
                          *kind ? "; " : "", kind);
    if (record_verdict(record) == VERDICT_PASS)
        return text_short("%s correct", text_count(elements).text);
    return text_short("%s of %s wrong%s%s", text_count(wrong).text, text_count(elements).text,
                      *kind ? "; " : "", kind);
}
