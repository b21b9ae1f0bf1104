#include "report/page/page.h"

#include "report/page/markup.h"
#include "report/page/page_case.h"
#include "report/report.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define DOCTYPE "<!DOCTYPE html>"

static const unsigned char style[] = {
#include "src/report/page/page.css.inc"
    0};
static const unsigned char script[] = {
#include "src/report/page/page.js.inc"
    0};

enum {
    FULL_SECTIONS = 3, /* of each group */
    MAX_ROWS = 1000,
    MAX_NAME_BYTES = 200,
};

static const CaseExtent full = {.map_bytes = 48 << 10,
                                .text_bytes = 8 << 10,
                                .items = 20,
                                .source = {.context = 40, .lines = 500, .shows_unmarked = true}};
static const CaseExtent brief = {
    .map_bytes = 2 << 10, .text_bytes = 1 << 10, .items = 3, .source = {.context = 2, .lines = 20}};

/* Cases that did not pass come first, and passes cannot use up their room. */
typedef enum {
    GROUP_BAD,
    GROUP_REST,
    GROUP_COUNT,
} GroupKind;

static const size_t section_bytes[GROUP_COUNT] = {
    [GROUP_BAD] = 500 << 10, [GROUP_REST] = 150 << 10};

typedef struct {
    GString *rows;
    GString *sections;
    int64_t cases;
    int64_t section_count;
} Group;

struct Page {
    Group groups[GROUP_COUNT];
    int64_t counts[VERDICT_COUNT];
    char *first_case;
};

static bool is_page(const char *path)
{
    char head[sizeof DOCTYPE] = "";
    FILE *stream = fopen(path, "re");
    bool has_head = stream && fgets(head, sizeof head, stream);
    if (stream)
        fclose(stream);
    return g_str_has_suffix(path, ".html") || (has_head && g_str_equal(head, DOCTYPE));
}

const FileKind page_kind = {.noun = "an HTML page", .is_one = is_page};

Page *page_new(void)
{
    Page *page = g_new0(Page, 1);
    for (Group *group = page->groups; group < page->groups + GROUP_COUNT; group++)
        *group = (Group){.rows = g_string_new(NULL), .sections = g_string_new(NULL)};
    return page;
}

void page_free(Page *page)
{
    for (Group *group = page->groups; group < page->groups + GROUP_COUNT; group++) {
        g_string_free(group->rows, TRUE);
        g_string_free(group->sections, TRUE);
    }
    g_free(page->first_case);
    g_free(page);
}

static void append_verdict(GString *html, Verdict verdict)
{
    markup_append(html, "<b class=\"verdict %s\">%s</b> ", verdict_name(verdict),
                  verdict_name(verdict));
}

/* The id leaves out what --set changed. */
static char *name_of(const json_t *record)
{
    GString *name = g_string_new(record_text(record, "case"));
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(record, "settings"), key, value) g_string_append_printf(
        name, " %s=%s", key, json_is_string(value) ? json_string_value(value) : "");
    return g_string_free(name, FALSE);
}

static void append_row(GString *html, const json_t *record, const char *anchor)
{
    g_autofree char *name = name_of(record);
    g_string_append(html, "<tr><td>");
    append_verdict(html, record_verdict(record));
    markup_append(html, anchor ? "<td><a href=\"#%s\">" : "<td>%s", anchor ? anchor : "");
    markup_append_text(html, "code", name, MAX_NAME_BYTES);
    g_string_append(html, anchor ? "</a><td>" : "<td>");
    markup_append_text(html, "code", record_text(record, "kernel"), MAX_NAME_BYTES);
    markup_append(html, "<td>%s<td>", record_text(record, "device"));
    markup_append_text(html, "span", page_case_outcome(record).text, MAX_NAME_BYTES);
    const json_t *baseline = json_object_get(record, "baseline");
    if (baseline)
        markup_append(html, "; against the baseline: %s", record_text(baseline, "change"));
    g_string_append(html, "<td>");
    const json_t *timing = json_object_get(record, "timing");
    if (timing)
        markup_append(html, "%s%s",
                      text_duration(json_number_value(json_object_get(timing, "median_us"))).text,
                      g_str_equal(record_text(timing, "clock"), "cpu") ? " CPU" : "");
    g_string_append_c(html, '\n');
}

static void append_section(Group *group, const json_t *record, const Result *result,
                           const char *anchor, bool is_bad)
{
    GString *html = group->sections;
    bool is_full = group->section_count++ < FULL_SECTIONS;
    bool is_open = is_full && (is_bad || json_object_get(record, "profile"));
    g_autofree char *name = name_of(record);
    markup_append(html, "<details class=case id=%s%s><summary>", anchor, is_open ? " open" : "");
    append_verdict(html, record_verdict(record));
    markup_append_text(html, "code", name, MAX_NAME_BYTES);
    markup_append(html, " <span class=faint>%s</span></summary>\n", record_text(record, "model"));
    page_case_append(html, record, result, is_full ? &full : &brief);
    g_string_append(html, "</details>\n");
}

/* After the first few, a pass gets a section only if it has more to say than its row. */
static bool deserves_section(const Group *group, const json_t *record)
{
    return group->section_count < FULL_SECTIONS || json_object_get(record, "profile") ||
           json_array_size(json_object_get(record, "findings"));
}

void page_add(Page *page, const json_t *record, const Result *result)
{
    Verdict verdict = record_verdict(record);
    bool is_bad = verdict != VERDICT_PASS && verdict != VERDICT_UNSUPPORTED;
    GroupKind kind = is_bad ? GROUP_BAD : GROUP_REST;
    Group *group = &page->groups[kind];
    page->counts[verdict]++;
    if (!page->first_case)
        page->first_case = g_strdup(record_text(record, "case"));
    if (++group->cases > MAX_ROWS)
        return;
    ShortString anchor = text_short("%s-%d", is_bad ? "failure" : "case", (int)group->cases);
    bool has_section =
        group->sections->len < section_bytes[kind] && (is_bad || deserves_section(group, record));
    append_row(group->rows, record, has_section ? anchor.text : NULL);
    if (has_section)
        append_section(group, record, result, anchor.text, is_bad);
}

/* The policy lets only the page's own script run, and lets nothing be fetched. */
static void append_head(GString *html, const char *title)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, script, sizeof script - 1);
    guint8 digest[32];
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    g_autofree char *hash = g_base64_encode(digest, sizeof digest);
    g_string_append_printf(html,
                           DOCTYPE
                           "\n<html lang=en><meta charset=utf-8>\n"
                           "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
                           "style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
                           "<meta name=viewport content=\"width=device-width\">\n",
                           hash);
    markup_append_text(html, "title", title, G_MAXINT);
    g_string_append_printf(html, "\n<style>%s</style>\n", (const char *)style);
}

static void append_table(GString *html, const Page *page)
{
    const Group *bad = &page->groups[GROUP_BAD], *rest = &page->groups[GROUP_REST];
    g_string_append_printf(html,
                           "<div class=\"scroll cases\"><table><thead><tr><th>Verdict<th>Case"
                           "<th>Kernel<th>Device<th>Result<th>Time</thead>\n%s%s</table></div>\n",
                           bad->rows->str, rest->rows->str);
    int64_t unlisted = MAX(bad->cases - MAX_ROWS, 0) + MAX(rest->cases - MAX_ROWS, 0);
    if (unlisted)
        markup_append(html, "<p class=faint>%s more are counted, but not listed.</p>",
                      text_count(unlisted).text);
    if (bad->section_count < bad->cases)
        markup_append(html,
                      "<p class=faint>To keep this page small, only the first %s cases that did "
                      "not pass have sections.</p>",
                      text_count(bad->section_count).text);
}

static bool write_page(int descriptor, void *context, Error **error)
{
    const Page *page = context;
    g_autofree char *totals = report_totals(page->counts);
    g_autoptr(GString) html = g_string_new(NULL);
    append_head(html, text_short("%s (%s)", totals, page->first_case ? page->first_case : "").text);
    markup_append(html, "<body><h1>%s</h1>\n", totals);
    append_table(html, page);
    g_string_append_printf(html,
                           "%s%s<footer>Written by " PACKAGE_STRING ".</footer>\n"
                           "<script>%s</script></html>\n",
                           page->groups[GROUP_BAD].sections->str,
                           page->groups[GROUP_REST].sections->str, (const char *)script);
    for (size_t done = 0; done < html->len;) {
        ssize_t count = write(descriptor, html->str + done, html->len - done);
        if (count < 0)
            return error_set(error, NO_LOCATION, "%s", g_strerror(errno));
        done += (size_t)count;
    }
    return true;
}

bool page_save(const Page *page, const char *path, Error **error)
{
    return whole_file_write(path, &page_kind, write_page, (void *)page, error);
}
