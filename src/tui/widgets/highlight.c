#include "tui/widgets/highlight.h"

#include <string.h>

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

static const char keywords[] =
    " auto bool break case char class const constexpr continue default do double else enum extern"
    " false float for if inline int long namespace nullptr return short signed sizeof static"
    " static_assert static_cast struct switch template true typedef typename union unsigned using"
    " void volatile while ";
static const char builtins[] = " threadIdx blockIdx blockDim gridDim warpSize ";

static const char *const line_comments[] = {
    [SYNTAX_HIP] = "//", [SYNTAX_YAML] = "#", [SYNTAX_ASSEMBLY] = ";"};

static Style word_style(Syntax syntax, const char *word, int length, bool first)
{
    ShortString padded = text_short(" %.*s ", length, word);
    if (g_ascii_isdigit(*word))
        return STYLE_LITERAL;
    if (syntax == SYNTAX_YAML)
        return word[length] == ':' ? STYLE_ACCENT : STYLE_PLAIN;
    if (syntax == SYNTAX_ASSEMBLY)
        return first ? STYLE_KEYWORD : STYLE_PLAIN;
    if (g_str_has_prefix(word, "__") || strstr(builtins, padded.text))
        return STYLE_ACCENT;
    return *word == '#' || strstr(keywords, padded.text) ? STYLE_KEYWORD : STYLE_PLAIN;
}

static int string_length(const char *at)
{
    int length = 1;
    while (at[length] && at[length] != '"')
        length += at[length] == '\\' && at[length + 1] ? 2 : 1;
    return length + (at[length] != '\0');
}

bool highlight_draw(Pen *pen, Syntax syntax, const char *line, bool in_comment)
{
    const char *start = line + strspn(line, " ");
    for (const char *at = line; *at;) {
        int length = g_utf8_next_char(at) - at;
        Style style = STYLE_COMMENT;
        if (in_comment || (syntax == SYNTAX_HIP && g_str_has_prefix(at, "/*"))) {
            const char *end = strstr(at + (in_comment ? 0 : 2), "*/");
            in_comment = !end;
            length = end ? end + 2 - at : (int)strlen(at);
        } else if (g_str_has_prefix(at, line_comments[syntax]) || g_str_has_prefix(at, " // ")) {
            length = strlen(at);
        } else if (*at == '"') {
            length = string_length(at);
            style = STYLE_LITERAL;
        } else if (g_ascii_isalnum(*at) || *at == '_' || (*at == '#' && at == start)) {
            length =
                1 + strspn(at + 1, g_ascii_isdigit(*at) ? WORD_CHARACTERS "." : WORD_CHARACTERS);
            style = pen ? word_style(syntax, at, length, at == start) : STYLE_PLAIN;
        } else {
            style = STYLE_PLAIN;
        }
        if (pen && pen_room(pen)) {
            /* A token that ends the room takes the next character along, which marks the cut. */
            bool is_last = length == pen_room(pen) && at[length];
            pen_print(pen, style, "%.*s%s", length, at, is_last ? " " : "");
        }
        at += length;
    }
    return in_comment;
}
