#include "repair/syntax_query.h"

#include <string.h>

const SyntaxNode *syntax_next_in(const SyntaxNode *outer, const SyntaxNode *node)
{
    const GPtrArray *nodes = node->function->nodes;
    const SyntaxNode *next =
        (guint)node->index + 1 < nodes->len ? nodes->pdata[node->index + 1] : NULL;
    return next && next->parent && next->parent->index >= outer->index ? next : NULL;
}

const SyntaxNode *syntax_bare(const SyntaxNode *node)
{
    while (node->kind == SYNTAX_BRACKETS)
        node = syntax_child(node, 0);
    return node;
}

SourceLocation syntax_location(const SyntaxNode *node)
{
    const CodeFile *file = node->function->file;
    return (SourceLocation){.file = file->path,
                            .line = code_file_line(file, code_file_next(file, node->start))};
}

/* The last that starts before the offset. A variable hides others even in its own initialiser. */
static const SyntaxNode *find_declared(const GPtrArray *nodes, int offset, const char *name)
{
    for (guint i = nodes->len; i-- > 0;) {
        const SyntaxNode *node = nodes->pdata[i];
        if (node->start >= offset)
            continue;
        if (node->kind == SYNTAX_VARIABLE && node->name == name)
            return node;
        const SyntaxNode *inner =
            node->kind == SYNTAX_DECLARATION ? find_declared(node->children, offset, name) : NULL;
        if (inner)
            return inner;
    }
    return NULL;
}

const SyntaxNode *syntax_look_up(const SyntaxNode *node, int offset, const char *name)
{
    g_assert(node);
    for (const SyntaxNode *scope = node; scope; scope = scope->parent) {
        const SyntaxNode *variable = find_declared(scope->children, offset, name);
        if (variable)
            return variable;
    }
    return find_declared(node->function->parameters, offset, name);
}

static const char *first_word(const SyntaxNode *name)
{
    g_autofree char *word = g_strndup(name->text, strcspn(name->text, ".-"));
    return g_intern_string(word);
}

const SyntaxNode *syntax_variable(const SyntaxNode *name)
{
    g_assert(name->kind == SYNTAX_NAME);
    return syntax_look_up(name, name->start, first_word(name));
}

bool syntax_is_assigned(const SyntaxNode *variable)
{
    SYNTAX_EACH (node, variable->function->body)
        if ((node->kind == SYNTAX_ASSIGNMENT || syntax_is_named(node, "++ --")) &&
            node->children->len && syntax_child(node, 0)->text == variable->name)
            return true;
    return false;
}

static bool is_in_lambda(const SyntaxNode *node)
{
    while (node && node->kind != SYNTAX_LAMBDA)
        node = node->parent;
    return node;
}

bool syntax_can_move(const SyntaxNode *expression, const SyntaxNode *node, int offset)
{
    if (!expression->text)
        return false;
    SYNTAX_EACH (name, expression) {
        if (name->kind == SYNTAX_OTHER)
            return false;
        if (name->kind != SYNTAX_NAME)
            continue;
        const SyntaxNode *own = syntax_variable(name);
        const SyntaxNode *there = syntax_look_up(node, offset, first_word(name));
        /* A lambda's parameters are not in the tree. */
        if (!own && (there || (is_in_lambda(name) && !name->is_constant)))
            return false;
        if (own && (!there || there->spelling != own->spelling || there->end > offset))
            return false;
    }
    return true;
}
