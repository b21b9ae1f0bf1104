#include "why/prior.h"

#include <string.h>

#define OPERAND "[\\w.]+"
#define BELOW OPERAND "(?:\\+\\w+)? < " OPERAND

/* Over the statement's tokens, with a space on each side of a comparison or an assignment. */
static const struct {
    const char *pattern;
    double prior;
} idioms[] = {
    {"^for\\(\\w* = (?:0|threadIdx\\.x|[a-z]\\w*);\\w+ < " OPERAND
     ";(?:\\w+\\+\\+|\\+\\+\\w+|\\w+ \\+= (?:[A-Za-z][\\w.]*|64|256))\\)$",
     0.55},
    {"^for\\(\\w* = (?:32|\\w+(?:\\.x)?/2);\\w+(?: > 0)?;\\w+ (?:/= 2|>>= 1)\\)$", 0.5},
    {"^if\\(" BELOW "(?:&&" BELOW ")*\\)$", 0.55},
    {"^if\\(\\w+ >= \\w+(?:\\|\\|\\w+ >= \\w+)*\\)$", 0.6},
    {"^if\\(" OPERAND " == 0\\)$", 0.5},
    {" = "
     "(?:\\(\\w+\\))?blockIdx\\.([xyz])\\*(?:\\(\\w+\\))?(?:\\w+|blockDim\\.\\1)\\+(?:threadIdx\\."
     "\\1|\\w+)$",
     0.3},
    {"^\\w+ = (?:threadIdx|blockIdx)\\.[xyz]$", 0.25},
    {"^\\w+(?:\\[\\w+\\])* = (?:0|0\\.0?f?|\\{\\}|-INFINITY)$", 0.35},
    {"^\\w+(?:\\[[^=]*\\])*$", 0.25},
    {"^(?:constexpr|auto)?\\w* = \\d+$", 0.5},
};

static char *text_of(const Outline *outline, Span span)
{
    GString *text = g_string_new(NULL);
    for (int at = span.first; at < MIN(span.end, span.first + 100); at++) {
        const char *word = outline_token(outline, at)->text;
        bool spaced = lexer_is_among(word, "= += /= >>= < > <= >= == !=");
        g_string_append_printf(text, spaced ? " %s " : "%s", word);
    }
    return g_string_free(text, FALSE);
}

double prior_of(const Outline *outline, int statement)
{
    const Statement *own = outline_statement(outline, statement);
    g_autofree char *text = text_of(outline, own->span);
    /* A field, or a declaration of a type, does nothing. */
    if (own->function < 0 && !strpbrk(text, "=[{"))
        return 0;
    /* A constant that the whole file uses would be wrong everywhere alike. */
    double scale = own->function < 0 ? 0.4 : 1;
    for (size_t i = 0; i < G_N_ELEMENTS(idioms); i++)
        if (g_regex_match_simple(idioms[i].pattern, text, G_REGEX_RAW, 0))
            return scale * idioms[i].prior;
    int parts = 0;
    for (int at = own->span.first; at < own->span.end; at++)
        parts += lexer_is_among(outline_token(outline, at)->text,
                                "+ - * / % < <= > >= == != && || ! ? & | ^ << += -= *= /= [ (");
    return scale * (0.9 + 0.05 * MIN(parts, 8));
}
