/* A fault is often written twice, as for rows and then for columns. So an edit of a statement is
 * also made, in the same place, in the statements after it that have the same form.
 * Or a statement is copied, and the copy is never changed. */
#include "repair/generators.h"

#include "repair/syntax_query.h"

#include <string.h>

enum {
    MAX_DISTANCE = 8, /* lines */
    MIN_WEIGHT = 3,
    MAX_TWINS = 20000,
};

#define TWIN_COST 1.5F
#define MOST_COST 7.0F /* of an edit that is repeated */

static bool is_alike(const SyntaxNode *a, const SyntaxNode *b)
{
    return a->kind == b->kind && a->type == b->type && a->children->len == b->children->len &&
           (a->kind == SYNTAX_NAME || a->kind == SYNTAX_LITERAL || a->name == b->name);
}

/* Counts the nodes that match from the top down, and pairs them in `twins` unless that is NULL. */
static int match(const SyntaxNode *a, const SyntaxNode *b, GHashTable *twins)
{
    if (!is_alike(a, b))
        return 0;
    if (twins)
        g_hash_table_insert(twins, (void *)a, (void *)b);
    int count = 1;
    for (int i = 0; syntax_child(a, i); i++)
        count += match(syntax_child(a, i), syntax_child(b, i), twins);
    return count;
}

/* The share of the larger one's nodes that match. */
static double likeness(const SyntaxNode *a, const SyntaxNode *b)
{
    int larger = MAX(match(a, a, NULL), match(b, b, NULL));
    bool is_near = a->function == b->function && a->end <= b->start &&
                   syntax_location(b).line - syntax_location(a).line <= MAX_DISTANCE;
    return is_near && larger >= MIN_WEIGHT && a->position == b->position
               ? (double)match(a, b, NULL) / larger
               : 0;
}

/* From each node to the one in its place in the statement that is most like its own. */
static GHashTable *find_twins(const Schema *schema)
{
    GHashTable *twins = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) statements = g_ptr_array_new();
    for (guint i = 0; i < schema->sites->len; i++)
        if (((const EditSite *)schema->sites->pdata[i])->kind == EDIT_FRAME)
            g_ptr_array_add(statements, (void *)((const EditSite *)schema->sites->pdata[i])->node);
    for (guint i = 0; i < statements->len; i++) {
        const SyntaxNode *best = NULL;
        double most = 0.5;
        for (guint n = 0; n < statements->len; n++) {
            double own = likeness(statements->pdata[i], statements->pdata[n]);
            best = own > most ? statements->pdata[n] : best;
            most = MAX(most, own);
        }
        if (best)
            match(statements->pdata[i], best, twins);
    }
    return twins;
}

/* As pad_w and pad_h do, or threadIdx.x and threadIdx.y. */
static bool differ_in_one_letter(const char *a, const char *b)
{
    int count = 0;
    for (; *a && *b; a++, b++)
        count += *a != *b;
    return count == 1 && !*a && !*b;
}

static bool are_paired(GHashTable *twins, const SyntaxNode *statement, const char *a, const char *b)
{
    SYNTAX_EACH (node, statement) {
        const SyntaxNode *twin = node->text == a ? g_hash_table_lookup(twins, node) : NULL;
        if (twin && twin->text == b)
            return true;
    }
    return strlen(a) > 2 && differ_in_one_letter(a, b);
}

static void add_twin(Mutants *mutants, Mutant mutant, const MutantPart *second)
{
    mutant.second = second;
    mutant.twin = syntax_location(second->site->node);
    mutant.cost += TWIN_COST;
    mutants_add(mutants, mutant);
}

/* In a run of three or more like statements, all of them. */
static void repeat_throughout(Mutants *mutants, GHashTable *twins, Mutant mutant, MutantPart second)
{
    GPtrArray *others = NULL;
    for (const SyntaxNode *node = g_hash_table_lookup(twins, second.site->node); node;
         node = g_hash_table_lookup(twins, node)) {
        const EditSite *site = schema_find(mutants->schema, second.site->kind, node);
        if (!site ||
            (strchr(second.code, 'a') &&
             !memchr(site->frame->in_scope->data, second.operands[0], site->frame->in_scope->len)))
            break;
        others = others ? others : arena_pointers(mutants->arena);
        g_ptr_array_add(others, (void *)site);
    }
    second.others = others;
    if (others)
        add_twin(mutants, mutant, &second);
}

static void repeat_formula(Mutants *mutants, GHashTable *twins, Mutant mutant,
                           const SyntaxNode *twin)
{
    MutantPart second = mutant.part;
    second.site = schema_find(mutants->schema, mutant.part.site->kind, twin);
    if (!second.site || strchr(second.code, 'b'))
        return;
    if (!strchr(second.code, 'a')) {
        add_twin(mutants, mutant, &second);
        repeat_throughout(mutants, twins, mutant, second);
        return;
    }
    const EditSite *frame = second.site->frame;
    const Operand *own = operand_at(frame->operands, mutant.part.operands[0]);
    for (guint i = 0; i < frame->in_scope->len && !own->load; i++) {
        const Operand *other = operand_at(frame->operands, frame->in_scope->data[i]);
        second.operands[0] = frame->in_scope->data[i];
        if (other == own ||
            (!other->load && other->type == own->type &&
             are_paired(twins, mutant.part.site->frame->node, own->text, other->text)))
            add_twin(mutants, mutant, &second);
        if (other == own)
            repeat_throughout(mutants, twins, mutant, second);
    }
}

/* Like nodes are offered like alternatives in the same order. */
static void repeat_alternatives(Mutants *mutants, const GArray *own, const GArray *others)
{
    for (guint i = 0; others && own->len == others->len && i < own->len; i++) {
        Mutant mutant = g_array_index(own, Mutant, i);
        const Mutant *other = &g_array_index(others, Mutant, i);
        const SourceEdit edits[] = {mutant.edits[0], other->edits[0]};
        mutant.edits = edits;
        mutant.edit_count = 2;
        add_twin(mutants, mutant, &other->part);
    }
}

void twin_edits_add(Mutants *mutants)
{
    g_autoptr(GHashTable) twins = find_twins(mutants->schema);
    g_autoptr(GHashTable) alternatives =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    const guint count = mutants->items->len;
    for (guint i = 0; i < count && mutants->items->len < count + MAX_TWINS; i++) {
        Mutant mutant = g_array_index(mutants->items, Mutant, i);
        const EditSite *site = mutant.part.site;
        if (!site || mutant.second || mutant.part.others || mutant.cost > MOST_COST)
            continue;
        const SyntaxNode *twin = g_hash_table_lookup(twins, site->node);
        if (twin && !mutant.edits)
            repeat_formula(mutants, twins, mutant, twin);
        /* The others remove a branch. */
        if (site->kind != EDIT_ALTERNATIVE || !*mutant.edits[0].text ||
            mutant.edits[0].end > site->node->parent->end)
            continue;
        if (!g_hash_table_contains(alternatives, site->node)) {
            g_hash_table_insert(alternatives, (void *)site->node,
                                g_array_new(FALSE, FALSE, sizeof(Mutant)));
            g_ptr_array_add(nodes, (void *)site->node);
        }
        g_array_append_val(g_hash_table_lookup(alternatives, site->node), mutant);
    }
    for (guint i = 0; i < nodes->len; i++)
        repeat_alternatives(
            mutants, g_hash_table_lookup(alternatives, nodes->pdata[i]),
            g_hash_table_lookup(alternatives, g_hash_table_lookup(twins, nodes->pdata[i])));
}

static const char *code_of(const SyntaxNode *node)
{
    return code_file_flat(node->function->file, node->start, node->end);
}

static bool is_copy(const SyntaxNode *statement)
{
    const SyntaxNode *block = statement->parent;
    if (!block || block->kind != SYNTAX_BLOCK ||
        (statement->kind != SYNTAX_ASSIGNMENT && statement->kind != SYNTAX_IF))
        return false;
    for (int i = 0; syntax_child(block, i) != statement; i++)
        if (code_of(statement) && code_of(syntax_child(block, i)) == code_of(statement))
            return true;
    return false;
}

static void rename_variable(Mutants *mutants, const SyntaxNode *statement, const char *old,
                            const char *new)
{
    g_autoptr(GArray) edits = g_array_new(FALSE, FALSE, sizeof(SourceEdit));
    SYNTAX_EACH (name, statement) {
        SourceEdit edit = {.file = name->function->file->path,
                           .start = name->start,
                           .end = name->end,
                           .text = new};
        if (name->kind == SYNTAX_NAME && name->text == old)
            g_array_append_val(edits, edit);
    }
    mutants_add(mutants, (Mutant){.edits = (const SourceEdit *)(void *)edits->data,
                                  .edit_count = (int)edits->len,
                                  .cost = 3.5F,
                                  .location = syntax_location(statement)});
}

void twin_edits_add_renamings(Mutants *mutants, const SyntaxNode *statement)
{
    if (!is_copy(statement))
        return;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    SYNTAX_EACH (name, statement) {
        const SyntaxNode *own = name->kind == SYNTAX_NAME ? syntax_variable(name) : NULL;
        if (!own || own->name != name->text || strlen(own->name) < 2 ||
            !g_hash_table_add(seen, (void *)own))
            continue;
        const GPtrArray *nodes = statement->function->nodes;
        for (guint i = 0; i < nodes->len; i++) {
            const SyntaxNode *other = nodes->pdata[i];
            if (other->kind == SYNTAX_VARIABLE && other->spelling == own->spelling &&
                differ_in_one_letter(own->name, other->name) &&
                syntax_look_up(statement, statement->start, other->name) == other)
                rename_variable(mutants, statement, own->name, other->name);
        }
    }
}
