#include "why/slice.h"

#define DECAY 0.9

typedef struct {
    const Outline *outline;
    bool follows_values;
    double *scores;
    double *reached; /* the weight with which each variable has been followed */
} Slicer;

static void raise_score(double *scores, int statement, double weight)
{
    scores[statement] = MAX(scores[statement], weight);
}

static void follow_span(const Slicer *slicer, Span span, double weight);

static void follow_variable(const Slicer *slicer, int variable, double weight)
{
    const Symbol *symbol = outline_symbol(slicer->outline, variable);
    if (weight <= slicer->reached[variable] || weight < 0.02)
        return;
    slicer->reached[variable] = weight;
    for (guint i = 0; i < symbol->definitions->len; i++) {
        const Definition *definition = &g_array_index(symbol->definitions, Definition, i);
        if (definition->is_element && !slicer->follows_values)
            continue;
        /* Where a pointer points is no part of a value. */
        bool passes = definition->is_alias ||
                      (slicer->follows_values && symbol->is_memory && !definition->is_element);
        if (!passes)
            raise_score(slicer->scores, definition->statement, weight);
        follow_span(slicer, definition->value, passes ? weight : weight * DECAY);
    }
}

static void follow_span(const Slicer *slicer, Span span, double weight)
{
    for (int at = span.first; at < span.end; at++) {
        const Lexeme *token = outline_token(slicer->outline, at);
        if (token->variable >= 0 && !(slicer->follows_values && token->in_index))
            follow_variable(slicer, token->variable, weight);
    }
}

static void follow(const Outline *outline, Span span, bool values, double weight, double *scores)
{
    g_autofree double *reached = g_new0(double, outline->symbols->len + 1);
    Slicer slicer = {.outline = outline, .follows_values = values, .reached = reached};
    slicer.scores = scores;
    follow_span(&slicer, span, weight);
}

void slice_address(const Outline *outline, Span span, double weight, double *scores)
{
    follow(outline, span, false, weight, scores);
}

void slice_value(const Outline *outline, Span span, double weight, double *scores)
{
    follow(outline, span, true, weight, scores);
}

void slice_indices(const Outline *outline, int statement, double weight, double *scores)
{
    Span span = outline_statement(outline, statement)->span;
    for (int at = span.first; at < span.end; at++) {
        const Lexeme *token = outline_token(outline, at);
        if (token->variable < 0 ||
            !(token->in_index || outline_symbol(outline, token->variable)->is_memory))
            continue;
        slice_address(outline, (Span){at, at + 1}, weight, scores);
        raise_score(scores, statement, weight);
    }
}

/* An argument would lead to every other call of its function. */
static bool is_direct(const Outline *outline, const Definition *definition)
{
    int token = outline_symbol(outline, definition->variable)->token;
    Span span = outline_statement(outline, definition->statement)->span;
    return (token >= span.first && token < span.end) ||
           definition->target.end > definition->target.first;
}

bool slice_assigns(const Outline *outline, int statement, int variable)
{
    const GArray *definitions = outline_symbol(outline, variable)->definitions;
    for (guint i = 0; i < definitions->len; i++) {
        const Definition *definition = &g_array_index(definitions, Definition, i);
        if (definition->statement == statement && is_direct(outline, definition))
            return true;
    }
    return false;
}

void slice_readers(const Outline *outline, double *scores)
{
    g_autofree double *assigned = g_new0(double, outline->symbols->len + 1);
    for (guint i = 0; i < outline->symbols->len; i++) {
        const GArray *definitions = outline_symbol(outline, (int)i)->definitions;
        for (guint n = 0; n < definitions->len; n++) {
            const Definition *definition = &g_array_index(definitions, Definition, n);
            if (is_direct(outline, definition))
                assigned[i] = MAX(assigned[i], scores[definition->statement]);
        }
    }
    for (int i = 0; i < (int)outline->statements->len; i++) {
        Span span = outline_statement(outline, i)->span;
        for (int at = span.first; at < span.end; at++)
            if (outline_token(outline, at)->variable >= 0)
                raise_score(scores, i, assigned[outline_token(outline, at)->variable] * DECAY);
    }
}

bool slice_encloses(const Outline *outline, int outer, int statement)
{
    do
        statement = outline_statement(outline, statement)->parent;
    while (statement > outer);
    return statement == outer;
}

/* Whether the exit can keep the statement from running. */
static bool skips(const Outline *outline, int exit, int statement)
{
    const Statement *own = outline_statement(outline, exit);
    if (own->kind != STATEMENT_EXIT || own->parent < 0 ||
        own->function != outline_statement(outline, statement)->function)
        return false;
    if (slice_has(outline, own->span, "return"))
        return exit < statement;
    int loop = own->parent;
    while (loop >= 0 && outline_statement(outline, loop)->kind != STATEMENT_LOOP)
        loop = outline_statement(outline, loop)->parent;
    return loop >= 0 && slice_encloses(outline, loop, statement);
}

static void add_condition(const Outline *outline, int header, double weight, double *scores)
{
    raise_score(scores, header, weight);
    slice_address(outline, outline_statement(outline, header)->span, weight * DECAY, scores);
}

static void add_control(const Outline *outline, int statement, double weight, double *scores,
                        int calls)
{
    const Statement *own = outline_statement(outline, statement);
    for (int header = own->parent; header >= 0; header = outline_statement(outline, header)->parent)
        add_condition(outline, header, weight, scores);
    for (int exit = 0; exit < (int)outline->statements->len; exit++)
        if (skips(outline, exit, statement))
            add_condition(outline, outline_statement(outline, exit)->parent, weight, scores);
    const GArray *callers =
        own->function < 0 ? NULL : outline_symbol(outline, own->function)->callers;
    for (guint i = 0; callers && calls > 0 && i < MIN(callers->len, 8); i++)
        add_control(outline, g_array_index(callers, int, i), weight * DECAY, scores, calls - 1);
}

void slice_control(const Outline *outline, int statement, double weight, double *scores)
{
    add_control(outline, statement, weight, scores, 2);
}

static bool is_before(SourceLocation a, SourceLocation b)
{
    return a.line < b.line || (a.line == b.line && a.column < b.column);
}

int slice_find(const Outline *outline, SourceLocation location)
{
    int on_line = -1;
    for (int i = 0; i < (int)outline->statements->len; i++) {
        Span span = outline_statement(outline, i)->span;
        SourceLocation first = outline_token(outline, span.first)->location;
        SourceLocation last = outline_token(outline, span.end - 1)->location;
        if (first.file != location.file || location.line < first.line || location.line > last.line)
            continue;
        if (!is_before(location, first) && !is_before(last, location))
            return i;
        on_line = on_line < 0 ? i : on_line;
    }
    return on_line;
}

static bool token_is(const Outline *outline, int at, const char *words)
{
    return lexer_is_among(outline_token(outline, at)->text, words);
}

Span slice_access(const Outline *outline, int statement, SourceLocation location, bool stores)
{
    Span whole = outline_statement(outline, statement)->span;
    int first = whole.first;
    while (first < whole.end && is_before(outline_token(outline, first)->location, location))
        first++;
    if (first == whole.end || !location.column)
        return whole;
    if (token_is(outline, first, "= += -= *= /= |= &= ^="))
        return stores ? (Span){whole.first, first} : whole;
    int end = first;
    while (token_is(outline, end, "* &"))
        end++;
    while (end < whole.end &&
           (outline_token(outline, end)->is_name || token_is(outline, end, ":: . -> [ (") ||
            (token_is(outline, end, "&") && token_is(outline, end - 1, ")"))))
        end = outline_token(outline, end)->match + 1;
    bool has_variable = false;
    for (int at = first; at < end; at++)
        has_variable |= outline_token(outline, at)->variable >= 0;
    return has_variable ? (Span){first, end} : whole;
}

bool slice_has(const Outline *outline, Span span, const char *words)
{
    for (int at = span.first; at < span.end; at++)
        if (token_is(outline, at, words))
            return true;
    return false;
}
