#include "repair/candidates.h"

#include "repair/generators.h"
#include "repair/syntax_query.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NODES = 1800, /* that get sites, which the time to compile follows */
    MAX_EXCLUSIONS = 8,
    FAR = 1 << 20, /* lines */
};

#define SUSPECT_DISCOUNT 1.0
#define UNKNOWN_LINE 0.4 /* the weight of one that starts no statement */

static int used_axes(const KernelSpec *kernel_spec)
{
    int axes = 0;
    for (int i = 0; i < kernel_spec->step_count; i++)
        for (int axis = 0; axis < 3; axis++)
            axes |= (kernel_spec->steps[i].grid[axis] > 1 || kernel_spec->steps[i].block[axis] > 1)
                    << axis;
    return axes;
}

/* In lines, from the nearest suspect. */
static int distance_of(const SyntaxNode *node, const GArray *suspects)
{
    SourceLocation own = syntax_location(node);
    int least = FAR;
    for (guint i = 0; i < suspects->len; i++) {
        SourceLocation suspect = g_array_index(suspects, SuspectLine, i).location;
        if (suspect.file == own.file)
            least = MIN(least, abs(suspect.line - own.line));
    }
    return least;
}

static int nearest_first(const void *left, const void *right, void *suspects)
{
    return distance_of(*(SyntaxNode *const *)left, suspects) -
           distance_of(*(SyntaxNode *const *)right, suspects);
}

/* A builtin may need a constant as an argument, and clang does not take a site for one. */
static bool is_immediate(const SyntaxNode *node)
{
    while (node->parent && syntax_is_expression(node->parent) && node->parent->kind != SYNTAX_CALL)
        node = node->parent;
    if (!node->parent || node->parent->kind != SYNTAX_CALL ||
        !g_str_has_prefix(node->parent->name, "__builtin_"))
        return false;
    SYNTAX_EACH (name, node)
        if (name->kind == SYNTAX_NAME && !name->is_constant)
            return false;
    return true;
}

static GPtrArray *choose_nodes(Candidates *candidates)
{
    GPtrArray *nodes = g_ptr_array_new();
    const GPtrArray *functions = candidates->syntax->functions;
    for (guint i = 0; i < functions->len; i++)
        SYNTAX_EACH (node, ((const SyntaxFunction *)functions->pdata[i])->body)
            if (!is_immediate(node))
                g_ptr_array_add(nodes, (void *)node);
    if (nodes->len > MAX_NODES) {
        g_ptr_array_sort_with_data(nodes, nearest_first, (void *)candidates->options->suspects);
        g_ptr_array_set_size(nodes, MAX_NODES);
        candidates->is_cut = true;
    }
    return nodes;
}

Candidates *candidates_new(const MutantSearchOptions *options, Error **error)
{
    const Failure *failure = &options->checks->failure;
    if (!failure->small->device.emulated) {
        error_set(error, NO_LOCATION,
                  "edits are tried on the emulator, and it has not failed there");
        return NULL;
    }
    Syntax *syntax =
        runner_start(failure->runner, error)
            ? syntax_read(runner_device(failure->runner), &failure->small->problem->kernel,
                          options->is_editable, error)
            : NULL;
    if (!syntax)
        return NULL;
    g_autoptr(Candidates) candidates = g_new(Candidates, 1);
    *candidates =
        (Candidates){.options = options,
                     .syntax = syntax,
                     .schema = schema_new(syntax, used_axes(&failure->original->problem->kernel))};
    Mutants *mutants = candidates->mutants = mutants_new(candidates->schema);
    g_autoptr(GPtrArray) nodes = choose_nodes(candidates);
    if (!nodes->len) {
        error_set(error, NO_LOCATION, "the kernel's code is not in a HIP source of your own");
        return NULL;
    }
    for (guint i = 0; i < nodes->len; i++)
        formula_edits_add_sites(candidates->schema, nodes->pdata[i]);
    for (guint i = 0; i < nodes->len; i++) {
        statement_edits_add(mutants, nodes->pdata[i]);
        expression_edits_add(mutants, nodes->pdata[i]);
        twin_edits_add_renamings(mutants, nodes->pdata[i]);
    }
    name_edits_add(mutants);
    g_autoptr(GPtrArray) findings = g_ptr_array_new();
    g_ptr_array_extend(findings, failure->small->findings, NULL, NULL);
    g_ptr_array_extend(findings, failure->original->findings, NULL, NULL);
    for (guint i = 0; i < findings->len; i++) {
        FindingKind kind = ((const Finding *)findings->pdata[i])->kind;
        mutants->reads_unset |= kind == FINDING_UNINITIALIZED || kind == FINDING_STALE_OUTPUT;
    }
    declaration_edits_add(mutants, failure->small->problem, findings);
    return g_steal_pointer(&candidates);
}

void candidates_free(Candidates *candidates)
{
    mutants_free(candidates->mutants);
    schema_free(candidates->schema);
    syntax_free(candidates->syntax);
    g_free(candidates);
}

TrialCase *candidates_open(Candidates *candidates, Case *selected, Error **error)
{
    Schema *schema = candidates->schema;
    for (;;) {
        Error *failure = NULL;
        TrialCase *opened =
            trial_case_new(&candidates->options->checks->failure, selected, schema, &failure);
        if (opened)
            return opened;
        if (schema->excluded->len == MAX_EXCLUSIONS || !schema_exclude(schema, failure->location)) {
            error_pass(error, &failure);
            return NULL;
        }
        error_free(failure);
    }
}

void candidates_add_formulas(Candidates *candidates, const long long *visits, guint limit)
{
    candidates->is_cut |= !formula_edits_add(candidates->mutants, visits, limit);
    twin_edits_add(candidates->mutants);
}

int candidates_rank(const Candidates *candidates, const Mutant *mutant)
{
    const GArray *suspects = candidates->options->suspects;
    for (guint i = 0; i < suspects->len; i++) {
        SourceLocation suspect = g_array_index(suspects, SuspectLine, i).location;
        if (suspect.file == mutant->location.file && suspect.line == mutant->location.line)
            return (int)i;
    }
    return -1;
}

/* Such a statement is not in the line that it follows, so what is known of that says little. */
static bool only_adds(const Mutant *mutant)
{
    return mutant->edit_count == 1 && mutant->edits->start == mutant->edits->end &&
           strchr(mutant->edits->text, ';');
}

double candidates_cost(const Candidates *candidates, const Mutant *mutant)
{
    int rank = candidates_rank(candidates, mutant);
    if (rank < 0 || only_adds(mutant))
        return mutant->cost;
    return mutant->cost -
           SUSPECT_DISCOUNT *
               g_array_index(candidates->options->suspects, SuspectLine, rank).weight;
}

double candidates_line_cost(const Candidates *candidates, const Mutant *mutant)
{
    const GArray *lines = candidates->options->lines;
    double weight = 0;
    for (guint i = 0; i < lines->len; i++)
        if (location_same_line(g_array_index(lines, SuspectLine, i).location, mutant->location))
            weight = MAX(weight, g_array_index(lines, SuspectLine, i).weight);
    return -log(weight > 0 && !only_adds(mutant) ? weight : UNKNOWN_LINE);
}

Patch candidates_patch(const Candidates *candidates, const Mutant *mutant)
{
    g_autoptr(GArray) edits = mutant_edits(mutant);
    const GPtrArray *files = candidates->syntax->files;
    for (guint i = 0; i < files->len; i++)
        if (((const CodeFile *)files->pdata[i])->path == mutant->location.file)
            return patch_new(files->pdata[i], edits);
    g_assert_not_reached();
}
