#include "why/cues.h"
#include "why/mechanisms.h"
#include "why/prior.h"

#include <math.h>

/* A line with less of the likelihood than this is not worth a reader's time. */
#define LEAST_SHARE 0.06

enum {
    MAX_FILES = 32
};

/* The kernel's files that have code, and its sources last. */
static GPtrArray *list_files(const Result *small, const Census *census)
{
    GPtrArray *files = g_ptr_array_new();
    const KernelSpec *kernel = &small->problem->kernel;
    for (int i = 0; i < kernel->source_count; i++) {
        const char *path = g_intern_string(kernel->sources[i].path);
        if (kernel->sources[i].kind == SOURCE_KERNELS && !g_str_has_suffix(path, ".py") &&
            !g_ptr_array_find(files, path, NULL))
            g_ptr_array_add(files, (char *)path);
    }
    for (int site = 0; census && files->len && site < census_site_count(census); site++) {
        const char *file = census_site(census, site)->location.file;
        if (inquiry_is_users(file) && files->len < MAX_FILES &&
            !g_ptr_array_find(files, file, NULL))
            g_ptr_array_insert(files, 0, (char *)file);
    }
    return files;
}

/* A statement that no thread reached did no harm, though its guard may have. */
static void clear_unreached(const Locator *locator, double *likelihoods)
{
    const Census *census = locator->census;
    g_autofree uint8_t *ran = g_malloc0(locator->statement_count + 1);
    g_autofree uint8_t *has_site = g_malloc0(locator->statement_count + 1);
    for (int site = 0; site < census_site_count(census); site++) {
        int statement = slice_find(locator->outline, census_site(census, site)->location);
        if (statement >= 0) {
            has_site[statement] = 1;
            ran[statement] |= census->site_ran[site];
        }
    }
    g_autofree uint8_t *function_ran = g_malloc0(locator->outline->symbols->len + 1);
    for (int i = 0; i < locator->statement_count; i++)
        function_ran[outline_statement(locator->outline, i)->function + 1] |= ran[i];
    for (int i = 0; i < locator->statement_count; i++) {
        const Statement *statement = outline_statement(locator->outline, i);
        bool has_no_code = !has_site[i] && statement->kind == STATEMENT_DECLARATION;
        bool shares_line = i > 0 && ran[i - 1] &&
                           outline_location(locator->outline, i - 1).line ==
                               outline_location(locator->outline, i).line;
        if (statement->function >= 0 && !function_ran[statement->function + 1])
            likelihoods[i] = 0;
        else if (!ran[i] && !has_no_code && !shares_line)
            likelihoods[i] *= 0.05;
    }
}

static double *weigh(const Locator *locator)
{
    double *likelihoods = g_new0(double, locator->statement_count + 1);
    for (int i = 0; i < locator->statement_count; i++) {
        bool is_named = false;
        likelihoods[i] = prior_of(locator->outline, i);
        for (guint n = 0; n < locator->cues->len; n++) {
            const Cue *cue = locator->cues->pdata[n];
            likelihoods[i] *= MAX(cue->scores[i], cue->floor);
            is_named |= cue->sentence && cue->scores[i] > 0;
        }
        likelihoods[i] *= is_named;
    }
    if (locator->census && locator->census->has_lines && locator->output)
        clear_unreached(locator, likelihoods);
    double total = 0;
    for (int i = 0; i < locator->statement_count; i++)
        total += likelihoods[i];
    for (int i = 0; total > 0 && i < locator->statement_count; i++)
        likelihoods[i] /= total;
    return likelihoods;
}

/* Cues that agree share the statement's likelihood, so that it is not counted twice. */
static void add_evidence(const Locator *locator, int statement, double likelihood, Basis most)
{
    g_autoptr(GPtrArray) fitting = g_ptr_array_new();
    g_autoptr(GHashTable) mechanisms = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint n = 0; n < locator->cues->len; n++) {
        Cue *cue = locator->cues->pdata[n];
        if (cue->sentence && cue->scores[statement] > cue->floor &&
            g_hash_table_add(mechanisms, (char *)cue->mechanism))
            g_ptr_array_add(fitting, cue);
    }
    double count = fitting->len;
    for (guint n = 0; n < fitting->len; n++) {
        const Cue *cue = fitting->pdata[n];
        locator->inquiry->mechanism = cue->mechanism;
        inquiry_add_evidence(locator->inquiry,
                             (Evidence){.location = outline_location(locator->outline, statement),
                                        .basis = MIN(cue->basis, most),
                                        .weight = 1 - pow(1 - MIN(likelihood, 0.8), 1.0 / count)},
                             "%s", cue->sentence);
    }
}

static Basis basis_of(const Locator *locator, int statement)
{
    Basis basis = BASIS_PATTERN;
    for (guint n = 0; n < locator->cues->len; n++) {
        const Cue *cue = locator->cues->pdata[n];
        if (cue->sentence && cue->scores[statement] > cue->floor)
            basis = MAX(basis, cue->basis);
    }
    return basis;
}

static void name_lines(const Locator *locator)
{
    g_autofree double *likelihoods = weigh(locator);
    double *plausibility = locator->inquiry->plausibility =
        g_new(double, locator->statement_count + 1);
    for (int i = 0; i < locator->statement_count; i++)
        plausibility[i] =
            pow(MIN(prior_of(locator->outline, i), 1), 0.7) * pow(MAX(likelihoods[i], 0.01), 0.25);
    /* Several statements on one line add up, under the likeliest of them. */
    for (int i = 1, best = 0; i < locator->statement_count; i++) {
        SourceLocation own = outline_location(locator->outline, i);
        SourceLocation other = outline_location(locator->outline, best);
        if (own.file != other.file || own.line != other.line) {
            best = i;
            continue;
        }
        int lesser = likelihoods[i] > likelihoods[best] ? best : i;
        best = i + best - lesser;
        likelihoods[best] += likelihoods[lesser] / 2;
        likelihoods[lesser] = 0;
    }
    /* An experiment that fits a line less well than a pattern fits another has not singled it out.
     */
    Basis most = BASIS_OBSERVED;
    for (int rank = 0; rank < MAX_SUSPECTS && locator->statement_count; rank++) {
        int best = 0;
        for (int i = 1; i < locator->statement_count; i++)
            best = likelihoods[i] > likelihoods[best] ? i : best;
        if (likelihoods[best] < LEAST_SHARE)
            return;
        most = MIN(most, basis_of(locator, best));
        if (rank > 0 && most == BASIS_OBSERVED)
            most = BASIS_PATTERN;
        /* The one cause of several observed faults comes before the first of them. */
        add_evidence(locator, best, most == BASIS_OBSERVED ? 0.7 : likelihoods[best], most);
        likelihoods[best] = 0;
    }
}

/* Of the wrong outputs, the one that the fewest statements compute. */
static void choose_output(Locator *locator)
{
    const GPtrArray *outputs = locator->inquiry->small->outputs;
    int fewest = G_MAXINT;
    for (guint i = 0; i < outputs->len && locator->census; i++) {
        const Comparison *output = outputs->pdata[i];
        int spec = (int)(output->spec - output->problem->tensors), count = 0;
        g_autofree double *computes = g_new0(double, locator->statement_count + 1);
        cue_add_values(locator, spec, computes);
        for (int n = 0; n < locator->statement_count; n++)
            count += computes[n] > 0;
        if (!output->mismatches || count >= fewest)
            continue;
        fewest = count;
        locator->output = output;
        locator->spec = spec;
        memcpy(locator->computes, computes, locator->statement_count * sizeof *computes);
    }
}

void locate_add(Inquiry *inquiry)
{
    const Result *small = inquiry->small;
    g_autoptr(Census) census = census_take(inquiry, small);
    g_autoptr(GPtrArray) files = list_files(small, census);
    const Outline *outline = inquiry->outline = outline_new(files);
    g_autoptr(GPtrArray) cues = g_ptr_array_new_with_free_func((GDestroyNotify)cue_free);
    g_autofree double *computes = g_new0(double, outline->statements->len + 1);
    Locator locator = {.inquiry = inquiry,
                       .outline = outline,
                       .statement_count = (int)outline->statements->len,
                       .census = census,
                       .computes = computes,
                       .cues = cues};
    choose_output(&locator);
    symptom_cues_add(&locator);
    /* What follows from a fault that the trace saw would only mislead. */
    bool observed = small->findings->len && ((const Finding *)small->findings->pdata[0])->count;
    if (locator.output && census && !observed) {
        unread_cues_add(&locator);
        dependence_cues_add(&locator);
        contrast_cues_add(&locator);
    }
    name_lines(&locator);
}
