#include "report/why_record.h"

#include "base/paths.h"
#include "report/details.h"

/* Without its indentation; NULL if the file cannot be read. */
static char *source_line(SourceLocation location)
{
    g_autofree char *contents = NULL;
    if (!g_file_get_contents(location.file, &contents, NULL, NULL))
        return NULL;
    const char *start = contents;
    for (int line = 1; line < location.line; line++) {
        start = strchr(start, '\n');
        if (!start++)
            return NULL;
    }
    return g_strstrip(g_strndup(start, MIN(strcspn(start, "\n"), 400)));
}

static json_t *evidence_record(const Evidence *evidence)
{
    return json_pack("{ss ss so}", "mechanism", evidence->mechanism, "basis",
                     basis_name(evidence->basis), "evidence", record_string(evidence->sentence));
}

static json_t *suspect_record(const Suspect *suspect)
{
    json_t *record = json_object();
    record_add_location(record, suspect->location);
    record_add_stack(record, suspect->callers);
    g_autofree char *source = source_line(suspect->location);
    json_object_set_new(record, "source", record_string(source));
    json_object_update_new(record, evidence_record(suspect_lead(suspect)));
    json_t *more = json_array();
    for (guint i = 1; i < suspect->evidence->len; i++)
        json_array_append_new(more,
                              evidence_record(&g_array_index(suspect->evidence, Evidence, i)));
    json_object_set_new(record, "more", more);
    return record;
}

static json_t *repair_record(const Repair *repair)
{
    json_t *record = json_object();
    record_add_location(record, repair->location);
    json_object_update_new(record,
                           json_pack("{so so sI}", "summary", record_string(repair->patch.summary),
                                     "patch", record_string(repair->patch.diff), "cases_passed",
                                     (json_int_t)repair->cases_passed));
    if (repair->caveat)
        json_object_set_new(record, "caveat", record_string(repair->caveat));
    return record;
}

static json_t *inquiry_record(const Explanation *explanation)
{
    json_t *notes = json_array();
    for (guint i = 0; i < explanation->notes->len; i++)
        json_array_append_new(notes, record_string(explanation->notes->pdata[i]));
    json_t *record = json_pack("{sI sb so}", "experiments", (json_int_t)explanation->experiments,
                               "complete", explanation->complete, "notes", notes);
    if (!explanation->small)
        return record;
    g_autofree char *command = result_command(explanation->small, NULL);
    json_object_update_new(
        record, json_pack("{so ss so}", "changes", record_string(explanation->changes), "device",
                          explanation->small->device.name, "reproduce", record_string(command)));
    return record;
}

json_t *why_record(const Explanation *explanation)
{
    json_t *suspects = json_array(), *repairs = json_array();
    for (guint i = 0; i < explanation->suspects->len; i++)
        json_array_append_new(suspects,
                              suspect_record(&g_array_index(explanation->suspects, Suspect, i)));
    for (guint i = 0; i < explanation->repairs->len; i++)
        json_array_append_new(repairs,
                              repair_record(&g_array_index(explanation->repairs, Repair, i)));
    json_t *record = record_from_result(explanation->result);
    json_object_update_new(record, json_pack("{so so so}", "suspects", suspects, "repairs", repairs,
                                             "why", inquiry_record(explanation)));
    return record;
}

static void append_place(GString *text, const json_t *record)
{
    g_autofree char *file = paths_display(record_text(record, "file"));
    g_string_append_printf(text, "%s:%d", file, (int)record_integer(record, "line"));
}

static void append_indented(GString *text, const char *paragraph, int indent)
{
    g_autoptr(GString) wrapped = g_string_new(NULL);
    details_append_paragraph(wrapped, paragraph);
    details_append_lines(text, wrapped->str, indent, G_MAXINT);
}

/* `said` has the rank of the suspect for which each sentence was first printed. */
static void append_evidence(GString *text, const json_t *evidence, size_t rank, GHashTable *said)
{
    const char *sentence = record_text(evidence, "evidence");
    size_t first = GPOINTER_TO_SIZE(g_hash_table_lookup(said, sentence));
    if (!first)
        g_hash_table_insert(said, (char *)sentence, GSIZE_TO_POINTER(rank));
    g_autofree char *paragraph = g_strdup_printf(
        "[%s] %s", record_text(evidence, "basis"),
        first ? text_short("The same evidence as suspect %zu.", first).text : sentence);
    append_indented(text, paragraph, 5);
}

static void append_suspect(GString *text, const json_t *suspect, size_t rank, GHashTable *said)
{
    g_string_append_printf(text, "    %zu. ", rank);
    append_place(text, suspect);
    g_string_append_printf(text, ": %s\n", record_text(suspect, "source"));
    const json_t *stack = json_object_get(suspect, "stack");
    for (size_t i = 0; i < json_array_size(stack); i++) {
        g_string_append(text, "       called from ");
        append_place(text, json_array_get(stack, i));
        g_string_append_c(text, '\n');
    }
    append_evidence(text, suspect, rank, said);
    const json_t *more = json_object_get(suspect, "more");
    for (size_t i = 0; i < json_array_size(more); i++)
        append_evidence(text, json_array_get(more, i), rank, said);
}

static void append_repair(GString *text, const json_t *repair)
{
    int64_t passed = record_integer(repair, "cases_passed");
    g_string_append_printf(text, "  repair, which passed %s case%s:\n", text_count(passed).text,
                           text_plural(passed));
    details_append_lines(text, record_text(repair, "patch"), 4, G_MAXINT);
    if (json_object_get(repair, "caveat"))
        append_indented(text, record_text(repair, "caveat"), 2);
}

void why_record_append_text(GString *text, const json_t *record)
{
    const json_t *why = json_object_get(record, "why");
    const json_t *suspects = json_object_get(record, "suspects");
    if (!json_object_get(why, "reproduce") && !json_array_size(suspects))
        return;
    if (*record_text(why, "changes")) {
        g_autofree char *shrunk =
            g_strdup_printf("The evidence is from a smaller case that fails in the same way: %s.",
                            record_text(why, "changes"));
        details_append_paragraph(text, shrunk);
    }
    g_string_append(text, json_array_size(suspects) ? "  suspects:\n"
                                                    : "  The evidence points to no line.\n");
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(suspects); i++)
        append_suspect(text, json_array_get(suspects, i), i + 1, said);
    const json_t *repairs = json_object_get(record, "repairs");
    for (size_t i = 0; i < json_array_size(repairs); i++)
        append_repair(text, json_array_get(repairs, i));
    const json_t *notes = json_object_get(why, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (json_is_string(json_array_get(notes, i)))
            details_append_paragraph(text, json_string_value(json_array_get(notes, i)));
}
