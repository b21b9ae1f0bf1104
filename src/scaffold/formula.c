#include "scaffold/formula.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

typedef struct {
    json_t *formula; /* or NULL, for a variable by its id */
    char *id;
    char *expression; /* NULL if it was given two */
    int length;       /* of a list */
} Meaning;

struct Meanings {
    GArray *list;
};

typedef enum {
    BINDS_CHOICE,
    BINDS_COMPARISON,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_ATOM,
} Precedence;

/* A translated formula. `text` is NULL if it could not be. */
typedef struct {
    char *text;
    Precedence binds;
    bool is_constant;
    double value;
    bool varies;
} Term;

static void term_clear(Term *term)
{
    g_free(term->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Term, term_clear)

static const char *text_of(const json_t *formula, const char *key)
{
    return json_string_value(json_object_get(formula, key));
}

static const json_t *operand(const json_t *formula, size_t index)
{
    return json_array_get(json_object_get(formula, "operands"), index);
}

const json_t *formula_value(const json_t *formula)
{
    while (json_object_get(formula, "value"))
        formula = json_object_get(formula, "value");
    return formula;
}

const json_t *formula_field(const json_t *formula, const char *name)
{
    return json_object_get(json_object_get(formula_value(formula), "fields"), name);
}

int formula_size(const json_t *formula)
{
    int size = formula != NULL;
    if (json_object_get(formula, "value"))
        size += formula_size(json_object_get(formula, "value"));
    for (size_t i = 0; operand(formula, i); i++)
        size += formula_size(operand(formula, i));
    return size;
}

bool formula_uses(const json_t *formula, const char *id)
{
    formula = formula_value(formula);
    for (size_t i = 0; operand(formula, i); i++)
        if (formula_uses(operand(formula, i), id))
            return true;
    return g_strcmp0(text_of(formula, "id"), id) == 0;
}

static void meaning_clear(void *item)
{
    Meaning *meaning = item;
    json_decref(meaning->formula);
    g_free(meaning->id);
    g_free(meaning->expression);
}

Meanings *meanings_new(void)
{
    Meanings *meanings = g_new(Meanings, 1);
    meanings->list = g_array_new(FALSE, FALSE, sizeof(Meaning));
    g_array_set_clear_func(meanings->list, meaning_clear);
    return meanings;
}

void meanings_free(Meanings *meanings)
{
    g_array_unref(meanings->list);
    g_free(meanings);
}

static Meaning *find_meaning(const Meanings *meanings, const json_t *formula, const char *id)
{
    for (guint i = 0; meanings && i < meanings->list->len; i++) {
        Meaning *meaning = &g_array_index(meanings->list, Meaning, i);
        if (id ? g_strcmp0(meaning->id, id) == 0 : json_equal(meaning->formula, formula))
            return meaning;
    }
    return NULL;
}

static void add_meaning(Meanings *meanings, const json_t *formula, const char *id,
                        const char *expression)
{
    Meaning *known = find_meaning(meanings, formula, id);
    if (known && g_strcmp0(known->expression, expression) != 0)
        g_clear_pointer(&known->expression, g_free);
    if (known)
        return;
    Meaning meaning = {.formula = id ? NULL : json_deep_copy(formula),
                       .id = g_strdup(id),
                       .expression = g_strdup(expression)};
    g_array_append_val(meanings->list, meaning);
}

void meanings_add(Meanings *meanings, const json_t *formula, const char *expression)
{
    for (; json_is_object(formula); formula = json_object_get(formula, "value"))
        add_meaning(meanings, formula, text_of(formula, "id"), expression);
}

void meanings_add_id(Meanings *meanings, const char *id, const char *expression)
{
    add_meaning(meanings, NULL, id, expression);
}

bool meanings_has(const Meanings *meanings, const char *id)
{
    return find_meaning(meanings, NULL, id) != NULL;
}

void meanings_add_tensor(Meanings *meanings, const json_t *pointer, const TensorSpec *tensor,
                         const Format *format)
{
    const char *method = text_of(operand(formula_value(pointer), 0), "id");
    const char *name = text_of(formula_value(pointer), "operator");
    if (!name || !strstr(name, "data") || !method || !strchr(method, '.'))
        return;
    const char *own = tensor->name;
    const struct {
        const char *method;
        ShortString expression;
    } queries[] = {
        {"size", text_short("%s.shape", own)},
        {"stride", text_short("%s.strides", own)},
        {"numel", text_short("prod(%s.shape)", own)},
        {"dim", text_short("len(%s.shape)", own)},
        {"element_size", text_short("%d", MAX((format ? format : tensor->format)->bits / 8, 1))},
    };
    int object = (int)(strrchr(method, '.') - method);
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
        g_autofree char *id = g_strdup_printf("%.*s.%s", object, method, queries[i].method);
        add_meaning(meanings, NULL, id, queries[i].expression.text);
        find_meaning(meanings, NULL, id)->length = tensor->layout.rank;
    }
}

static Term constant(double value)
{
    if (!isfinite(value))
        return (Term){0};
    /* How a literal was rounded to a float is not worth showing. */
    bool is_whole = value == floor(value) && fabs(value) < 0x1p63;
    char *text = g_strdup_printf(is_whole ? "%.0f" : "%.7g", value);
    if (!is_whole && (float)value != value) {
        g_free(text);
        text = g_strdup_printf("%.15g", value);
    }
    return (Term){.text = text,
                  .binds = value < 0 ? BINDS_SUM : BINDS_ATOM,
                  .is_constant = true,
                  .value = value};
}

static Term from_meaning(const char *expression)
{
    gint64 whole;
    if (!expression)
        return (Term){0};
    if (g_ascii_string_to_signed(expression, 10, G_MININT64, G_MAXINT64, &whole, NULL))
        return constant((double)whole);
    bool is_atom =
        g_regex_match_simple("^[\\w.]+(\\((?:[^()]|(?1))*\\)|\\[[^][]*\\])?$", expression, 0, 0);
    return (Term){
        .text = g_strdup(expression), .binds = is_atom ? BINDS_ATOM : BINDS_CHOICE, .varies = true};
}

static char *bracketed(const Term *term, Precedence least)
{
    return term->binds >= least ? g_strdup(term->text) : g_strdup_printf("(%s)", term->text);
}

static Term infix(const Term *left, const char *sign, const Term *right, Precedence binds)
{
    g_autofree char *first = bracketed(left, binds), *second = bracketed(right, binds + 1);
    return (Term){.text = g_strjoin(" ", first, sign, second, NULL),
                  .binds = binds,
                  .varies = left->varies || right->varies};
}

static Term call(const char *function, const Term *first, const Term *second)
{
    return (Term){.text = g_strdup_printf("%s(%s%s%s)", function, first->text, second ? ", " : "",
                                          second ? second->text : ""),
                  .binds = BINDS_ATOM,
                  .varies = first->varies || (second && second->varies)};
}

static Term rounded(const char *function, const Term *term)
{
    if (term->is_constant)
        return constant(g_str_equal(function, "ceil") ? ceil(term->value) : trunc(term->value));
    if (term->binds == BINDS_ATOM && g_str_has_prefix(term->text, "ceil("))
        return (Term){.text = g_strdup(term->text), .binds = BINDS_ATOM, .varies = term->varies};
    return call(function, term, NULL);
}

static Term quotient(const char *rounding, const Term *dividend, const Term *divisor)
{
    g_auto(Term) exact = dividend->is_constant && divisor->is_constant
                             ? constant(dividend->value / divisor->value)
                             : infix(dividend, "/", divisor, BINDS_PRODUCT);
    return exact.text ? rounded(rounding, &exact) : (Term){0};
}

/* (n + d - 1) / d is written as the ceiling that it is. */
static Term divide(const Term *dividend, const Term *divisor)
{
    /* A tensor's elements over its last extent are its rows. */
    int shape = (int)strlen(divisor->text) - (int)strlen("[-1]");
    if (g_str_has_suffix(divisor->text, ".shape[-1]") &&
        g_str_equal(dividend->text, text_short("prod(%.*s)", shape, divisor->text).text))
        return from_meaning(text_short("prod(%.*s[:-1])", shape, divisor->text).text);
    g_autofree char *d = bracketed(divisor, BINDS_PRODUCT);
    g_autofree char *spelled = g_strdup_printf(" + %s - 1", d);
    g_autofree char *folded = g_strdup_printf(" + %.0f", divisor->value - 1);
    const char *ending =
        divisor->is_constant && !g_str_has_suffix(dividend->text, spelled) ? folded : spelled;
    if (dividend->binds != BINDS_SUM || !g_str_has_suffix(dividend->text, ending))
        return quotient("floor", dividend, divisor);
    g_autofree char *start = g_strndup(dividend->text, strlen(dividend->text) - strlen(ending));
    bool is_sum = strstr(start, " + ") || strstr(start, " - ");
    Term rest = {.text = start, .binds = is_sum ? BINDS_SUM : BINDS_PRODUCT, .varies = true};
    return quotient("ceil", &rest, divisor);
}

static bool fold(const char *sign, double a, double b, double *result)
{
    const struct {
        const char *sign;
        double result;
    } all[] = {{"+", a + b},       {"-", a - b},   {"*", a * b},      {"/", a / b},
               {"<", a < b},       {"<=", a <= b}, {"%", fmod(a, b)}, {">", a > b},
               {">=", a >= b},     {"==", a == b}, {"!=", a != b},    {"min", fmin(a, b)},
               {"max", fmax(a, b)}};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        *result = all[i].result;
        if (g_str_equal(sign, all[i].sign))
            return true;
    }
    return false;
}

static bool is_one_of(const char *name, const char *pattern)
{
    return g_regex_match_simple(pattern, name, G_REGEX_CASELESS, 0);
}

static Term binary(const char *name, const Term *left, const Term *right)
{
    double result;
    if (left->is_constant && right->is_constant && fold(name, left->value, right->value, &result))
        return constant(result);
    if (right->is_constant && right->value == 1 && is_one_of(name, "^(\\*|//?)$"))
        return (Term){.text = g_strdup(left->text), .binds = left->binds, .varies = left->varies};
    if (g_str_equal(name, "//"))
        return divide(left, right);
    if (is_one_of(name, "^(<<|>>)$") && right->is_constant) {
        g_auto(Term) power = constant(exp2(right->value));
        return power.text ? binary(*name == '<' ? "*" : "//", left, &power) : (Term){0};
    }
    if (g_str_equal(name, "&") && left->is_constant && right->is_constant &&
        fabs(left->value) < 0x1p53 && fabs(right->value) < 0x1p53)
        return constant((double)((int64_t)left->value & (int64_t)right->value));
    if (is_one_of(name, "^[-+]$"))
        return infix(left, name, right, BINDS_SUM);
    if (is_one_of(name, "^[*/%]$"))
        return infix(left, name, right, BINDS_PRODUCT);
    if (is_one_of(name, "^([<>]=?|[=!]=)$") && left->binds > BINDS_COMPARISON)
        return infix(left, name, right, BINDS_COMPARISON);
    if (g_str_equal(name, "min") || g_str_equal(name, "max"))
        return call(name, left, right);
    /* These come from a header that is missing, or have more to them than one `return`. */
    if (is_one_of(name, "^i?(ceil_?div|cdiv|div_?(round_?)?up|div_?ceil)$"))
        return quotient("ceil", left, right);
    return (Term){0};
}

static Term choice(const Term *condition, const Term *yes, const Term *no)
{
    g_autofree char *test = bracketed(condition, BINDS_COMPARISON);
    g_autofree char *first = bracketed(yes, BINDS_COMPARISON);
    if (condition->binds != BINDS_COMPARISON)
        return (Term){0};
    return (Term){.text = g_strdup_printf("%s ? %s : %s", test, first, no->text),
                  .binds = BINDS_CHOICE,
                  .varies = true};
}

static Term item(const Meaning *list, const Term *index)
{
    if (!list || !index->is_constant || index->value < -list->length ||
        index->value >= list->length)
        return (Term){0};
    return from_meaning(text_short("%s[%s]", list->expression, index->text).text);
}

static Term translate(const json_t *formula, const Meanings *meanings);

static Term translate_operator(const char *name, const json_t *formula, const Meanings *meanings)
{
    size_t count = json_array_size(json_object_get(formula, "operands"));
    g_auto(Term) first = translate(operand(formula, 0), meanings);
    if (!first.text || count > 3)
        return (Term){0};
    if (count == 1 && is_one_of(name, "^(numel|dim|element_size)$"))
        return from_meaning(first.text);
    if (count == 1 && is_one_of(name, "^next_?pow(er)?_?(of)?_?(2|two)$")) {
        g_autofree char *power = g_strdup_printf("round(pow(2, ceil(log2(%s))))", first.text);
        return first.is_constant ? constant(exp2(ceil(log2(first.value)))) : from_meaning(power);
    }
    if (count == 1 && is_one_of(name, "^(ceil|floor)f?$"))
        return rounded(*name == 'c' ? "ceil" : "floor", &first);
    if (count == 1)
        return *name == '-' && first.is_constant ? constant(-first.value) : (Term){0};
    if (*name == '?' && first.is_constant)
        return translate(operand(formula, first.value != 0 ? 1 : 2), meanings);
    g_auto(Term) second = translate(operand(formula, 1), meanings);
    if (!second.text)
        return (Term){0};
    const char *method = text_of(operand(formula, 0), "id");
    if (count == 2 && method && is_one_of(name, "^(size|stride)$"))
        return item(find_meaning(meanings, NULL, method), &second);
    if (count == 2)
        return binary(name, &first, &second);
    g_auto(Term) third = translate(operand(formula, 2), meanings);
    return *name == '?' && third.text ? choice(&first, &second, &third) : (Term){0};
}

static Term translate(const json_t *formula, const Meanings *meanings)
{
    if (!json_is_object(formula))
        return json_is_number(formula) ? constant(json_number_value(formula)) : (Term){0};
    const Meaning *meaning = find_meaning(meanings, formula, text_of(formula, "id"));
    if (meaning)
        return from_meaning(meaning->expression);
    const char *name = text_of(formula, "operator");
    if (!name)
        return translate(json_object_get(formula, "value"), meanings);
    Term term = translate_operator(name, formula, meanings);
    return term.text ? term : translate(json_object_get(formula, "constant"), NULL);
}

char *formula_translate(const json_t *formula, const Meanings *meanings, bool *varies)
{
    Term term = translate(formula, meanings);
    if (varies && term.text)
        *varies |= term.varies;
    return term.text;
}

bool formula_evaluate(const json_t *formula, const Meanings *meanings, double *value)
{
    g_auto(Term) term = translate(formula, meanings);
    *value = term.value;
    return term.is_constant;
}
