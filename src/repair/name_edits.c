#include "repair/generators.h"

#include "repair/syntax_query.h"

#include <math.h>
#include <string.h>

enum {
    MAX_SUBSET_USES = 4
};

static bool is_name(const EditSite *site)
{
    return site->kind == EDIT_VALUE && site->node->kind == SYNTAX_NAME;
}

/* The operand that is this name, or -1. */
static int operand_of(const EditSite *frame, const SyntaxNode *name)
{
    for (guint i = 0; i < frame->in_scope->len; i++)
        if (operand_at(frame->operands, frame->in_scope->data[i])->text == name->text)
            return frame->in_scope->data[i];
    return -1;
}

/* The uses whose bits are set. */
static MutantPart part_of(Mutants *mutants, const GPtrArray *uses, guint64 bits, const char *code)
{
    GPtrArray *others = arena_pointers(mutants->arena);
    for (guint i = 0; i < uses->len; i++)
        if (i >= 64 || bits >> i & 1)
            g_ptr_array_add(others, uses->pdata[i]);
    return (MutantPart){.site = g_ptr_array_steal_index(others, 0), .others = others, .code = code};
}

static void replace_uses(Mutants *mutants, const GPtrArray *uses)
{
    const EditSite *first = uses->pdata[0], *frame = first->frame;
    guint64 all = uses->len < 64 ? (UINT64_C(1) << uses->len) - 1 : UINT64_MAX;
    for (guint64 bits = all; bits && (bits == all || uses->len <= MAX_SUBSET_USES); bits--) {
        if (!(bits & (bits - 1)))
            continue;
        Mutant mutant = {.part = part_of(mutants, uses, bits, "a"),
                         .cost = bits == all ? 4 : 4.5F,
                         .location = syntax_location(first->node)};
        for (guint i = 0; i < frame->in_scope->len; i++) {
            const Operand *operand = operand_at(frame->operands, frame->in_scope->data[i]);
            mutant.part.operands[0] = frame->in_scope->data[i];
            if (operand->type == first->node->type && !operand->load &&
                operand->text != first->node->text)
                mutants_add(mutants, mutant);
        }
    }
}

static void exchange_names(Mutants *mutants, const GPtrArray *one, const GPtrArray *other)
{
    const EditSite *first = one->pdata[0], *second = other->pdata[0];
    int a = operand_of(first->frame, first->node), b = operand_of(first->frame, second->node);
    if (a < 0 || b < 0 || first->node->type != second->node->type)
        return;
    MutantPart parts[] = {part_of(mutants, one, UINT64_MAX, "a"),
                          part_of(mutants, other, UINT64_MAX, "a")};
    parts[0].operands[0] = b;
    parts[1].operands[0] = a;
    mutants_add(mutants, (Mutant){.part = parts[0],
                                  .second = &parts[1],
                                  .cost = 3.8F,
                                  .location = syntax_location(first->node)});
}

/* From row * width + column to column * height + row. */
static void transpose(Mutants *mutants, const EditSite *site)
{
    const SyntaxNode *node = site->node, *product = syntax_child(node, 0);
    if (node->kind != SYNTAX_BINARY || !syntax_is_named(node, "+") || node->type != NUMBER_INTEGER)
        return;
    bool is_first = product->kind == SYNTAX_BINARY;
    product = syntax_child(node, !is_first);
    if (product->kind != SYNTAX_BINARY || !syntax_is_named(product, "*"))
        return;
    int row = operand_of(site->frame, syntax_child(product, 0)),
        column = operand_of(site->frame, syntax_child(node, is_first));
    for (guint i = 0; row >= 0 && column >= 0 && i < site->frame->in_scope->len; i++) {
        unsigned char height = site->frame->in_scope->data[i];
        const Operand *operand = operand_at(site->frame->operands, height);
        if (operand->type == NUMBER_INTEGER && !operand->load &&
            !operand_at(site->frame->operands, row)->load)
            mutants_add(
                mutants,
                (Mutant){.part = {.site = site, .code = "ab*c+", .operands = {column, height, row}},
                         .cost = operand->is_uniform ? 4.5F : 6,
                         .location = syntax_location(node)});
    }
}

static void add_use(GPtrArray *groups, const EditSite *site,
                    bool (*alike)(const SyntaxNode *, const SyntaxNode *))
{
    guint i = 0;
    while (i < groups->len &&
           !alike(((const EditSite *)((GPtrArray *)groups->pdata[i])->pdata[0])->node, site->node))
        i++;
    if (i == groups->len)
        g_ptr_array_add(groups, g_ptr_array_new());
    g_ptr_array_add(groups->pdata[i], (void *)site);
}

static bool same_text(const SyntaxNode *a, const SyntaxNode *b)
{
    return a->text == b->text;
}

/* The uses of each name in a part of a statement. */
static GPtrArray *group_names(const Mutants *mutants, const EditSite *frame, const SyntaxNode *part)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    SYNTAX_EACH (node, part) {
        const EditSite *site = schema_find(mutants->schema, EDIT_VALUE, node);
        if (site && site->frame == frame && is_name(site))
            add_use(groups, site, same_text);
    }
    return groups;
}

/* Whether some uses of a name are all that `groups` has of it. */
static bool are_all(const GPtrArray *uses, const GPtrArray *groups)
{
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *all = groups->pdata[i];
        if (all->pdata[0] == uses->pdata[0])
            return all->len == uses->len;
    }
    return false;
}

/* Only in one index, as in v[j] = a[j * 4 + lane]. `outer` has the whole statement's names. */
static void exchange_in_index(Mutants *mutants, const EditSite *frame, const SyntaxNode *index,
                              const GPtrArray *outer)
{
    g_autoptr(GPtrArray) groups = group_names(mutants, frame, index);
    for (guint i = 0; i < groups->len; i++)
        for (guint other = 0; other < i; other++)
            if (!are_all(groups->pdata[other], outer) || !are_all(groups->pdata[i], outer))
                exchange_names(mutants, groups->pdata[other], groups->pdata[i]);
}

static void edit_statement(Mutants *mutants, const EditSite *frame)
{
    g_autoptr(GPtrArray) groups = group_names(mutants, frame, frame->node);
    SYNTAX_EACH (node, frame->node) {
        const EditSite *site = schema_find(mutants->schema, EDIT_VALUE, node);
        if (site && site->frame == frame)
            transpose(mutants, site);
        if (node->kind == SYNTAX_SUBSCRIPT && syntax_child(node, 1))
            exchange_in_index(mutants, frame, syntax_child(node, 1), groups);
    }
    for (guint i = 0; i < groups->len; i++) {
        replace_uses(mutants, groups->pdata[i]);
        for (guint other = 0; other < i; other++)
            exchange_names(mutants, groups->pdata[other], groups->pdata[i]);
    }
}

static bool same_constant(const SyntaxNode *a, const SyntaxNode *b)
{
    if (a->definition_file || b->definition_file)
        return a->definition_file == b->definition_file && a->definition == b->definition;
    return syntax_variable(a) == syntax_variable(b);
}

/* A schema cannot change a constant, so it changes every use that is not itself in a constant. */
static void edit_constant(Mutants *mutants, const GPtrArray *uses)
{
    static const char *const codes[] = {"e1+", "e1-", "e2*", "e2/", "e4*", "e4/"};
    const SyntaxNode *name = ((const EditSite *)uses->pdata[0])->node;
    const CodeFile *file = name->definition_file;
    Mutant mutant = {.part = part_of(mutants, uses, UINT64_MAX, NULL), .edit_count = 1};
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
        SourceEdit edit;
        mutant.part.code = codes[i];
        if (file) {
            int length = 0;
            double own = term_read_literal(file->text + name->definition, &length),
                   by = codes[i][1] - '0';
            const double numbers[] = {own + by, own - by, own * by, own / by};
            double number = numbers[strcspn("+-*/", codes[i] + 2)];
            edit = (SourceEdit){
                .file = file->path,
                .start = name->definition,
                .end = name->definition + length,
                .text = term_number(name->type == NUMBER_REAL ? number : floor(number), name->type)
                            .text};
            mutant.location =
                (SourceLocation){.file = file->path, .line = code_file_line(file, edit.start)};
        } else {
            const SyntaxNode *value = syntax_child(syntax_variable(name), 0);
            edit = mutant_replace(value, mutant_formula(&mutant.part, term_of(value), name->type));
            mutant.location = syntax_location(value);
        }
        mutant.edits = &edit;
        mutant.cost = (file ? 2.4F : 3.4F) + 0.15F * (float)i;
        mutants_add(mutants, mutant);
    }
}

static bool is_editable_constant(const SyntaxNode *name)
{
    const SyntaxNode *variable = syntax_variable(name);
    const SyntaxNode *value = variable && variable->is_constant ? syntax_child(variable, 0) : NULL;
    return name->type != NUMBER_BOOLEAN && (name->definition_file || (value && value->text));
}

void name_edits_add(Mutants *mutants)
{
    const GPtrArray *sites = mutants->schema->sites;
    g_autoptr(GPtrArray) constants =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < sites->len; i++) {
        const EditSite *site = sites->pdata[i];
        if (site->kind == EDIT_FRAME)
            edit_statement(mutants, site);
        else if (is_name(site) && is_editable_constant(site->node))
            add_use(constants, site, same_constant);
    }
    for (guint i = 0; i < constants->len; i++)
        edit_constant(mutants, constants->pdata[i]);
}
