#include "import/scan.h"

#include "base/text.h"

typedef struct {
    GPtrArray *words;
    GArray *lines; /* of int */
} Tokens;

char *scan_capture(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return regex && g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* Comments and preprocessor lines are dropped. */
static void tokenize(const char *text, Tokens *tokens)
{
    g_autoptr(GRegex) regex = g_regex_new(
        "(//[^\\n]*+|/\\*.*?\\*/|#(?:\\\\\\r?\\n|[^\\n])*+)|\"(?:\\\\.|[^\"\\\\\\n])*+\"|"
        "'(?:\\\\.|[^'\\\\])'|\\w++|::|[<>=!+]=|\\S",
        G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int line = 1, counted = 0;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int start, end;
        g_match_info_fetch_pos(match, 0, &start, &end);
        for (; counted < start; counted++)
            line += text[counted] == '\n';
        if (g_match_info_get_match_count(match) > 1)
            continue;
        g_ptr_array_add(tokens->words, g_strndup(text + start, end - start));
        g_array_append_val(tokens->lines, line);
    }
}

static const char *word_at(const Tokens *tokens, guint at)
{
    return at < tokens->words->len ? tokens->words->pdata[at] : "";
}

static bool is(const Tokens *tokens, guint at, const char *word)
{
    return g_str_equal(word_at(tokens, at), word);
}

/* The position of the bracket that closes the one at `at`. */
static guint closing(const Tokens *tokens, guint at)
{
    const char *open = word_at(tokens, at);
    const char *close = *open == '(' ? ")" : *open == '<' ? ">" : *open == '[' ? "]" : "}";
    for (int depth = 0; at < tokens->words->len; at++)
        if ((depth += is(tokens, at, open) - is(tokens, at, close)) == 0)
            break;
    return at;
}

static char *join(const Tokens *tokens, guint from, guint to)
{
    GString *text = g_string_new(" ");
    for (; from < to; from++)
        g_string_append_printf(text, "%s ", word_at(tokens, from));
    return g_string_free(text, FALSE);
}

const Format *scan_format(const char *type)
{
    static const char *const spellings[][2] = {
        {"^(__)?half$|^_Float16$", "f16"},
        {"bfloat16$|^__bf16$", "bf16"},
        {"^(unsigned char|uint8_t)$", "ui8"},
        {"^((signed )?char|int8_t)$", "i8"},
        {"^(unsigned short|uint16_t)$", "ui16"},
        {"^(short|int16_t)$", "i16"},
        {"^(unsigned long.*|uint64_t|size_t)$", "ui64"},
        {"^(long.*|int64_t|ptrdiff_t)$", "i64"},
        {"^(unsigned( int)?|uint|uint32_t)$", "ui32"},
        {"^(int|int32_t)$", "i32"},
        {"^float[234]?$", "f32"},
        {"^double[234]?$", "f64"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (g_regex_match_simple(spellings[i][0], type, 0, 0))
            return format_find(spellings[i][1]);
    return format_find(type);
}

static Variable read_variable(const Tokens *tokens, guint from, guint to, guint position)
{
    Variable variable = {0};
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (; from < to && !is(tokens, from, "="); from++) {
        const char *word = word_at(tokens, from);
        variable.constant |= g_str_equal(word, "const") && !variable.pointer;
        variable.pointer |= *word == '*' || *word == '[';
        if (*word == '[' || *word == '<')
            from = closing(tokens, from);
        else if (is(tokens, from + 1, "::"))
            from++;
        else if ((g_ascii_isalpha(*word) || *word == '_') &&
                 !g_regex_match_simple("^(const|volatile|struct|_*restrict_*)$", word, 0, 0))
            g_ptr_array_add(words, g_str_equal(word, "class") ? "typename" : (char *)word);
    }
    variable.name = words->len > 1 ? g_strdup(g_ptr_array_steal_index(words, words->len - 1))
                                   : g_strdup_printf("argument%u", position + 1);
    g_ptr_array_add(words, NULL);
    variable.type = g_strjoinv(" ", (char **)words->pdata);
    variable.format = scan_format(variable.type);
    return variable;
}

static void clear_variable(void *item)
{
    Variable *variable = item;
    g_free(variable->name);
    g_free(variable->type);
}

/* The list in the brackets that open at `open`; an empty one for G_MAXUINT. */
static GArray *read_variables(const Tokens *tokens, guint open)
{
    GArray *variables = g_array_new(FALSE, FALSE, sizeof(Variable));
    g_array_set_clear_func(variables, clear_variable);
    guint close = open == G_MAXUINT ? 0 : closing(tokens, open);
    for (guint start = open + 1, at = start; open != G_MAXUINT && at <= close; at++) {
        if (at < close && (is(tokens, at, "<") || is(tokens, at, "(")))
            at = closing(tokens, at);
        else if (at == close || is(tokens, at, ",")) {
            if (at > start && !(at == start + 1 && is(tokens, start, "void"))) {
                Variable variable = read_variable(tokens, start, at, variables->len);
                g_array_append_val(variables, variable);
            }
            start = at + 1;
        }
    }
    return variables;
}

static void declaration_free(void *item)
{
    Declaration *declaration = item;
    g_free(declaration->name);
    g_array_unref(declaration->template_parameters);
    g_array_unref(declaration->parameters);
    g_free(declaration->head);
    g_free(declaration->body);
    g_free(declaration);
}

/* Reads the statement from `start` that has __global__ at `at`; returns where it ends. */
static guint read_kernel(const Tokens *tokens, guint start, guint at, const char *scope, Scan *scan)
{
    guint open = at;
    for (; open < tokens->words->len; open++) {
        if (is(tokens, open, "(") && g_str_has_prefix(word_at(tokens, open - 1), "__"))
            open = closing(tokens, open);
        else if (is(tokens, open, "("))
            break;
    }
    guint brace = closing(tokens, open);
    while (brace < tokens->words->len && !is(tokens, brace, "{") && !is(tokens, brace, ";"))
        brace++;
    if (!is(tokens, brace, "{"))
        return brace;
    guint end = closing(tokens, brace);
    Declaration *kernel = g_new(Declaration, 1);
    *kernel = (Declaration){
        .name = g_strconcat(scope, word_at(tokens, open - 1), NULL),
        .line = g_array_index(tokens->lines, int, open - 1),
        .template_parameters =
            read_variables(tokens, is(tokens, start, "template") ? start + 1 : G_MAXUINT),
        .parameters = read_variables(tokens, open),
        .head = join(tokens, start, open),
        .body = join(tokens, brace, end),
    };
    g_ptr_array_add(scan->kernels, kernel);
    return end;
}

static void read_kernels(const Tokens *tokens, Scan *scan)
{
    g_autoptr(GString) scope = g_string_new(NULL);
    g_autoptr(GArray) outer = g_array_new(FALSE, FALSE, sizeof(gsize));
    for (guint at = 0, start = 0; at < tokens->words->len; at++) {
        if (is(tokens, at, "__global__")) {
            at = read_kernel(tokens, start, at, scope->str, scan);
        } else if (is(tokens, at, "{")) {
            g_array_append_val(outer, scope->len);
            for (guint name = start + 1; is(tokens, start, "namespace") && name < at; name += 2)
                g_string_append_printf(scope, "%s::", word_at(tokens, name));
        } else if (is(tokens, at, "}") && outer->len) {
            g_string_truncate(scope, g_array_index(outer, gsize, outer->len - 1));
            g_array_set_size(outer, outer->len - 1);
        } else if (!is(tokens, at, ";")) {
            continue;
        }
        start = at + 1;
    }
}

static void read_constants(const char *text, GHashTable *constants)
{
    g_autoptr(GRegex) regex = g_regex_new("(?:#\\s*define\\s+|\\bconst(?:expr)?\\s+(?:\\w+\\s+){1,"
                                          "2})(\\w+)[\\s=(]+(\\d{1,9})u?\\)?\\s*(?:;|/|$)",
                                          G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        char *name = g_match_info_fetch(match, 1);
        g_autofree char *digits = g_match_info_fetch(match, 2);
        /* Which of two values holds depends on a scope or an #if. */
        bool agrees = !g_hash_table_contains(constants, name) ||
                      !g_strcmp0(g_hash_table_lookup(constants, name), digits);
        g_hash_table_insert(constants, name, agrees ? g_steal_pointer(&digits) : NULL);
    }
}

Scan *scan_file(const char *path, Error **error)
{
    g_autofree char *bytes = NULL;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &bytes, NULL, &failure)) {
        error_set(error, NOWHERE, "%s", failure->message);
        return NULL;
    }
    g_autofree char *text =
        g_utf8_make_valid(bytes + (g_str_has_prefix(bytes, "\xEF\xBB\xBF") ? 3 : 0), -1);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(int));
    Tokens tokens = {words, lines};
    tokenize(text, &tokens);
    g_autoptr(Scan) scan = g_new(Scan, 1);
    *scan = (Scan){g_ptr_array_new_with_free_func(declaration_free),
                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    scan->text = join(&tokens, 0, words->len);
    read_kernels(&tokens, scan);
    read_constants(text, scan->constants);
    if (scan->kernels->len)
        return g_steal_pointer(&scan);
    error_set(error, (Place){g_intern_string(path)}, "this file defines no __global__ function");
    error_advise(error, "name the file that holds the kernel's body; if a macro makes it, write "
                        "the config by hand (man hiplens-config)");
    return NULL;
}

void scan_free(Scan *scan)
{
    g_ptr_array_unref(scan->kernels);
    g_hash_table_unref(scan->constants);
    g_free(scan->text);
    g_free(scan);
}
