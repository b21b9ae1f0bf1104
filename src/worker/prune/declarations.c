#include "worker/prune/declarations.h"

#include <string.h>

#define ATTRIBUTES "__attribute__ __attribute __declspec alignas _Alignas asm __asm __asm__"
#define OPERATORS_WITH_BRACKETS                                                                    \
    "decltype __decltype typeof __typeof __typeof__ noexcept throw "                               \
    "sizeof alignof explicit requires __underlying_type"
#define TYPE_KEYWORDS                                                                              \
    "void bool char short int long signed unsigned float double auto const "                       \
    "volatile struct class union enum final override mutable try"

enum {
    MAX_NESTING = 200
};

typedef struct {
    const Tokens *tokens;
    GArray *declarations;
    GHashTable *templates; /* names after which < opens a list of arguments */
    int depth;
} Splitter;

/* What has been seen of one declaration, outside all brackets. */
typedef struct {
    Declaration declaration;
    bool for_device;
    bool is_constant;
    bool is_type; /* typedef, using or concept */
    bool is_operator;
    bool has_class_key; /* struct, class, union or enum, with no parameters or body since */
    bool is_enum;
    bool in_value; /* after =, where names are used and not declared */
    bool in_tail;  /* the same, after : or -> */
    int class_body;
} Scan;

static const char *text_at(const Splitter *splitter, int index)
{
    return tokens_at(splitter->tokens, index)->text;
}

static bool is(const Splitter *splitter, int index, const char *words)
{
    return tokens_is_among(text_at(splitter, index), words);
}

/* The token after this one, or after the bracket that it opens. */
static int after(const Splitter *splitter, int index)
{
    return MAX(tokens_at(splitter->tokens, index)->match, index) + 1;
}

static bool opens_arguments(const Splitter *splitter, int index)
{
    return is(splitter, index, "<") &&
           (is(splitter, index - 1, "template static_cast") ||
            is(splitter, index - 2, "template") ||
            g_hash_table_contains(splitter->templates, text_at(splitter, index - 1)));
}

/* The token after the template arguments that start here; `index` if none do. */
static int after_arguments(const Splitter *splitter, int index)
{
    if (!opens_arguments(splitter, index))
        return index;
    int depth = 0;
    for (int at = index; at < tokens_count(splitter->tokens); at = after(splitter, at)) {
        if (is(splitter, at, "; }") || (is(splitter, at, "{") && is(splitter, at - 1, ")")))
            break;
        depth += opens_arguments(splitter, at) - is(splitter, at, ">");
        if (depth == 0)
            return at + 1;
    }
    return index;
}

static int after_attributes(const Splitter *splitter, int index)
{
    for (;;) {
        if (is(splitter, index, ATTRIBUTES) && is(splitter, index + 1, "("))
            index = after(splitter, index + 1);
        else if (is(splitter, index, "[") && is(splitter, index + 1, "["))
            index = after(splitter, index);
        else
            return index;
    }
}

static void read_attributes(const Splitter *splitter, Scan *scan, int first, int end)
{
    for (int at = first; at < end; at++) {
        scan->declaration.is_kernel |= is(splitter, at, "global __global__");
        scan->for_device |= is(splitter, at,
                               "device constant shared managed global __device__ __constant__ "
                               "__shared__ __managed__ __global__");
    }
}

static void add_name(Scan *scan, const char *name)
{
    if (!tokens_is_among(name, TYPE_KEYWORDS) && !tokens_is_among(name, OPERATORS_WITH_BRACKETS))
        g_ptr_array_add(scan->declaration.names, (char *)name);
}

/* FOO_BAR may be a macro of a missing header, and may stand for __device__. */
static bool may_be_macro(const char *name)
{
    return strchr(name + 1, '_') && !strpbrk(name, G_CSET_a_2_z);
}

static void read_keyword(const Splitter *splitter, Scan *scan, int at)
{
    Declaration *declaration = &scan->declaration;
    read_attributes(splitter, scan, at, at + g_str_has_prefix(text_at(splitter, at), "__"));
    scan->for_device |= is(splitter, at, "constexpr consteval default delete");
    if (declaration->is_function || scan->in_value)
        return;
    scan->for_device |= may_be_macro(text_at(splitter, at)) && !is(splitter, at + 1, "(");
    scan->is_constant |= is(splitter, at, "const");
    scan->is_type |= is(splitter, at, "typedef using concept namespace");
    scan->is_enum |= is(splitter, at, "enum");
    scan->has_class_key |=
        is(splitter, at, "struct class union enum") && !is(splitter, at - 1, ",");
    declaration->is_template |= is(splitter, at, "template");
    declaration->is_virtual |= is(splitter, at, "virtual");
    declaration->needs_body |= is(splitter, at, "auto");
}

static void start_function(const Splitter *splitter, Scan *scan, int name)
{
    if (!scan->declaration.is_function)
        scan->declaration.is_qualified = is(splitter, name - 1 - is(splitter, name - 1, "~"), "::");
    scan->declaration.is_function = !scan->is_type;
    scan->has_class_key = false;
}

/* Returns the next token to read. */
static int read_name(const Splitter *splitter, Scan *scan, int at)
{
    read_keyword(splitter, scan, at);
    if (is(splitter, at, "operator") && !scan->in_value) {
        scan->is_operator = true;
        start_function(splitter, scan, at);
        for (at += 2; at < tokens_count(splitter->tokens) && !is(splitter, at, "( ; {");)
            at++;
        return at;
    }
    if (is(splitter, at, OPERATORS_WITH_BRACKETS) && is(splitter, at + 1, "("))
        return after(splitter, at + 1);
    int next = after_arguments(splitter, at + 1);
    int follower = after_attributes(splitter, next);
    if (scan->in_value || scan->in_tail || !is(splitter, follower, "( = ; , [ { : final"))
        return next;
    add_name(scan, text_at(splitter, at));
    if (is(splitter, follower, "(") && !is(splitter, follower + 1, "* &"))
        start_function(splitter, scan, at);
    return next;
}

/* void (*name)(int), int (&name)[3] and int (name)(int) */
static void read_declarator(const Splitter *splitter, Scan *scan, int open)
{
    int end = after(splitter, open);
    if (scan->in_value || scan->in_tail || !is(splitter, end, "( ["))
        return;
    for (int at = open + 1; at < end; at++)
        if (tokens_at(splitter->tokens, at)->is_name && is(splitter, at + 1, ") ( ["))
            add_name(scan, text_at(splitter, at));
}

static void read_enumerators(const Splitter *splitter, Scan *scan, int open)
{
    for (int at = open + 1; at < after(splitter, open); at = after(splitter, at))
        if (tokens_at(splitter->tokens, at)->is_name && is(splitter, at - 1, "{ ,"))
            add_name(scan, text_at(splitter, at));
}

/* Returns whether the declaration ends with these braces. */
static bool read_braces(const Splitter *splitter, Scan *scan, int open)
{
    Declaration *declaration = &scan->declaration;
    if (scan->has_class_key && !scan->in_value) {
        declaration->is_class = true;
        scan->has_class_key = scan->in_tail = false;
        if (scan->is_enum)
            read_enumerators(splitter, scan, open);
        else
            scan->class_body = open;
        return false;
    }
    int next = after(splitter, open);
    bool another_starts = tokens_at(splitter->tokens, next)->is_name ||
                          is(splitter, next, ":: [ ~ }") || next >= tokens_count(splitter->tokens);
    bool is_body = (another_starts || is(splitter, next, ";")) && !is(splitter, next, "catch") &&
                   !is(splitter, open - 1, "requires");
    if (is_body && declaration->is_function && !declaration->body)
        declaration->body = open;
    return is_body && another_starts;
}

static void read_punctuation(const Splitter *splitter, Scan *scan, int at)
{
    Declaration *declaration = &scan->declaration;
    if (is(splitter, at, "("))
        read_declarator(splitter, scan, at);
    if (is(splitter, at, ":") && declaration->is_function && !declaration->body)
        declaration->body = at;
    if (is(splitter, at, "->"))
        declaration->needs_body = is(splitter, at + 1, "auto decltype");
    scan->in_tail |= is(splitter, at, ": ->") && !scan->in_value;
    /* A > here closes template parameters that were taken to end earlier. */
    scan->in_value = is(splitter, at, "=") || (scan->in_value && !is(splitter, at, ", >"));
}

static DeclarationKind kind_of(const Splitter *splitter, const Scan *scan)
{
    const Declaration *declaration = &scan->declaration;
    int first = declaration->first + is(splitter, declaration->first, "extern");
    if (is(splitter, first, "template") && !is(splitter, first + 1, "<"))
        return DECLARATION_INSTANTIATION;
    if (is(splitter, first, "using") && is(splitter, first + 1, "namespace"))
        return DECLARATION_USING_NAMESPACE;
    if (is(splitter, first, "static_assert _Static_assert"))
        return DECLARATION_NAMELESS;
    if (declaration->is_function && !scan->for_device && !declaration->is_class)
        return DECLARATION_HOST_FUNCTION;
    if (scan->is_operator || declaration->names->len == 0)
        return DECLARATION_NAMELESS;
    bool is_variable = !declaration->is_function && !declaration->is_class && !scan->is_type &&
                       !scan->has_class_key && !declaration->is_template;
    return is_variable && !scan->for_device && !scan->is_constant ? DECLARATION_HOST_VARIABLE
                                                                  : DECLARATION_PLAIN;
}

static Scan scan_declaration(const Splitter *splitter, int first, int end)
{
    Scan scan = {.declaration = {.first = first, .names = g_ptr_array_new()}};
    int at = first;
    for (bool ended = false; !ended && at < end;) {
        int next = after_attributes(splitter, at);
        if (next > at) {
            read_attributes(splitter, &scan, at, next);
        } else if (tokens_at(splitter->tokens, at)->is_name) {
            next = read_name(splitter, &scan, at);
        } else {
            next = after(splitter, at);
            read_punctuation(splitter, &scan, at);
            ended =
                is(splitter, at, "{") ? read_braces(splitter, &scan, at) : is(splitter, at, ";");
        }
        at = next;
    }
    scan.declaration.last = MIN(at, end) - 1;
    if (!scan.declaration.body)
        scan.declaration.body = scan.declaration.last + 1;
    scan.declaration.kind = kind_of(splitter, &scan);
    return scan;
}

/* The brace of the namespace or the extern "C" block that starts here; 0 if none does. */
static int find_scope(const Splitter *splitter, int first)
{
    if (is(splitter, first, "extern") && is(splitter, first + 2, "{"))
        return first + 2;
    if (!is(splitter, first + is(splitter, first, "inline"), "namespace"))
        return 0;
    int at = first;
    while (at < tokens_count(splitter->tokens) && !is(splitter, at, "{ = ;"))
        at = after(splitter, at);
    return is(splitter, at, "{") ? at : 0;
}

static void split(Splitter *splitter, int first, int end, int parent);

static void split_inside(Splitter *splitter, int open, int parent)
{
    if (++splitter->depth < MAX_NESTING)
        split(splitter, open + 1, after(splitter, open) - 1, parent);
    splitter->depth--;
}

/* Returns the token after it. */
static int add_declaration(Splitter *splitter, int first, int end, int parent)
{
    Scan scan = scan_declaration(splitter, first, end);
    Declaration *declaration = &scan.declaration;
    declaration->parent = parent;
    for (guint i = 0; declaration->is_template && i < declaration->names->len; i++)
        g_hash_table_add(splitter->templates, declaration->names->pdata[i]);
    int outermost = parent < 0 ? (int)splitter->declarations->len : parent;
    if (parent < 0 || declaration->kind == DECLARATION_HOST_FUNCTION)
        g_array_append_val(splitter->declarations, *declaration);
    else
        g_ptr_array_unref(declaration->names);
    if (scan.class_body)
        split_inside(splitter, scan.class_body, outermost);
    return declaration->last + 1;
}

static void split(Splitter *splitter, int first, int end, int parent)
{
    for (int at = first; at < end;) {
        int scope = find_scope(splitter, at);
        if (scope) {
            split_inside(splitter, scope, parent);
            at = after(splitter, scope);
        } else if (is(splitter, at, "; : public protected private")) {
            at++;
        } else {
            at = add_declaration(splitter, at, end, parent);
        }
    }
}

static void clear_declaration(void *declaration)
{
    g_ptr_array_unref(((Declaration *)declaration)->names);
}

GArray *declarations_split(const Tokens *tokens)
{
    g_autoptr(GHashTable) templates = g_hash_table_new(NULL, NULL);
    Splitter splitter = {.tokens = tokens,
                         .declarations = g_array_new(FALSE, FALSE, sizeof(Declaration)),
                         .templates = templates};
    g_array_set_clear_func(splitter.declarations, clear_declaration);
    split(&splitter, 0, tokens_count(tokens), -1);
    return splitter.declarations;
}
