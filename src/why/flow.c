#include "why/flow.h"

#include "why/slice.h"

#include <math.h>

enum {
    MAX_NEIGHBOURS = 3
};

typedef struct {
    double score;
    const char *relation; /* "sets", "uses", "guards" or "calls" */
    const char *name;
} Link;

static void link_to(Link *links, int statement, Link link)
{
    if (link.score > links[statement].score)
        links[statement] = link;
}

static bool names(const char *code, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("\\b\\Q%s\\E\\b", name);
    return code && g_regex_match_simple(pattern, code, G_REGEX_RAW, 0);
}

static void link_sources(const Outline *outline, int statement, const char *code, Link *links)
{
    Span span = outline_statement(outline, statement)->span;
    for (int at = span.first; at < span.end; at++) {
        int variable = outline_token(outline, at)->variable;
        const Symbol *symbol = variable < 0 ? NULL : outline_symbol(outline, variable);
        for (guint i = 0; symbol && i < symbol->definitions->len; i++) {
            const Definition *definition = &g_array_index(symbol->definitions, Definition, i);
            if (!definition->is_alias)
                link_to(links, definition->statement,
                        (Link){.score = names(code, symbol->name) ? 1 : 0.4,
                               .relation = "sets",
                               .name = symbol->name});
        }
    }
}

static void link_users(const Outline *outline, int statement, double score, Link *links)
{
    for (int i = 0; i < (int)outline->statements->len; i++) {
        Span span = outline_statement(outline, i)->span;
        for (int at = span.first; at < span.end; at++) {
            int variable = outline_token(outline, at)->variable;
            if (variable >= 0 && slice_assigns(outline, statement, variable))
                link_to(links, i,
                        (Link){.score = score,
                               .relation = "uses",
                               .name = outline_symbol(outline, variable)->name});
        }
    }
}

static void link_guard(const Outline *outline, int statement, Link *links)
{
    int header = outline_statement(outline, statement)->parent;
    if (header >= 0 && outline_statement(outline, header)->kind == STATEMENT_BRANCH)
        link_to(links, header, (Link){.score = 0.8, .relation = "guards", .name = "it"});
}

static void link_callers(const Outline *outline, int statement, double score, Link *links)
{
    int function = outline_statement(outline, statement)->function;
    const Symbol *symbol = function < 0 ? NULL : outline_symbol(outline, function);
    for (guint i = 0; symbol && i < symbol->callers->len; i++)
        link_to(links, g_array_index(symbol->callers, int, i),
                (Link){.score = score, .relation = "calls", .name = symbol->name});
}

void flow_add_neighbours(Inquiry *inquiry, const FoundEdit *edit, double weight)
{
    const Outline *outline = inquiry->outline;
    const int count = (int)outline->statements->len;
    g_autofree Link *links = g_new0(Link, count + 1);
    for (int i = 0; i < count; i++) {
        if (!location_same_line(outline_location(outline, i), edit->location))
            continue;
        /* One that only switches a value off says that its use is at fault. */
        link_sources(outline, i, edit->flaw ? NULL : edit->code, links);
        link_users(outline, i, edit->flaw ? 1 : 0.6, links);
        link_guard(outline, i, links);
        link_callers(outline, i, edit->flaw ? 2 : 1.2, links);
    }
    for (int i = 0; i < count; i++)
        links[i].score *= location_same_line(outline_location(outline, i), edit->location)
                              ? 0
                              : inquiry->plausibility[i];
    inquiry->mechanism = "flow";
    for (int rank = 0; rank < MAX_NEIGHBOURS; rank++) {
        int best = 0;
        for (int i = 1; i < count; i++)
            best = links[i].score > links[best].score ? i : best;
        if (links[best].score == 0)
            return;
        inquiry_add_evidence(
            inquiry,
            (Evidence){.location = outline_location(outline, best),
                       .basis = BASIS_EXPERIMENT,
                       .weight = weight * -expm1(-2 * links[best].score)},
            "The edit at %s may just make up for a fault in this line, which %s %s.",
            trace_line_text(edit->location).text, links[best].relation, links[best].name);
        links[best].score = 0;
    }
}
