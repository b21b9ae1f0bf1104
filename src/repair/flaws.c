#include "repair/flaws.h"

#include "repair/syntax_query.h"

#include <string.h>

enum {
    /* A clamp or a fallback of one line may have run only because of the fault. */
    FEW_DEAD_LINES = 1,
    FEW_REMOVED_LINES = 2,
};

static const SourceEdit *edit_at(const GArray *edits, guint index)
{
    return &g_array_index(edits, SourceEdit, index);
}

static bool is_replaced(const GArray *edits, const SyntaxNode *node)
{
    for (guint i = 0; i < edits->len; i++)
        if (edit_at(edits, i)->file == node->function->file->path &&
            edit_at(edits, i)->start <= node->start && node->end <= edit_at(edits, i)->end)
            return true;
    return false;
}

static bool brings_in(const GArray *edits, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("\\b\\Q%s\\E\\b", name);
    for (guint i = 0; i < edits->len; i++)
        if (g_regex_match_simple(pattern, edit_at(edits, i)->text, G_REGEX_RAW, 0))
            return true;
    return false;
}

/* Asking whether a pointer is null does not read what it points at. */
static bool only_tests(const SyntaxNode *name)
{
    const SyntaxNode *parent = name->parent;
    return (name->position == POSITION_CONDITION || syntax_is_named(parent, "! == != && ||") ||
            (parent->kind == SYNTAX_CONDITIONAL && syntax_child(parent, 0) == name));
}

/* A number may be there only for the sake of the fault, but an input seldom is. */
static const char *dropped_pointer(const SyntaxFunction *function, const GArray *edits)
{
    SYNTAX_EACH (name, function->body) {
        const SyntaxNode *variable =
            name->kind == SYNTAX_NAME && is_replaced(edits, name) ? syntax_variable(name) : NULL;
        if (!variable || variable->parent || !strchr(name->spelling, '*') ||
            brings_in(edits, name->text))
            continue;
        bool is_read = false;
        SYNTAX_EACH (other, function->body)
            is_read |= other->kind == SYNTAX_NAME && other->text == name->text &&
                       !is_replaced(edits, other) && !only_tests(other);
        if (!is_read)
            return name->text;
    }
    return NULL;
}

/* The node's code with the first edit, if that lies inside it, and with no white space. */
static char *edited_code(const SyntaxNode *node, const GArray *edits)
{
    const char *code = node->function->file->code;
    const SourceEdit *edit = edit_at(edits, 0);
    GString *text = g_string_new_len(code + node->start, node->end - node->start);
    if (edit->file == node->function->file->path && node->start <= edit->start &&
        edit->end <= node->end) {
        g_string_erase(text, edit->start - node->start, edit->end - edit->start);
        g_string_insert(text, edit->start - node->start, edit->text);
    }
    g_string_replace(text, " ", "", 0);
    return g_string_free(text, FALSE);
}

static bool become_alike(const SyntaxNode *one, const SyntaxNode *other, const GArray *edits)
{
    g_autofree char *a = edited_code(one, edits), *b = edited_code(other, edits);
    return one->text != other->text && g_str_equal(a, b);
}

static bool is_fixed_variable(const SyntaxNode *node)
{
    return node->kind == SYNTAX_VARIABLE && node->parent && node->type && node->children->len &&
           !syntax_is_assigned(node);
}

/* Whether `code` is a variable that was set to `value`. */
static bool stands_for(const SyntaxNode *node, const char *code, const char *value,
                       const GArray *edits)
{
    const SyntaxNode *variable = syntax_look_up(node, node->start, g_intern_string(code));
    g_autofree char *own = variable && is_fixed_variable(variable)
                               ? edited_code(syntax_child(variable, 0), edits)
                               : NULL;
    return g_strcmp0(own, value) == 0;
}

static bool compares_with_itself(const SyntaxNode *node, const GArray *edits)
{
    if (node->kind != SYNTAX_BINARY || !syntax_is_named(node, "== != < <= > >="))
        return false;
    const SyntaxNode *left = syntax_child(node, 0), *right = syntax_child(node, 1);
    g_autofree char *a = edited_code(left, edits), *b = edited_code(right, edits);
    return become_alike(left, right, edits) || stands_for(node, a, b, edits) ||
           stands_for(node, b, a, edits);
}

static const SyntaxNode *find_original(const SyntaxNode *variable, const GArray *edits)
{
    const SyntaxNode *value = syntax_child(variable, 0);
    g_autofree char *code = edited_code(value, edits);
    SYNTAX_EACH (other, variable->function->body)
        if (other != variable && other->kind == SYNTAX_VARIABLE && !other->is_constant &&
            other->type == variable->type &&
            syntax_look_up(variable, variable->start, other->name) == other &&
            is_fixed_variable(other) &&
            (g_str_equal(code, other->name) || become_alike(value, syntax_child(other, 0), edits)))
            return other;
    return NULL;
}

const char *flaws_in_text(const Mutant *mutant)
{
    const SyntaxNode *node = mutant->part.site->node;
    g_autoptr(GArray) edits = mutant_edits(mutant);
    const char *dropped = dropped_pointer(node->function, edits);
    if (dropped)
        return term_word("leaves %s unread", dropped).text;
    for (; node && syntax_is_expression(node); node = node->parent) {
        const SyntaxNode *parent = node->parent;
        if (compares_with_itself(parent, edits))
            return g_intern_static_string("compares a value with itself");
        const SyntaxNode *original =
            is_fixed_variable(parent) ? find_original(parent, edits) : NULL;
        if (original)
            return term_word("makes %s the same as %s", parent->name, original->name).text;
    }
    return NULL;
}

/* The 0 or 1 that is all that is left of a value that varied, or else -1. */
static int collapsed_to(int site, const Surveys *surveys, int count)
{
    bool varied = false;
    int value = -1;
    for (const Surveys *each = surveys; each < surveys + count; each++) {
        if (!each->after->visits[site])
            continue;
        double last = each->after->last[site];
        if (each->after->varies[site] || (last != 0 && last != 1) || (value >= 0 && last != value))
            return -1;
        value = (int)last;
        varied |= each->before->varies[site];
    }
    return varied ? value : -1;
}

/* A constant may well be what an index, an assignment or the start of a sum should have had. */
static const char *find_collapse(const Schema *schema, const Mutant *mutant, const Surveys *surveys,
                                 int count)
{
    const SyntaxNode *edited = mutant->part.site->node;
    bool is_plain = mutant->part.code && !mutant->part.code[1] && *mutant->part.code != 'a';
    for (const SyntaxNode *node = edited; node && syntax_is_expression(node); node = node->parent) {
        const EditSite *site = schema_find(schema, EDIT_VALUE, node);
        int value = site && node->type != NUMBER_BOOLEAN && (node != edited || !is_plain)
                        ? collapsed_to(site->number, surveys, count)
                        : -1;
        if (value >= 0)
            return term_word("makes a value there always %d", value).text;
        if (node->parent->kind == SYNTAX_SUBSCRIPT)
            break;
    }
    return NULL;
}

static const char *find_collapsed_variable(const Schema *schema, const Surveys *surveys, int count)
{
    for (guint i = 0; i < schema->sites->len; i++) {
        const EditSite *site = schema->sites->pdata[i];
        const SyntaxNode *node = site->node;
        int value = site->kind == EDIT_VALUE && node->type != NUMBER_BOOLEAN
                        ? collapsed_to(site->number, surveys, count)
                        : -1;
        if (value >= 0 && is_fixed_variable(node->parent))
            return term_word("makes %s always %d", node->parent->name, value).text;
    }
    return NULL;
}

static const char *find_dead_code(const Schema *schema, const Mutant *mutant,
                                  const Surveys *surveys, int count)
{
    g_autoptr(GArray) edits = mutant_edits(mutant);
    SourceLocation first = {0}, last = mutant->location;
    int dead = 0, removed = 0;
    for (guint i = 0; i < schema->sites->len; i++) {
        const EditSite *site = schema->sites->pdata[i];
        bool ran = false, runs = false;
        for (int n = 0; n < count; n++) {
            ran |= surveys[n].before->visits[i] > 0;
            runs |= surveys[n].after->visits[i] > 0;
        }
        SourceLocation own = syntax_location(site->node);
        if (site->kind != EDIT_FRAME || !ran || runs ||
            (own.file == last.file && own.line == last.line))
            continue;
        *(is_replaced(edits, site->node) ? &removed : &dead) += 1;
        first = first.file ? first : own;
        last = own;
    }
    if (dead <= FEW_DEAD_LINES && removed <= FEW_REMOVED_LINES)
        return NULL;
    return term_word("keeps line %d and %d more from running", first.line, dead + removed - 1).text;
}

const char *flaws_in_surveys(const Schema *schema, const Mutant *mutant, const Surveys *surveys,
                             int count)
{
    const char *flaw = find_collapsed_variable(schema, surveys, count);
    flaw = flaw ? flaw : find_collapse(schema, mutant, surveys, count);
    return flaw ? flaw : find_dead_code(schema, mutant, surveys, count);
}
