/* A kernel's statements, what encloses each, and which variables each defines from which. It is
 * read from the tokens alone, so it serves any file that either engine runs, and it is approximate:
 * it knows no types, and takes an array as one variable. It only ever ranks lines. */
#pragma once

#include "why/lexer.h"

/* Of tokens. */
typedef struct {
    int first;
    int end;
} Span;

typedef enum {
    STATEMENT_PLAIN,
    STATEMENT_DECLARATION, /* of one variable */
    STATEMENT_BRANCH,
    STATEMENT_LOOP,
    STATEMENT_EXIT, /* return, break or continue */
} StatementKind;

typedef struct {
    StatementKind kind;
    Span span;    /* of a branch or a loop, the header alone */
    int parent;   /* the branch or loop that it is in, or -1 */
    int function; /* the variable that stands for it, or -1 */
} Statement;

typedef struct {
    int variable;
    int statement;
    Span value;
    Span target;     /* with any subscripts; empty for an alias */
    bool is_element; /* it writes to what the variable points at or holds */
    bool is_alias;   /* a write through `value`'s pointer is one to this variable */
} Definition;

typedef struct {
    const char *name;
    int token;           /* that declares it */
    bool is_memory;      /* a pointer or an array */
    int owner;           /* of a field or a method: the token after its struct; else 0 */
    bool is_reference;   /* a C++ one */
    int first_parameter; /* of a function; its parameters are consecutive variables */
    int parameter_count; /* -1 unless it is a function */
    GArray *definitions;
    GArray *callers; /* statements */
} Symbol;

typedef struct {
    GArray *lexemes;
    GArray *statements;
    GArray *symbols;
} Outline;

/* `files` are interned. Headers must come before the files that include them. */
Outline *outline_new(const GPtrArray *files);
void outline_free(Outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_free)

static inline Lexeme *outline_token(const Outline *outline, int index)
{
    g_assert(outline->lexemes->len > 0);
    return &g_array_index(outline->lexemes, Lexeme,
                          CLAMP(index, 0, (int)outline->lexemes->len - 1));
}

static inline Statement *outline_statement(const Outline *outline, int index)
{
    g_assert((guint)index < outline->statements->len);
    return &g_array_index(outline->statements, Statement, index);
}

static inline Symbol *outline_symbol(const Outline *outline, int index)
{
    g_assert((guint)index < outline->symbols->len);
    return &g_array_index(outline->symbols, Symbol, index);
}

static inline SourceLocation outline_location(const Outline *outline, int statement)
{
    return outline_token(outline, outline_statement(outline, statement)->span.first)->location;
}
