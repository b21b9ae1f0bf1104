#include "import/launch.h"

#include "base/text.h"

#include <string.h>

enum {
    MOST_STEPS = 256 /* names and brackets followed for one size */
};

/* The items from *text up to `end`, which is outside any bracket; *text moves past it. */
static char **split(const char **text, const char *end)
{
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    const char *start = *text, *next = start;
    for (int depth = 0;; next++) {
        bool over = !*next || (!depth && g_str_has_prefix(next, end));
        if (over || (!depth && *next == ',')) {
            g_autofree char *item = g_strndup(start, next - start);
            g_strv_builder_add(items, g_strstrip(item));
            start = next + 1;
        }
        if (over)
            break;
        depth += !!strchr("([{", *next) - !!strchr(")]}", *next);
    }
    *text = *next ? next + strlen(end) : next;
    return g_strv_builder_end(items);
}

LaunchSite *launch_find(const Scan *scan, const Declaration *kernel)
{
    const char *colon = strrchr(kernel->name, ':');
    g_autofree char *name = g_regex_escape_string(colon ? colon + 1 : kernel->name, -1);
    g_autofree char *pattern =
        g_strdup_printf("(?| %s (?:< ([^;(<]*) > )?(<) < < "
                        "| hipLaunchKernelGGL \\( (?:HIP_KERNEL_NAME )?(?:\\( )?(?:\\w+ :: )*%s "
                        "(?:< ([^;(<]*) > )?(?:\\) )?(,) )",
                        name, name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start, end;
    if (!regex || !g_regex_match(regex, scan->text, 0, &match) ||
        !g_match_info_fetch_pos(match, 0, &start, &end))
        return NULL;
    g_autofree char *templates = g_match_info_fetch(match, 1), *sign = g_match_info_fetch(match, 2);
    const char *rest = scan->text + end;
    LaunchSite *site = g_new(LaunchSite, 1);
    *site = (LaunchSite){scan, kernel, g_strndup(scan->text, start + 1),
                         g_strsplit(templates, " , ", -1)};
    site->sizes = split(&rest, *sign == '<' ? "> > > (" : ")");
    site->arguments = *sign == '<' ? split(&rest, ")")
                                   : g_strdupv(site->sizes + MIN(g_strv_length(site->sizes), 4));
    return site;
}

void launch_free(LaunchSite *site)
{
    g_free(site->before);
    g_strfreev(site->templates);
    g_strfreev(site->sizes);
    g_strfreev(site->arguments);
    g_free(site);
}

typedef struct {
    const LaunchSite *site;
    GHashTable *meanings;
    bool varies;
    int steps;
} Reader;

static bool stays_in_scope(const char *text)
{
    for (int depth = 0; *text; text++)
        if ((depth += (*text == '{') - (*text == '}')) < 0)
            return false;
    return true;
}

/* What follows the name where it is declared with a value; NULL if it is not, or if it may have
 * another by the time of the launch. *found says whether the file gives it a value at all. */
static const char *find_definition(const Reader *reader, const char *name, bool *found)
{
    g_autofree char *pattern =
        g_strdup_printf("^.*(?: (?:dim3|,) %s [({]| (?!else )(?:\\w+|,) %s =) ()", name, name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    *found = regex && g_regex_match(regex, reader->site->before, 0, &match) &&
             g_match_info_fetch_pos(match, 1, NULL, &end);
    const char *value = reader->site->before + end;
    g_autofree char *change = g_strdup_printf(" %s (?:\\. [xyz] )?(?:\\+?= |[-*/%%&|^] = |[<>] "
                                              "[<>]= |\\+ \\+|- -)|(?:[(,] &|\\+ \\+|- -) %s ",
                                              name, name);
    return *found && stays_in_scope(value - 2) && !g_regex_match_simple(change, value, 0, 0) ? value
                                                                                             : NULL;
}

/* The C expression for each axis of a dim3, or of a number that stands for one. */
static char **axes_of(Reader *reader, const char *text)
{
    bool named = g_regex_match_simple("^[A-Za-z_]\\w*$", text, 0, 0);
    bool found;
    const char *definition =
        named && reader->steps++ < MOST_STEPS ? find_definition(reader, text, &found) : NULL;
    if (definition && definition[-2] != '=')
        return split(&definition, definition[-2] == '(' ? ")" : "}");
    const char *value = definition ? definition : text;
    if (!g_regex_match_simple("^dim3 [({]", value, 0, 0))
        return g_strdupv((char *[]){(char *)text, NULL});
    value += strlen("dim3 (");
    return split(&value, value[-1] == '(' ? ")" : "}");
}

static char *read_sum(Reader *reader, const char **text);

static char *translate(Reader *reader, const char *text)
{
    g_autofree char *ended = g_strconcat(text, " ", NULL);
    const char *rest = ended;
    g_autofree char *expression = read_sum(reader, &rest);
    return *rest ? NULL : g_steal_pointer(&expression);
}

static char *bracketed(const char *expression)
{
    bool whole = !expression || !strchr(expression, ' ');
    return whole ? g_strdup(expression) : g_strdup_printf("(%s)", expression);
}

static char *read_name(Reader *reader, const char *name)
{
    const LaunchSite *site = reader->site;
    for (guint i = 0; i < site->kernel->parameters->len && site->arguments[i]; i++) {
        const Variable *parameter = &g_array_index(site->kernel->parameters, Variable, i);
        if (parameter->format && !parameter->pointer && g_str_equal(site->arguments[i], name)) {
            reader->varies = true;
            return bracketed(g_hash_table_lookup(reader->meanings, parameter->name));
        }
    }
    bool found;
    const char *definition = find_definition(reader, name, &found);
    if (!found)
        return g_strdup(g_hash_table_lookup(site->scan->constants, name));
    if (!definition || definition[-2] != '=')
        return NULL;
    g_auto(GStrv) declared = split(&definition, ";");
    g_autofree char *value = translate(reader, declared[0]);
    return bracketed(value);
}

/* Brackets, sizeof, or a function that is named for rounding a quotient up. */
static char *read_call(Reader *reader, const char *name, char **arguments)
{
    const Format *format = g_str_equal(name, "sizeof") ? scan_format(arguments[0]) : NULL;
    if (format && !g_regex_match_simple("^(float|double)\\d$", arguments[0], 0, 0))
        return g_strdup_printf("%d", format->bits / 8);
    g_autofree char *first = translate(reader, arguments[0]), *left = bracketed(first);
    if (!*name && !arguments[1])
        return g_steal_pointer(&left);
    if (!left || g_strv_length(arguments) != 2 ||
        !g_regex_match_simple("^i?(ceil_?div|cdiv|div_?(round_?)?up|div_?ceil)$", name,
                              G_REGEX_CASELESS, 0))
        return NULL;
    g_autofree char *second = translate(reader, arguments[1]), *right = bracketed(second);
    return right ? g_strdup_printf("ceil(%s / %s)", left, right) : NULL;
}

/* These move *text past what they read and the space after it. */
static char *read_atom(Reader *reader, const char **text)
{
    g_autofree char *word = scan_capture(*text, "^(\\w*)");
    *text += *word ? strlen(word) + 1 : 0;
    if (reader->steps++ >= MOST_STEPS)
        return NULL;
    if (**text == '(') {
        (*text)++;
        g_auto(GStrv) arguments = split(text, ") ");
        return read_call(reader, word, arguments);
    }
    if (g_ascii_isdigit(*word))
        return scan_capture(word, "^(0|[1-9]\\d*)[uUlL]*$");
    if (!g_regex_match_simple("^\\. [xyz] ", *text, 0, 0))
        return *word ? read_name(reader, word) : NULL;
    guint axis = (*text)[2] - 'x';
    *text += strlen(". x ");
    g_auto(GStrv) axes = axes_of(reader, word);
    g_autofree char *extent = translate(reader, axis < g_strv_length(axes) ? axes[axis] : "1");
    return bracketed(extent);
}

static char *read_product(Reader *reader, const char **text)
{
    char *product = read_atom(reader, text);
    while (product && (**text == '*' || **text == '/')) {
        bool divides = **text == '/';
        *text += 2;
        g_autofree char *left = product, *right = read_atom(reader, text);
        product =
            right ? g_strdup_printf(divides ? "floor(%s / %s)" : "%s * %s", left, right) : NULL;
    }
    return product;
}

static char *read_sum(Reader *reader, const char **text)
{
    char *sum = read_product(reader, text);
    while (sum && (**text == '+' || **text == '-') && (*text)[1] == ' ') {
        char sign = **text;
        *text += 2;
        g_autofree char *left = sum, *right = read_product(reader, text);
        sum = right ? g_strdup_printf("%s %c %s", left, sign, right) : NULL;
    }
    return sum;
}

char **launch_extents(const LaunchSite *site, int size, GHashTable *meanings, bool *varies)
{
    if (size >= (int)g_strv_length(site->sizes))
        return NULL;
    Reader reader = {site, meanings};
    g_auto(GStrv) axes = axes_of(&reader, site->sizes[size]);
    g_autoptr(GStrvBuilder) extents = g_strv_builder_new();
    for (char **axis = axes; *axis; axis++) {
        g_autofree char *extent = translate(&reader, *axis);
        if (!extent)
            return NULL;
        g_strv_builder_add(extents, extent);
    }
    *varies |= reader.varies;
    return g_strv_builder_end(extents);
}
