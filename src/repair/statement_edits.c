#include "repair/generators.h"

#include "repair/syntax_query.h"

#include <string.h>

#define BARRIER "__syncthreads();"

enum {
    MAX_MOVED_WEIGHT = 60
};

static SourceLocation location_at(const SyntaxNode *node, int offset)
{
    const CodeFile *file = node->function->file;
    return (SourceLocation){.file = file->path, .line = code_file_line(file, offset)};
}

/* A place in a block: after one of its statements, or at its start for -1. */
typedef struct {
    const SyntaxNode *block;
    int index;
} Gap;

static Gap gap_after(const SyntaxNode *statement)
{
    while (statement->parent->kind == SYNTAX_STATEMENT)
        statement = statement->parent;
    guint index = 0;
    g_ptr_array_find(statement->parent->children, statement, &index);
    return (Gap){.block = statement->parent->kind == SYNTAX_BLOCK ? statement->parent : NULL,
                 .index = (int)index};
}

static Gap gap_before(const SyntaxNode *statement)
{
    Gap gap = gap_after(statement);
    gap.index--;
    return gap;
}

static int gap_offset(Gap gap)
{
    return gap.index < 0 ? gap.block->start + 1 : syntax_child(gap.block, gap.index)->after;
}

/* The mutant has no site if the statement cannot go there. */
static Mutant insertion(Mutants *mutants, Gap gap, const char *statement, SourceEdit *edit)
{
    if (!gap.block)
        return (Mutant){0};
    const SyntaxNode *before = syntax_child(gap.block, gap.index),
                     *node = before ? before : gap.block;
    char last = node->function->file->code[gap_offset(gap) - 1];
    if (!strchr(";{}", last) || node->kind == SYNTAX_JUMP)
        return (Mutant){0};
    *edit = mutant_insert(node, !before, statement);
    return (Mutant){.part.site = schema_add(mutants->schema, before ? EDIT_INSERTION : EDIT_FIRST,
                                            node, g_intern_string(statement)),
                    .edits = edit,
                    .edit_count = 1,
                    .location = location_at(node, gap_offset(gap) - 1)};
}

static bool is_barrier(const SyntaxNode *node)
{
    return node && node->kind == SYNTAX_CALL && syntax_is_named(node, "__syncthreads");
}

static bool uses_shared_memory(const SyntaxFunction *function)
{
    SYNTAX_EACH (node, function->body)
        if (node->is_shared || is_barrier(node))
            return true;
    return false;
}

static bool touches_memory(const SyntaxNode *statement)
{
    SYNTAX_EACH (node, statement)
        if (node->kind == SYNTAX_SUBSCRIPT || node->kind == SYNTAX_CALL ||
            node->kind == SYNTAX_OTHER || syntax_is_named(node, "*"))
            return true;
    return false;
}

/* `mutant` inserts a copy of the statement. */
static void add_move(Mutants *mutants, Mutant mutant, const SyntaxNode *statement, float cost)
{
    const EditSite *guard = schema_find(mutants->schema, EDIT_GUARD, statement);
    if (!mutant.part.site || !guard || statement->parent->kind != SYNTAX_BLOCK)
        return;
    SourceEdit edits[] = {mutant.edits[0], mutant_delete(statement)};
    mutant.second = &(MutantPart){.site = guard, .code = "0"};
    mutant.edits = edits;
    mutant.edit_count = 2;
    mutant.cost = cost;
    mutant.location = syntax_location(statement);
    mutants_add(mutants, mutant);
}

/* The loops and branches around a node, with those around the first call of its function. */
static int depth_of(const Syntax *syntax, const SyntaxNode *node)
{
    int depth = 0;
    for (const SyntaxNode *outer = node; outer; outer = outer->parent)
        depth += outer->kind == SYNTAX_LOOP || outer->kind == SYNTAX_IF;
    for (guint i = 0; syntax->functions->pdata[i] != node->function; i++)
        SYNTAX_EACH (call, ((const SyntaxFunction *)syntax->functions->pdata[i])->body)
            if (call->kind == SYNTAX_CALL && call->name == node->function->name)
                return depth + depth_of(syntax, call);
    return depth;
}

static void add_barriers(Mutants *mutants, const SyntaxNode *block)
{
    if (!uses_shared_memory(block->function))
        return;
    /* A barrier in an inner loop works as well as one outside it, and costs more. */
    const float cost = 0.7F + 0.3F * (float)depth_of(mutants->schema->syntax, block);
    for (int i = block->parent && block->parent->kind == SYNTAX_LOOP ? -1 : 0;
         i < (int)block->children->len; i++) {
        const SyntaxNode *before = syntax_child(block, i), *after = syntax_child(block, i + 1);
        if (is_barrier(before) || is_barrier(after) || (before && !touches_memory(before)) ||
            (!after && !block->parent))
            continue;
        SourceEdit edit;
        Mutant mutant = insertion(mutants, (Gap){.block = block, .index = i}, BARRIER, &edit);
        /* One between two passes of a loop goes at either end of its body. */
        bool is_at_end = block->parent && block->parent->kind == SYNTAX_LOOP && (!before || !after);
        mutant.cost = cost - (is_at_end ? 0.2F : 0) + (before ? 0 : 0.05F);
        if (mutant.part.site)
            mutants_add(mutants, mutant);
        SYNTAX_EACH (old, block)
            if (is_barrier(old))
                add_move(mutants, mutant, old, old->parent == block ? 3.5F : 1.4F);
    }
}

static void move_to(Mutants *mutants, const SyntaxNode *statement, Gap gap, float cost)
{
    if (!gap.block || gap.index < -1 || gap.index >= (int)gap.block->children->len ||
        !syntax_can_move(statement, gap.block, gap_offset(gap)))
        return;
    SourceEdit edit;
    add_move(mutants, insertion(mutants, gap, term_word("%s;", statement->text).text, &edit),
             statement, cost);
}

static const SyntaxNode *body_block(const SyntaxNode *statement)
{
    while (statement && statement->kind == SYNTAX_STATEMENT)
        statement = syntax_last_child(statement);
    const SyntaxNode *body =
        statement && (statement->kind == SYNTAX_LOOP || statement->kind == SYNTAX_IF)
            ? syntax_last_child(statement)
            : NULL;
    return body && body->kind == SYNTAX_BLOCK ? body : NULL;
}

static void add_moves(Mutants *mutants, const SyntaxNode *statement)
{
    const SyntaxNode *block = statement->parent;
    if (block->kind != SYNTAX_BLOCK || statement->weight > MAX_MOVED_WEIGHT ||
        is_barrier(statement))
        return;
    int index = gap_after(statement).index, last = (int)block->children->len - 1;
    move_to(mutants, statement, (Gap){.block = block, .index = index + 1}, 4.5F);
    move_to(mutants, statement, (Gap){.block = block, .index = index - 2}, 4.6F);
    if (index + 1 < last)
        move_to(mutants, statement, (Gap){.block = block, .index = last}, 5);
    if (block->parent && body_block(block->parent) == block && index == last)
        move_to(mutants, statement, gap_after(block->parent), 4.5F);
    if (block->parent && body_block(block->parent) == block && index == 0)
        move_to(mutants, statement, gap_before(block->parent), 4.5F);
    const SyntaxNode *previous = body_block(syntax_child(block, index - 1));
    if (previous)
        move_to(mutants, statement,
                (Gap){.block = previous, .index = (int)previous->children->len - 1}, 5);
}

/* It was declared just before, so an edit of its initial value would do the same. */
static bool is_fresh(const SyntaxNode *sum, Gap gap)
{
    const SyntaxNode *variable = sum->kind == SYNTAX_NAME ? syntax_variable(sum) : NULL;
    return variable && variable->type && !variable->is_shared && variable->parent &&
           variable->parent == syntax_child(gap.block, gap.index);
}

/* A sum is set to zero before each loop around the statement that adds to it. */
static void add_resets(Mutants *mutants, const SyntaxNode *assignment)
{
    const SyntaxNode *sum = syntax_child(assignment, 0), *term = syntax_child(assignment, 1);
    bool is_extreme = syntax_is_named(assignment, "=") && sum->type == NUMBER_REAL &&
                      term->kind == SYNTAX_CALL && strstr(term->name, "max") && term->text &&
                      sum->text && strstr(term->text, sum->text);
    if ((!syntax_is_named(assignment, "+= -=") && !is_extreme) || !sum->type || !sum->is_pure)
        return;
    for (const SyntaxNode *loop = assignment; loop->parent; loop = loop->parent) {
        Gap gap = gap_before(loop);
        if (loop->kind != SYNTAX_LOOP || !gap.block || is_fresh(sum, gap) ||
            !syntax_can_move(sum, gap.block, gap_offset(gap)))
            continue;
        SourceEdit edit;
        Mutant mutant =
            insertion(mutants, gap,
                      term_word("%s = %s;", sum->text, is_extreme ? "-INFINITY" : "0").text, &edit);
        mutant.cost = 2.9F;
        mutant.location = syntax_location(assignment);
        if (mutant.part.site)
            mutants_add(mutants, mutant);
    }
}

static bool is_factor(const SyntaxNode *variable)
{
    const SyntaxNode *value = syntax_child(variable, 0);
    return variable->kind == SYNTAX_VARIABLE && variable->type == NUMBER_REAL && value &&
           value->text && strstr(value->text, "exp");
}

/* `code` scales a sum, and lacks only the factor. */
static void scale_before(Mutants *mutants, Gap gap, const char *code)
{
    for (int i = 0; i <= gap.index; i++) {
        const SyntaxNode *statement = syntax_child(gap.block, i);
        for (int n = 0; statement->kind == SYNTAX_DECLARATION && syntax_child(statement, n); n++) {
            const SyntaxNode *variable = syntax_child(statement, n);
            if (!is_factor(variable))
                continue;
            SourceEdit edit;
            Mutant mutant =
                insertion(mutants, gap, term_word("%s%s;", code, variable->name).text, &edit);
            mutant.cost = 2.5F;
            if (mutant.part.site)
                mutants_add(mutants, mutant);
        }
    }
}

static bool takes(const SyntaxNode *call, const SyntaxNode *argument)
{
    for (int i = 0; call->kind == SYNTAX_CALL && syntax_child(call, i); i++)
        if (syntax_child(call, i)->text == argument->text)
            return true;
    return false;
}

/* A running sum is scaled before a loop adds more to it, as when a running maximum has risen. */
static void add_rescales(Mutants *mutants, const SyntaxNode *assignment)
{
    const SyntaxNode *sum = syntax_child(assignment, 0);
    /* A matrix instruction takes its sum as an argument. */
    bool adds = syntax_is_named(assignment, "+=") ||
                (!sum->type && takes(syntax_child(assignment, 1), sum));
    if (!adds || !g_regex_match_simple("\\b(?:float|double)\\b(?! \\*)", sum->spelling, 0, 0) ||
        !sum->is_pure || !sum->text)
        return;
    g_autoptr(GString) code = g_string_new(NULL);
    g_string_printf(code, "%s *= ", sum->text);
    for (const SyntaxNode *loop = assignment; loop->parent; loop = loop->parent) {
        if (loop->kind != SYNTAX_LOOP)
            continue;
        const SyntaxNode *first = syntax_child(loop, 0);
        const SyntaxNode *counter =
            first->kind == SYNTAX_DECLARATION ? syntax_child(first, 0) : NULL;
        bool indexes_sum = false;
        SYNTAX_EACH (name, sum)
            indexes_sum |= counter && name->text == counter->name;
        const char *header =
            code_file_flat(loop->function->file, loop->start, syntax_last_child(loop)->start);
        if (indexes_sum && !header)
            return;
        if (indexes_sum)
            g_string_prepend(code, header);
        Gap gap = gap_before(loop);
        if (gap.block && (strstr(code->str, "for") == code->str ||
                          syntax_can_move(sum, gap.block, gap_offset(gap))))
            scale_before(mutants, gap, code->str);
    }
}

static void add_initial_value(Mutants *mutants, const SyntaxNode *variable)
{
    const SyntaxNode *declaration = variable->parent, *value = syntax_child(variable, 0);
    bool is_array = g_str_has_suffix(variable->spelling, "]");
    if ((value && value->start >= variable->name_end) || variable->is_shared ||
        (!variable->type && !is_array) || declaration->parent->kind != SYNTAX_BLOCK)
        return;
    const char *code =
        term_word("__builtin_memset(&%s, 0, sizeof %s);", variable->name, variable->name).text;
    SourceEdit edit = {.file = variable->function->file->path,
                       .start = variable->end,
                       .end = variable->end,
                       .text = is_array ? " = {}" : " = 0"};
    const EditSite *site = schema_add(mutants->schema, EDIT_INSERTION, declaration, code);
    if (site)
        mutants_add(mutants, (Mutant){.part.site = site,
                                      .edits = &edit,
                                      .edit_count = 1,
                                      .cost = 1.5F,
                                      .location = syntax_location(variable)});
}

/* Where a branch stores a value, the threads that skip it store a neutral one. */
static void add_else(Mutants *mutants, const SyntaxNode *branch, const SyntaxNode *body)
{
    const SyntaxNode *condition = syntax_child(branch, 0);
    const SyntaxNode *store = body->kind == SYNTAX_BLOCK ? syntax_last_child(body) : body;
    if (!store || store->kind != SYNTAX_ASSIGNMENT || !syntax_is_named(store, "=") ||
        !condition->is_pure || !condition->text)
        return;
    const SyntaxNode *target = syntax_child(store, 0);
    if (!target->type || !target->is_pure || !syntax_can_move(target, branch, branch->start))
        return;
    for (int i = 0; i <= (target->type == NUMBER_REAL); i++) {
        const char *fill = term_word("%s = %s;", target->text, i ? "-INFINITY" : "0").text;
        SourceEdit edit;
        Mutant mutant = insertion(mutants, gap_after(branch),
                                  term_word("if (!(%s)) %s", condition->text, fill).text, &edit);
        if (!mutant.part.site)
            continue;
        edit = mutant_insert(branch, false, term_word("else %s", fill).text);
        mutant.cost = 2.9F;
        mutants_add(mutants, mutant);
    }
}

static void edit_branch(Mutants *mutants, const SyntaxNode *branch)
{
    const SyntaxNode *condition = syntax_child(branch, 0), *body = syntax_child(branch, 1);
    if (branch->children->len != 2 || condition->position != POSITION_CONDITION || !condition->type)
        return;
    add_else(mutants, branch, body);
    const CodeFile *file = branch->function->file;
    SourceEdit edits[] = {
        mutant_delete(branch),
        {.file = file->path, .start = branch->start, .end = body->start, .text = ""}};
    /* Removing a needless branch goes before most edits that only make its condition false. */
    for (int always = 0; always <= 1; always++) {
        const EditSite *site =
            schema_add(mutants->schema, EDIT_ALTERNATIVE, condition, always ? "true" : "false");
        if (site)
            mutants_add(mutants, (Mutant){.part.site = site,
                                          .edits = &edits[always],
                                          .edit_count = 1,
                                          .cost = always ? 4.5F : 2.8F,
                                          .location = syntax_location(branch)});
    }
}

/* Between return, break and continue. */
static void edit_jump(Mutants *mutants, const SyntaxNode *jump)
{
    const SyntaxNode *loop = jump;
    while (loop && loop->kind != SYNTAX_LOOP && loop->kind != SYNTAX_LAMBDA)
        loop = loop->parent;
    if (!loop || loop->kind != SYNTAX_LOOP || jump->children->len || !jump->text)
        return;
    for (int i = 0; i <= 1; i++) {
        const char *other = i ? "break" : "continue";
        const EditSite *site = g_str_equal(other, jump->text)
                                   ? NULL
                                   : schema_add(mutants->schema, EDIT_JUMP, jump, other);
        SourceEdit edit = {.file = jump->function->file->path,
                           .start = jump->start,
                           .end = jump->end,
                           .text = other};
        if (site)
            mutants_add(mutants, (Mutant){.part.site = site,
                                          .edits = &edit,
                                          .edit_count = 1,
                                          .cost = 3,
                                          .location = syntax_location(jump)});
    }
}

void statement_edits_add(Mutants *mutants, const SyntaxNode *node)
{
    if (node->kind == SYNTAX_BLOCK)
        add_barriers(mutants, node);
    else if (node->kind == SYNTAX_IF)
        edit_branch(mutants, node);
    else if (node->kind == SYNTAX_JUMP)
        edit_jump(mutants, node);
    else if (node->kind == SYNTAX_VARIABLE && node->parent &&
             node->parent->kind == SYNTAX_DECLARATION)
        add_initial_value(mutants, node);
    if (node->position != POSITION_STATEMENT || !syntax_is_expression(node))
        return;
    add_moves(mutants, node);
    if (node->kind != SYNTAX_ASSIGNMENT)
        return;
    add_resets(mutants, node);
    add_rescales(mutants, node);
}
