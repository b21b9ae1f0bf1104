#include "why/outline.h"

#define ASSIGNMENTS "= += -= *= /= %= &= |= ^= <<= >>="
#define ATTRIBUTES "__attribute__ __launch_bounds__ __align__ alignas decltype noexcept"

enum {
    DEEPEST = 200
};

typedef struct {
    Outline *outline;
    GArray *scope; /* the variables in sight, innermost last */
    int function;
    int depth;
    int struct_end; /* the token after the outermost struct so far */
} Parser;

static bool is(const Parser *parser, int at, const char *words)
{
    return lexer_is_among(outline_token(parser->outline, at)->text, words);
}

static int after(const Parser *parser, int at)
{
    return MAX(outline_token(parser->outline, at)->match, at) + 1;
}

/* The first of the words outside brackets, or the span's end. */
static int find(const Parser *parser, Span span, const char *words)
{
    int at = span.first;
    while (at < span.end && !is(parser, at, words))
        at = after(parser, at + is(parser, at, ATTRIBUTES));
    return MIN(at, span.end);
}

static int declare(Parser *parser, int at, int first)
{
    Symbol symbol = {
        .name = outline_token(parser->outline, at)->text,
        .token = at,
        .is_memory = is(parser, at + 1, "[") || find(parser, (Span){first, at}, "*") < at,
        .is_reference = is(parser, at - 1, "&"),
        .owner = at < parser->struct_end && parser->function < 0 ? parser->struct_end : 0,
        .parameter_count = -1,
        .definitions = g_array_new(FALSE, FALSE, sizeof(Definition)),
        .callers = g_array_new(FALSE, FALSE, sizeof(int)),
    };
    int variable = (int)parser->outline->symbols->len;
    g_array_append_val(parser->outline->symbols, symbol);
    g_array_append_val(parser->scope, variable);
    return outline_token(parser->outline, at)->variable = variable;
}

/* After a dot comes a method, or a field of one of the user's variables. */
static bool can_name(const Parser *parser, int at, const Symbol *symbol)
{
    if (symbol->parameter_count >= 0 || !is(parser, at - 1, ". ->"))
        return true;
    return symbol->owner && (outline_token(parser->outline, at - 2)->variable >= 0 ||
                             is(parser, at - 2, "this ] )"));
}

static void resolve(const Parser *parser, Span span)
{
    for (int at = span.first; at < span.end; at++) {
        Lexeme *token = outline_token(parser->outline, at);
        for (guint i = parser->scope->len; token->is_name && token->variable < 0 && i-- > 0;) {
            int variable = g_array_index(parser->scope, int, i);
            const Symbol *symbol = outline_symbol(parser->outline, variable);
            if (symbol->name == token->text && can_name(parser, at, symbol))
                token->variable = variable;
        }
    }
}

static const Symbol *symbol_at(const Parser *parser, int at)
{
    int variable = outline_token(parser->outline, at)->variable;
    return variable < 0 ? NULL : outline_symbol(parser->outline, variable);
}

/* The first variable, which is the one that an lvalue or a pointer's expression starts from. */
static int root_of(const Parser *parser, Span span)
{
    int at = span.first;
    while (at < span.end && (!symbol_at(parser, at) || symbol_at(parser, at)->parameter_count >= 0))
        at++;
    return at < span.end ? at : -1;
}

static void define(const Parser *parser, int variable, Definition definition)
{
    definition.variable = variable;
    g_array_append_val(outline_symbol(parser->outline, variable)->definitions, definition);
}

/* Marks a[THIS], a + THIS, and load(a, THIS). */
static void mark_indices(const Parser *parser, Span span)
{
    for (int at = span.first; at < span.end; at++) {
        Span index = {at + 1, at + 1};
        const Symbol *symbol = symbol_at(parser, at);
        if (is(parser, at, "["))
            index.end = after(parser, at) - 1;
        else if (symbol && symbol->is_memory &&
                 (is(parser, at + 1, "+ - += -=") ||
                  (is(parser, at + 1, ",") && is(parser, at - 1, "(") &&
                   !symbol_at(parser, at - 2))))
            index.end = find(parser, (Span){at + 2, span.end}, ", ) ] ;");
        for (int i = index.first; i < index.end; i++)
            outline_token(parser->outline, i)->in_index = true;
    }
}

static void link_alias(const Parser *parser, int statement, Span source, int alias_token)
{
    int root = root_of(parser, source);
    const Symbol *alias = symbol_at(parser, alias_token);
    if (root >= 0 &&
        (alias->is_reference || (alias->is_memory && symbol_at(parser, root)->is_memory)))
        define(parser, outline_token(parser->outline, root)->variable,
               (Definition){.statement = statement,
                            .value = {alias_token, alias_token + 1},
                            .is_element = true,
                            .is_alias = true});
}

static int token_of(const Parser *parser, int variable)
{
    return outline_symbol(parser->outline, variable)->token;
}

/* A method's fields are those of the object that it is called on, however that was set. */
static void link_object(const Parser *parser, int statement, int method)
{
    int owner = symbol_at(parser, method)->owner;
    if (!owner || !is(parser, method - 1, ". ->") || !symbol_at(parser, method - 2))
        return;
    for (int i = 0; i < (int)parser->outline->symbols->len; i++) {
        const Symbol *field = outline_symbol(parser->outline, i);
        if (field->owner == owner && field->parameter_count < 0)
            define(parser, i,
                   (Definition){.statement = statement,
                                .value = {method - 2, method - 1},
                                .is_alias = true});
    }
}

static void link_calls(const Parser *parser, int statement, Span span)
{
    /* The config launches the kernel, so the file's own launch never runs. */
    for (int at = span.first; at < span.end; at++)
        if (is(parser, at, "<<") && is(parser, at + 1, "<"))
            return;
    for (int at = span.first; at < span.end; at++) {
        const Symbol *function = symbol_at(parser, at);
        if (!function || function->parameter_count < 0 || !is(parser, at + 1, "( <"))
            continue;
        g_array_append_val(function->callers, statement);
        link_object(parser, statement, at);
        int open = find(parser, (Span){at + 1, span.end}, "("), close = after(parser, open) - 1;
        for (int i = 0, first = open + 1; i < function->parameter_count && first < close; i++) {
            Span argument = {first, find(parser, (Span){first, close}, ",")};
            int parameter = function->first_parameter + i;
            define(parser, parameter, (Definition){.statement = statement, .value = argument});
            link_alias(parser, statement, argument, token_of(parser, parameter));
            first = argument.end + 1;
        }
    }
}

/* The name that a declaration declares, or -1 if this is none. */
static int declared_name(const Parser *parser, Span span, bool continues)
{
    int end = find(parser, span, "= [ ( { : " ASSIGNMENTS), name = end - 1;
    while (name > span.first && is(parser, name, ")"))
        name--;
    if (name < span.first || !outline_token(parser->outline, name)->is_name ||
        find(parser, (Span){span.first, end}, ". -> ++ -- return using typedef") < end)
        return -1;
    if (continues)
        return name;
    bool typed = outline_token(parser->outline, name - 1)->is_name || is(parser, name - 1, "* & >");
    return name > span.first && outline_token(parser->outline, span.first)->is_name && typed ? name
                                                                                             : -1;
}

static void add_assignment(const Parser *parser, int statement, Span span)
{
    int sign = find(parser, span, ASSIGNMENTS " ++ --");
    Span target = {span.first, sign > span.first ? sign : span.end};
    int root = root_of(parser, target);
    if (root < 0)
        return;
    /* A call that is not the user's own writes through its first variable, as atomicAdd does. */
    bool is_call = sign == span.end;
    for (int at = span.first; is_call && at < root; at++)
        if (symbol_at(parser, at))
            return;
    bool moves = symbol_at(parser, root)->is_memory && target.end - target.first == 1;
    bool is_plain = sign < span.end && is(parser, sign, "=");
    define(parser, outline_token(parser->outline, root)->variable,
           (Definition){.statement = statement,
                        .value = {is_plain ? sign + 1 : span.first, span.end},
                        .target = target,
                        .is_element = symbol_at(parser, root)->is_memory && !moves});
}

static int add_statement(const Parser *parser, StatementKind kind, Span span, int parent)
{
    Statement statement = {
        .kind = kind, .span = span, .parent = parent, .function = parser->function};
    g_array_append_val(parser->outline->statements, statement);
    return (int)parser->outline->statements->len - 1;
}

/* Commas between a template's arguments do not separate. */
static int end_of_part(const Parser *parser, Span span)
{
    int end = find(parser, span, ", <");
    while (end < span.end && is(parser, end, "<")) {
        int close = find(parser, (Span){end, span.end}, "> ?");
        bool is_template =
            close < span.end && is(parser, close, ">") && !symbol_at(parser, end - 1);
        end = find(parser, (Span){is_template ? close : end + 1, span.end}, ", <");
    }
    return end;
}

/* Declarations or expressions, with commas between. Each is a statement of its own, unless `header`
 * is one. */
static void parse_parts(Parser *parser, Span span, int parent, int header)
{
    bool declares = false;
    for (int first = span.first; first < span.end;) {
        resolve(parser, (Span){first, find(parser, (Span){first, span.end}, ",")});
        Span part = {first, end_of_part(parser, (Span){first, span.end})};
        int name = declared_name(parser, part, declares);
        declares = name >= 0;
        StatementKind kind = declares ? STATEMENT_DECLARATION : STATEMENT_PLAIN;
        int statement = header >= 0 ? header : add_statement(parser, kind, part, parent);
        resolve(parser, part);
        if (declares) {
            int variable = declare(parser, name, part.first);
            Span value = {name + 1, part.end};
            bool is_array = is(parser, name + 1, "[");
            define(parser, variable,
                   (Definition){.statement = statement, .value = value, .is_element = is_array});
            if (!is_array)
                link_alias(parser, statement, value, name);
        } else {
            add_assignment(parser, statement, part);
        }
        mark_indices(parser, part);
        link_calls(parser, statement, part);
        first = part.end + 1;
    }
}

static int parse_statement(Parser *parser, Span span, int parent);

static void parse_block(Parser *parser, Span span, int parent)
{
    while (span.first < span.end)
        span.first = parse_statement(parser, span, parent);
}

static int parse_control(Parser *parser, Span span, int parent)
{
    guint scope = parser->scope->len;
    int open = find(parser, span, "("), close = MIN(after(parser, open), span.end) - 1;
    StatementKind kind = is(parser, span.first, "for while") ? STATEMENT_LOOP : STATEMENT_BRANCH;
    int header = add_statement(parser, kind, (Span){span.first, close + 1}, parent);
    bool is_for = is(parser, span.first, "for");
    for (int first = open + 1, clause = 0; first < close; clause++) {
        Span part = {first, find(parser, (Span){first, close}, ";")};
        if (is_for && clause != 1)
            parse_parts(parser, part, parent, header);
        resolve(parser, part);
        mark_indices(parser, part);
        first = part.end + 1;
    }
    int end = parse_statement(parser, (Span){close + 1, span.end}, header);
    if (end < span.end && is(parser, end, "else"))
        end = parse_statement(parser, (Span){end + 1, span.end}, header);
    g_array_set_size(parser->scope, scope);
    return end;
}

static void parse_function(Parser *parser, Span head, int parent)
{
    int sign = find(parser, head, "="), open = find(parser, head, "(");
    int function = declare(parser, MIN(sign, open) - 1, open);
    guint scope = parser->scope->len;
    int first_parameter = (int)parser->outline->symbols->len, outer = parser->function;
    parser->function = function;
    for (int first = open + 1, close = after(parser, open) - 1; first < close;) {
        Span part = {first, end_of_part(parser, (Span){first, close})};
        declare(parser, MAX(find(parser, part, "= [") - 1, first), first);
        first = part.end + 1;
    }
    Symbol *symbol = outline_symbol(parser->outline, function);
    symbol->is_memory = symbol->is_reference = false;
    symbol->first_parameter = first_parameter;
    symbol->parameter_count = (int)parser->outline->symbols->len - first_parameter;
    parse_block(parser, (Span){head.end + 1, after(parser, head.end) - 1}, parent);
    parser->function = outer;
    g_array_set_size(parser->scope, scope);
}

static void parse_exit(Parser *parser, Span span, int parent)
{
    int statement = add_statement(parser, STATEMENT_EXIT, span, parent);
    resolve(parser, span);
    mark_indices(parser, span);
    link_calls(parser, statement, span);
    if (parser->function >= 0 && span.end > span.first + 1)
        define(parser, parser->function,
               (Definition){.statement = statement, .value = {span.first + 1, span.end}});
}

/* Those that are arguments of a call. Each one's `]` stands for its name. */
static void parse_lambdas(Parser *parser, Span span, int parent)
{
    for (int at = span.first + 1; at < span.end; at++) {
        if (!is(parser, at, "[") || !is(parser, at - 1, ", (") ||
            !is(parser, after(parser, at), "("))
            continue;
        int body = find(parser, (Span){at, span.end}, "{ ,");
        if (body < span.end && is(parser, body, "{")) {
            parse_function(parser, (Span){at, body}, parent);
            at = after(parser, body) - 1;
        }
    }
}

/* One that starts with no keyword of control. */
static int parse_other(Parser *parser, Span span, int parent)
{
    int end = find(parser, span, "; {");
    if (end < span.end && is(parser, end, "{")) {
        Span head = {span.first, end};
        int sign = find(parser, head, "=");
        bool has_parameters = find(parser, head, "(") < end;
        if (has_parameters && (sign == end || is(parser, sign + 1, "["))) {
            parse_function(parser, head, parent);
            return after(parser, end);
        }
        if (is(parser, span.first, "struct class") && sign == end)
            parser->struct_end = MAX(parser->struct_end, after(parser, end));
        if (is(parser, span.first, "namespace struct class extern") && sign == end)
            return end + 1;
        end = find(parser, span, ";");
    }
    parse_lambdas(parser, (Span){span.first, end}, parent);
    if (is(parser, span.first, "return break continue"))
        parse_exit(parser, (Span){span.first, end}, parent);
    else
        parse_parts(parser, (Span){span.first, end}, parent, -1);
    return end + 1;
}

/* Returns where the next starts. */
static int parse_statement(Parser *parser, Span span, int parent)
{
    int first = span.first, end;
    if (first >= span.end || is(parser, first, "; } do else"))
        return first + 1;
    if (parser->depth >= DEEPEST)
        return span.end;
    parser->depth++;
    if (is(parser, first, "{")) {
        guint scope = parser->scope->len;
        end = after(parser, first);
        parse_block(parser, (Span){first + 1, end - 1}, parent);
        g_array_set_size(parser->scope, scope);
    } else if (is(parser, first, "if for while switch")) {
        end = parse_control(parser, span, parent);
    } else if (is(parser, first, "template")) {
        end = find(parser, span, ">") + 1;
    } else if (is(parser, first, "case default public private protected")) {
        end = find(parser, span, ":") + 1;
    } else {
        end = parse_other(parser, span, parent);
    }
    parser->depth--;
    return MAX(end, first + 1);
}

static void clear_symbol(void *symbol)
{
    g_array_unref(((Symbol *)symbol)->definitions);
    g_array_unref(((Symbol *)symbol)->callers);
}

Outline *outline_new(const GPtrArray *files)
{
    Outline *outline = g_new(Outline, 1);
    *outline = (Outline){.lexemes = g_array_new(FALSE, FALSE, sizeof(Lexeme)),
                         .statements = g_array_new(FALSE, FALSE, sizeof(Statement)),
                         .symbols = g_array_new(FALSE, FALSE, sizeof(Symbol))};
    g_array_set_clear_func(outline->symbols, clear_symbol);
    g_autoptr(GArray) scope = g_array_new(FALSE, FALSE, sizeof(int));
    Parser parser = {.outline = outline, .scope = scope, .function = -1};
    for (guint i = 0; i < files->len; i++) {
        int first = (int)outline->lexemes->len;
        lexer_read(files->pdata[i], outline->lexemes);
        parse_block(&parser, (Span){first, (int)outline->lexemes->len}, -1);
    }
    return outline;
}

void outline_free(Outline *outline)
{
    g_array_unref(outline->lexemes);
    g_array_unref(outline->statements);
    g_array_unref(outline->symbols);
    g_free(outline);
}
