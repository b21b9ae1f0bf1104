#include "tensor/generator.h"

#include "base/paths.h"
#include "tensor/handle.h"
#include "tensor/tensor_file.h"

#include <math.h>
#include <string.h>

enum {
    BLOCK = RANDOM_BLOCK,
    PARALLEL_ELEMENTS = 1 << 16,
};

G_STATIC_ASSERT((int)ELEMENTS_RANK_LIMIT == (int)RANK_LIMIT);

static const char NAME_ENDS[] = " \t\n(";

struct Generator {
    const GeneratorKind *kind;
    GeneratorSetup setup;
    char *text;
    char *file;
    char *identity;
    const Formula *formula;
};

const GeneratorInfo *generator_info_at(int index)
{
    const GeneratorKind *kind = generator_kinds_at(index);
    return kind ? &kind->info : NULL;
}

char *generator_unquote(const char *words)
{
    size_t length = strlen(words);
    bool quoted = length >= 2 && strchr("'\"", words[0]) && words[length - 1] == words[0];
    return quoted ? g_strndup(words + 1, length - 2) : g_strdup(words);
}

static bool parse_path(Generator *generator, const char *words, Error **error)
{
    g_autofree char *source = generator_unquote(words);
    g_autofree char *written = tensor_file_path(source);
    g_autofree char *path = paths_expand_home(written);
    if (!*path)
        return error_set(error, generator->setup.location, "the path is missing");
    g_autofree char *folder =
        g_path_get_dirname(generator->setup.location.file ? generator->setup.location.file : "");
    g_autofree char *base = g_canonicalize_filename(folder, NULL);
    g_autofree char *absolute = g_canonicalize_filename(path, base);
    generator->file = g_strconcat(absolute, source + strlen(written), NULL);
    generator->identity = g_strdup(generator->file);
    generator->text = g_strconcat("file ", words, NULL);
    return true;
}

/* The shortest of the usual spellings that reads back as the same number. */
static void append_number(GString *text, double number)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.15g", number), NULL) != number)
        g_ascii_dtostr(digits, sizeof digits, number);
    g_string_append_printf(text, " %s", digits);
}

static bool parse_numbers(Generator *generator, const char *words, Error **error)
{
    const GeneratorKind *kind = generator->kind;
    g_autoptr(GString) text = g_string_new(kind->info.name);
    GeneratorSetup *setup = &generator->setup;
    /* A list may come from ${...}, with its brackets and commas. */
    bool is_list = kind->syntax == TAKES_LIST;
    g_auto(GStrv) split = g_strsplit_set(words, is_list ? " \t\n[,]" : " \t\n", -1);
    setup->list = is_list ? g_array_new(FALSE, FALSE, sizeof(double)) : NULL;
    for (char **word = split; *word; word++) {
        if (!**word)
            continue;
        char *end;
        double number = g_ascii_strtod(*word, &end);
        if (*end)
            return error_set(error, setup->location, "'%s' is not a plain number", *word);
        if (is_list)
            g_array_append_val(setup->list, number);
        else if (setup->given == kind->max_numbers)
            return error_set(error, setup->location, "there are too many numbers");
        else
            setup->numbers[setup->given++] = number;
        append_number(text, number);
    }
    if (is_list ? !setup->list->len : setup->given < kind->min_numbers)
        return error_set(error, setup->location, "there are too few numbers");
    generator->text = g_strdup(text->str);
    return !kind->prepare || kind->prepare(setup, error);
}

static bool parse_words(Generator *generator, const char *words, Error **error)
{
    if (generator->kind->syntax == TAKES_PATH)
        return parse_path(generator, words, error);
    if (generator->kind->syntax != TAKES_EXPRESSION)
        return parse_numbers(generator, words, error);
    if (!*words)
        return error_set(error, generator->setup.location, "the expression is missing");
    g_assert(generator->formula);
    generator->text = g_strconcat("expr ", words, NULL);
    generator->identity = g_strconcat(generator->text, generator->formula->bindings, NULL);
    return true;
}

static const char *skip_spaces(const char *text)
{
    while (g_ascii_isspace(*text))
        text++;
    return text;
}

const char *generator_expression(const char *text)
{
    text = skip_spaces(text);
    size_t length = strcspn(text, NAME_ENDS);
    g_autofree char *name = g_strndup(text, length);
    const GeneratorKind *kind = generator_kinds_find(name, NO_LOCATION, NULL);
    const char *words = skip_spaces(text + length);
    return kind && kind->syntax == TAKES_EXPRESSION && *words ? words : NULL;
}

Generator *generator_new(const char *text, SourceLocation location, const GeneratorTarget *target,
                         Error **error)
{
    g_autofree char *line = g_strstrip(g_strdup(text));
    size_t length = strcspn(line, NAME_ENDS);
    g_autofree char *name = g_strndup(line, length);
    const GeneratorKind *kind = generator_kinds_find(name, location, error);
    if (!kind)
        return NULL;

    g_autoptr(Generator) generator = g_new(Generator, 1);
    *generator = (Generator){
        .kind = kind,
        .formula = target->formula,
        .setup = {.format = target->format,
                  .layout = target->layout,
                  .location = location,
                  .recipe = {.kind = kind->recipe,
                             .key = random_named(target->seed, target->name).key,
                             .rank = target->layout.rank}},
    };
    memcpy(generator->setup.recipe.shape, target->layout.shape, sizeof target->layout.shape);
    const GeneratorInfo *info = &kind->info;
    const char *words = g_strchug(line + length);
    if (parse_words(generator, words, error))
        return g_steal_pointer(&generator);
    error_prefix(error, "generator '%s': ", text);
    if (info->example && !g_str_equal(info->example, info->usage))
        error_advise(error, "write '%s', such as '%s'", info->usage, info->example);
    else
        error_advise(error, "write '%s'", info->usage);
    return NULL;
}

void generator_free(Generator *generator)
{
    if (!generator)
        return;
    g_free(generator->text);
    g_free(generator->file);
    g_free(generator->identity);
    g_clear_pointer(&generator->setup.list, g_array_unref);
    g_free(generator);
}

const char *generator_text(const Generator *generator)
{
    return generator->text;
}

const char *generator_file(const Generator *generator)
{
    return generator->file;
}

const char *generator_identity(const Generator *generator)
{
    return generator->identity ? generator->identity : generator->text;
}

const Recipe *generator_recipe(const Generator *generator)
{
    return &generator->setup.recipe;
}

/* The error is that of the first element that has one, whatever the order of the threads. */
static bool evaluate_formula(const Formula *formula, int64_t first, int64_t count, double *values,
                             Error **error)
{
    for (int64_t start = 0; start < count; start += PARALLEL_ELEMENTS) {
        int64_t end = MIN(start + PARALLEL_ELEMENTS, count), failed = end;
#pragma omp parallel for reduction(min : failed) if (end - start > 8 * BLOCK)
        for (int64_t at = start; at < end; at += BLOCK)
            if (!formula->evaluate(formula, first + at, MIN(BLOCK, end - at), values + at, NULL))
                failed = MIN(failed, at);
        if (failed < end)
            return formula->evaluate(formula, first + failed, MIN(BLOCK, end - failed),
                                     values + failed, error);
    }
    return true;
}

/* Values that lie within one block, before rounding. Those of a file or an expression are in
 * `values` already. */
static void generate(const Generator *generator, int64_t first, int64_t count, double *values)
{
    const GeneratorKind *kind = generator->kind;
    if (kind->fill && count == BLOCK) {
        kind->fill(&generator->setup, first, values);
    } else if (kind->fill) {
        double block[BLOCK];
        kind->fill(&generator->setup, first - first % BLOCK, block);
        memcpy(values, block + first % BLOCK, (size_t)count * sizeof *values);
    } else if (kind->recipe != RECIPE_NONE) {
        int64_t index[RANK_LIMIT];
        layout_index(&generator->setup.layout, first, index);
        for (int64_t i = 0; i < count; i++, layout_advance(&generator->setup.layout, index))
            values[i] = recipe_pattern(&generator->setup.recipe, first + i, index);
    } else {
        for (int64_t i = 0; i < count; i++)
            values[i] = generator_kinds_representable(&generator->setup, values[i]);
    }
}

bool generator_values(const Generator *generator, int64_t first, int64_t count, double *values,
                      Error **error)
{
    if (generator->file &&
        !tensor_file_read(generator->file, &generator->setup.layout, first, count, values, error))
        return error_locate(error, generator->setup.location);
    if (generator->formula && !evaluate_formula(generator->formula, first, count, values, error))
        return false;
    int64_t end = first + count;
#pragma omp parallel for if (count >= PARALLEL_ELEMENTS)
    for (int64_t block = first - first % BLOCK; block < end; block += BLOCK) {
        int64_t from = MAX(block, first);
        int64_t length = MIN(block + BLOCK, end) - from;
        generate(generator, from, length, values + (from - first));
        format_round_many(generator->setup.format, values + (from - first), length);
    }
    return true;
}

Overflow generator_overflow(const Generator *generator, const TensorHandle *values)
{
    const Format *format = generator->setup.format;
    double above = format->max + format_ulp(format, format->max) / 2;
    double below = format->lowest - format_ulp(format, format->lowest) / 2;
    int64_t elements = generator->file ? layout_elements(&generator->setup.layout) : 0;
    Overflow overflow = {0};
    g_auto(StoredArray) array = {0};
    HandleWindow window = {.tensor = values};
    g_autofree double *read = g_new(double, MIN(elements, PARALLEL_ELEMENTS));
    for (int64_t first = 0; first < elements; first += PARALLEL_ELEMENTS) {
        int64_t count = MIN(PARALLEL_ELEMENTS, elements - first);
        bool at_edge = false;
        for (int64_t i = first; i < first + count; i++) {
            double value = handle_window_at(&window, i);
            at_edge |= !(value > format->lowest && value < format->max);
        }
        if (!at_edge)
            continue;
        if (!array.bytes &&
            !tensor_file_open(&array, generator->file, &generator->setup.layout, elements, NULL))
            break;
        stored_array_read(&array, first, count, read);
        for (int64_t i = 0; i < count; i++) {
            bool outside = isfinite(read[i]) && read[i] != handle_window_at(&window, first + i) &&
                           (read[i] >= above || read[i] <= below);
            if (outside && overflow.count++ == 0) {
                overflow.first = first + i;
                overflow.value = read[i];
            }
        }
    }
    return overflow;
}
