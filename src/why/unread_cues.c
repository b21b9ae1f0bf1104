/* What the kernel is given and never reads. */
#include "why/cues.h"

#include "diagnose/context.h"
#include "search/search.h"

#include <math.h>

static bool is_loaded(const Census *census, int spec)
{
    int64_t count;
    const TraceTouch *touches = census_touches(census, &count);
    for (int64_t i = 0; i < count; i++)
        if (touches[i].tensor == spec)
            return true;
    return count >= TRACE_MAX_TOUCHES; /* then it may be, later */
}

/* The smallest sizes may leave nothing to read. */
static bool is_loaded_in_original(const Locator *locator, int spec)
{
    Inquiry *inquiry = locator->inquiry;
    if (!inquiry->explanation->changes)
        return false;
    bool is_cheap = context_cost(inquiry->original->problem, &inquiry->small->device) < SMALL_COST;
    g_autoptr(Census) census = is_cheap ? census_take(inquiry, inquiry->original) : NULL;
    return !census || is_loaded(census, spec);
}

/* Whether the reference's answer changes when the input is zero, which suits indices too. */
static bool matters(const Locator *locator, const TensorSpec *input)
{
    Inquiry *inquiry = locator->inquiry;
    g_autoptr(Case) zeroed = search_with_generator(inquiry->small->origin, input, "zeros");
    g_autoptr(Result) result = inquiry_run(inquiry, inquiry->runner, zeroed, false);
    const Comparison *before = locator->output;
    for (guint i = 0; result && before->first.flat >= 0 && i < result->outputs->len; i++) {
        const Comparison *after = result->outputs->pdata[i];
        if (g_str_equal(after->spec->name, before->spec->name))
            return fabs(comparison_element(after, before->first.flat).want - before->first.want) >
                   0;
    }
    return false;
}

/* The loads that never ran, with their guards; and any pointer that is set to null. */
static void add_input(Locator *locator, int spec)
{
    const Outline *outline = locator->outline;
    const char *name = locator->census->trace->problem->tensors[spec].name;
    Cue *cue = cue_add(locator, "slice", BASIS_PATTERN, 0.1);
    g_autoptr(GArray) loads = cue_accesses(locator, spec, false);
    for (guint i = 0; i < loads->len; i++) {
        const TensorAccess *load = &g_array_index(loads, TensorAccess, i);
        cue_raise(cue, load->statement, 0.7);
        slice_control(outline, load->statement, 1, cue->scores);
    }
    for (int i = 0; i < locator->statement_count; i++) {
        const Statement *statement = outline_statement(outline, i);
        if (slice_has(outline, statement->span, "nullptr NULL"))
            cue_raise(cue, i, slice_has(outline, statement->span, "== !=") ? 0.5 : 1);
    }
    for (int i = 0; i < locator->statement_count; i++)
        locator->has_unread |= cue->scores[i] > 0;
    cue_say(cue, "The reference uses %s, which is never read, and this line may be the reason.",
            name);
    inquiry_add_note(locator->inquiry, "The kernel never reads the input %s.", name);
}

static bool launches(const KernelSpec *kernel, const StepSpec *step, const char *name)
{
    if (step->kind != STEP_SPEC_LAUNCH)
        return false;
    const char *entry = kernel->sources[step->source].entries[step->entry];
    return g_str_has_prefix(entry, name) && strchr("<", entry[strlen(name)]);
}

/* A parameter with no name is listed under its type. */
static bool is_named(const Outline *outline, int parameter)
{
    int token = outline_symbol(outline, parameter)->token;
    return outline_token(outline, token)->is_name &&
           !lexer_is_among(outline_token(outline, token - 1)->text, "( , const unsigned ::");
}

static void note_parameters(const Locator *locator)
{
    const Outline *outline = locator->outline;
    g_autofree int *mentions = g_new0(int, outline->symbols->len + 1);
    for (int at = 0; at < (int)outline->lexemes->len; at++)
        mentions[outline_token(outline, at)->variable + 1]++;
    const KernelSpec *kernel = &locator->inquiry->small->problem->kernel;
    for (int i = 0; i < (int)outline->symbols->len; i++) {
        const Symbol *function = outline_symbol(outline, i);
        bool is_launched = false;
        for (int n = 0; n < kernel->step_count; n++)
            is_launched |= launches(kernel, &kernel->steps[n], function->name);
        for (int n = 0; is_launched && n < function->parameter_count; n++)
            if (mentions[function->first_parameter + n + 1] == 1 &&
                is_named(outline, function->first_parameter + n))
                inquiry_add_note(locator->inquiry, "The body of %s never names its parameter %s.",
                                 function->name,
                                 outline_symbol(outline, function->first_parameter + n)->name);
    }
}

void unread_cues_add(Locator *locator)
{
    const Problem *problem = locator->census->trace->problem;
    for (int spec = 0; spec < problem->tensor_count; spec++) {
        const TensorSpec *input = &problem->tensors[spec];
        if (input->role == ROLE_INPUT && !input->of_reference &&
            !is_loaded(locator->census, spec) && !is_loaded_in_original(locator, spec) &&
            matters(locator, input)) {
            add_input(locator, spec);
            return;
        }
    }
    note_parameters(locator);
}
