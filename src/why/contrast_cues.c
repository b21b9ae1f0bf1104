/* Contrasts the threads that wrote wrong elements with those that wrote only right ones: a site
 * that all of the first pass more often, or less often, than the second. */
#include "diagnose/context.h"
#include "why/cues.h"

#include <math.h>

#define MECHANISM "contrast"

enum {
    MAX_ELEMENTS = 1 << 16
};

typedef struct {
    GPtrArray *wrong; /* each thread's counts */
    GPtrArray *right;
} Threads;

typedef struct {
    int site;
    bool more; /* the wrong threads pass it at least `limit` times; or else at most */
    uint32_t limit;
    double share; /* of the right threads, that do not */
} Contrast;

static void sort_threads(const Locator *locator, const Threads *threads)
{
    const Census *census = locator->census;
    const Comparison *output = locator->output;
    const TensorSpec *spec = &census->trace->problem->tensors[locator->spec];
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int wanted = 1; wanted >= 0; wanted--) {
        int64_t step = wanted ? 1 : output->elements / MAX_ELEMENTS + 1;
        for (int64_t flat = 0; flat < output->elements; flat += step) {
            /* NaN may have a cause of its own, so the other wrong elements count as neither. */
            int grade = comparison_grades(output)[flat];
            if ((grade >= GRADE_WRONG) != wanted ||
                (wanted && output->non_finite && grade != GRADE_NON_FINITE))
                continue;
            Writer writer = trace_writer(census->trace, spec, flat);
            const uint32_t *counts =
                writer.count ? census_counts(census, census_block(census, &writer), writer.thread)
                             : NULL;
            if (counts && g_hash_table_add(seen, (void *)counts))
                g_ptr_array_add(wanted ? threads->wrong : threads->right, (void *)counts);
        }
    }
}

static uint32_t count_of(const GPtrArray *threads, guint thread, int site)
{
    return ((const uint32_t *)threads->pdata[thread])[site];
}

static Contrast contrast_at(const Threads *threads, int site, bool more)
{
    Contrast contrast = {.site = site, .more = more, .limit = count_of(threads->wrong, 0, site)};
    for (guint i = 1; i < threads->wrong->len; i++) {
        uint32_t count = count_of(threads->wrong, i, site);
        contrast.limit = more ? MIN(contrast.limit, count) : MAX(contrast.limit, count);
    }
    for (guint i = 0; i < threads->right->len; i++) {
        uint32_t count = count_of(threads->right, i, site);
        contrast.share += more ? count < contrast.limit : count > contrast.limit;
    }
    contrast.share /= threads->right->len;
    return contrast;
}

/* Whether or not a line runs says more than how often, and a second pass more than a later one. */
static double worth(const Threads *threads, const Contrast *contrast)
{
    double all = threads->wrong->len + threads->right->len;
    double chance = 1 - contrast->share * threads->right->len / all;
    if (contrast->share < 0.5 || -(double)threads->wrong->len * log(chance) < 3)
        return 0;
    uint32_t passes = contrast->limit + !contrast->more;
    return contrast->share * (passes == 1 ? 1 : 0.5 + 0.8 / passes);
}

static int loop_of(const Outline *outline, int statement)
{
    while (statement >= 0 && outline_statement(outline, statement)->kind != STATEMENT_LOOP)
        statement = outline_statement(outline, statement)->parent;
    return statement;
}

/* What one pass of the loop leaves to the next: variables from outside it that it assigns. */
static void add_carried(const Locator *locator, int loop, Cue *cue)
{
    const Outline *outline = locator->outline;
    int start = outline_statement(outline, loop)->span.first;
    for (guint i = 0; i < outline->symbols->len; i++) {
        const Symbol *symbol = outline_symbol(outline, (int)i);
        for (guint n = 0; symbol->token < start && n < symbol->definitions->len; n++) {
            const Definition *definition = &g_array_index(symbol->definitions, Definition, n);
            if (!definition->is_alias && slice_encloses(outline, loop, definition->statement))
                cue_raise(cue, definition->statement, 1);
        }
    }
    for (int i = loop; i < locator->statement_count; i++)
        if (slice_encloses(outline, loop, i))
            cue_raise(cue, i, 0.5);
    cue_raise(cue, loop, 0.8);
}

static void add_contrast(const Locator *locator, const Contrast *contrast, int statement, Cue *cue)
{
    const Outline *outline = locator->outline;
    const Statement *own = outline_statement(outline, statement);
    bool is_once = contrast->limit + !contrast->more == 1;
    int header =
        own->kind == STATEMENT_LOOP || slice_has(outline, own->span, "?") ? statement : own->parent;
    if (header >= 0 && (is_once || !contrast->more)) {
        cue_raise(cue, header, 1);
        slice_address(outline, outline_statement(outline, header)->span, 0.6, cue->scores);
    }
    if (contrast->more && is_once)
        cue_raise(cue, statement, 1);
    else if (contrast->more && loop_of(outline, statement) >= 0)
        add_carried(locator, loop_of(outline, statement), cue);
}

static void describe(const Locator *locator, const Contrast *contrast, int statement, Cue *cue)
{
    ShortString line = cue_line(locator, statement);
    ShortString times =
        text_short("%s %s at %s %s time%s", "passes", line.text, contrast->more ? "least" : "most",
                   text_count(contrast->limit).text, text_plural(contrast->limit));
    if (contrast->limit + !contrast->more == 1)
        times = text_short("%s a branch at %s", contrast->more ? "takes" : "skips", line.text);
    cue_say(cue, "Every thread that writes a wrong element %s, and %.0f%% of the others do not.",
            times.text, floor(100 * contrast->share));
}

static void compare_threads(Locator *locator)
{
    g_autoptr(GPtrArray) wrong = g_ptr_array_new();
    g_autoptr(GPtrArray) right = g_ptr_array_new();
    Threads threads = {.wrong = wrong, .right = right};
    sort_threads(locator, &threads);
    if (!wrong->len || !right->len)
        return;
    g_autoptr(GArray) contrasts = g_array_new(FALSE, FALSE, sizeof(Contrast));
    double best = 0;
    for (int i = 0; i < 2 * census_site_count(locator->census); i++) {
        Contrast contrast = contrast_at(&threads, i / 2, i % 2);
        best = MAX(best, worth(&threads, &contrast));
        g_array_append_val(contrasts, contrast);
    }
    Cue *cue = NULL;
    for (guint i = 0; best > 0 && i < contrasts->len; i++) {
        const Contrast *contrast = &g_array_index(contrasts, Contrast, i);
        if (worth(&threads, contrast) < 0.97 * best)
            continue;
        int statement =
            slice_find(locator->outline, census_site(locator->census, contrast->site)->location);
        if (statement < 0)
            continue;
        if (!cue) {
            /* Right threads that differ in a count alone may differ in much else. */
            cue = cue_add(locator, MECHANISM, BASIS_PATTERN, best > 0.8 ? 0.15 : 0.5);
            describe(locator, contrast, statement, cue);
        }
        add_contrast(locator, contrast, statement, cue);
    }
}

/* The smallest case has few right elements or none, so this takes the original where it can. */
void contrast_cues_add(Locator *locator)
{
    Inquiry *inquiry = locator->inquiry;
    const Result *original = inquiry->original;
    Locator larger = *locator;
    larger.output = cue_original_output(locator);
    bool affordable = inquiry->explanation->changes && larger.output &&
                      larger.output->mismatches < larger.output->elements &&
                      context_cost(original->problem, &inquiry->small->device) < SMALL_COST;
    g_autoptr(Census) census = affordable ? census_take(inquiry, original) : NULL;
    larger.census = census;
    compare_threads(census ? &larger : locator);
}
