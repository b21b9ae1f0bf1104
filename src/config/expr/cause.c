#include "config/expr/cause.h"

#include "config/yaml/limits.h"

#include <math.h>
#include <string.h>

enum {
    SIGN_COUNT = 5
};

typedef struct {
    const Failure *failure;
    const char *message;
    GHashTable *seen; /* slots */
    const Node *found;
    double signs[SIGN_COUNT]; /* that `found` is the cause, the strongest first */
} Search;

static bool is_shipped(const Scope *scope, const Node *node)
{
    bool (*test)(const char *file) = scope->evaluation->is_shipped;
    return test && !node->setting && node->location.file && test(node->location.file);
}

static double largest_number(const Value *value)
{
    double largest = 0;
    if (value->kind != VALUE_LIST)
        value_to_real(value, &largest, NULL);
    for (int64_t i = 0; value->kind == VALUE_LIST && i < value->list.count; i++)
        largest = fmax(largest, largest_number(&value->list.items[i]));
    return largest;
}

/* Where the message first has `name` as a word, or its length. */
static size_t find_word(const char *message, const char *name)
{
    size_t at = 0;
    while (message[at]) {
        size_t length = expression_word_length(message + at);
        if (length == strlen(name) && !strncmp(message + at, name, length))
            break;
        at += MAX(length, 1);
    }
    return at;
}

static void consider(Search *search, const Slot *slot)
{
    const Failure *failure = search->failure;
    const Node *node = slot->node;
    bool is_known = !slot->compute;
    if (!node->setting && node->location.file == failure->node->location.file)
        return;
    const double signs[SIGN_COUNT] = {
        !is_shipped(slot->scope, node),
        is_known && failure->value && value_equal(&slot->value, failure->value),
        is_known && failure->is_too_large ? largest_number(&slot->value) : 0,
        -(double)find_word(search->message, slot->name),
        node->setting != NULL,
    };
    int i = 0;
    while (i + 1 < SIGN_COUNT && signs[i] == search->signs[i])
        i++;
    if (!search->found || signs[i] > search->signs[i]) {
        search->found = node;
        memcpy(search->signs, signs, sizeof signs);
    }
}

static void search_node(Search *search, const Scope *scope, const Node *node, int depth);

static void search_expression(Search *search, const Scope *scope, const Expression *expression,
                              int depth)
{
    Slot *slot = expression->kind == EXPRESSION_NAME ? scope_find(scope, expression->name) : NULL;
    if (slot && slot->node && g_hash_table_add(search->seen, slot)) {
        /* What a name is computed from comes first, so that it wins a tie. */
        search_node(search, slot->scope, slot->node, depth + 1);
        consider(search, slot);
    }
    for (int i = 0; i < expression->count; i++)
        search_expression(search, scope, expression->parts[i], depth + 1);
}

static void search_node(Search *search, const Scope *scope, const Node *node, int depth)
{
    if (depth > LIMIT_EXPRESSION_DEPTH)
        return;
    const Expression *parsed = g_hash_table_lookup(scope->evaluation->parsed, node);
    if (parsed)
        search_expression(search, scope, parsed, depth);
    for (int i = 0; i < node->count; i++)
        search_node(search, scope, node->items[i], depth + 1);
}

const Node *cause_find(const Failure *failure, const char *message)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Search search = {.failure = failure, .message = message, .seen = seen};
    if (failure->expression)
        search_expression(&search, failure->scope, failure->expression, 0);
    else
        search_node(&search, failure->scope, failure->node, 0);
    bool is_worse = search.found && is_shipped(failure->scope, search.found) &&
                    !is_shipped(failure->scope, failure->node);
    return is_worse ? NULL : search.found;
}

bool cause_blame(const Failure *failure, int offset, Error **error)
{
    const Node *node = failure->node;
    if (!node || !error || !*error || node_is_blamed(*error))
        return false;
    const Node *cause =
        is_shipped(failure->scope, node) ? cause_find(failure, (*error)->message) : NULL;
    if (!cause)
        return node_blame(node, offset, error);
    g_autofree char *base = g_path_get_basename(node->location.file);
    g_autofree char *formula = node_text(node, false);
    if (!(*error)->advice)
        error_advise(error, "%s:%d uses this value in %.200s", base, node->location.line, formula);
    return node_blame(cause, 0, error);
}
