#include "repair/generators.h"

#include "repair/syntax_query.h"

#include <math.h>
#include <string.h>

/* What a site is. A form needs all of its own traits. */
enum {
    INTEGER = 1 << 0,
    REAL = 1 << 1,
    TEST = 1 << 2, /* a whole condition */
    STATEMENT = 1 << 3,
    GUARD = 1 << 4, /* of a statement or a load */
    ACCUMULATOR = 1 << 5,

    LITERAL = 1 << 6,
    NAME = 1 << 7,
    COMPUTED = 1 << 8,   /* not a literal */
    SUM = 1 << 9,        /* and not a term of a larger sum, where an edit would do the same */
    PRODUCT = 1 << 10,   /* likewise */
    WHOLE = 1 << 11,     /* an index, an argument, or all that is assigned */
    TRUNCATED = 1 << 12, /* it becomes an integer */
    EXPONENT = 1 << 13,  /* the argument of exp or a relative */
};

typedef struct {
    float cost;
    unsigned traits;
    const char *code;
    /* For each of a to d: i an integer, u a uniform one, v another, m such a one that the site's
     * statement names, r a real, n any number, l a load. A capital comes later in the list of
     * operands than the one before it, as the order of the two does not matter. */
    const char *operands;
    double number;
} Form;

/* By rising cost. */
static const Form forms[] = {
    {2.2F, REAL | LITERAL, "n", "", -INFINITY},
    {2.3F, REAL | LITERAL, "n", "", INFINITY},
    {3, INTEGER | NAME, "a", "i"},
    {3, REAL | NAME, "a", "r"},
    {3, REAL | TRUNCATED, "eR", ""},
    {3.2F, REAL | TRUNCATED, "eN", ""},
    {3.2F, INTEGER | LITERAL, "a", "u"},
    {3.5F, REAL | WHOLE, "n", "", -INFINITY},
    {3.5F, REAL | LITERAL, "a", "n"},
    {3.5F, INTEGER | SUM, "e1+", ""},
    {3.5F, INTEGER | SUM, "e1-", ""},
    {4, REAL | NAME, "a", "l"},
    {4, INTEGER | LITERAL, "a", "v"},
    {4, REAL | TRUNCATED, "eF", ""},
    {4.2F, INTEGER | NAME, "a", "l"},
    {4.5F, INTEGER | PRODUCT, "e2*", ""},
    {4.5F, INTEGER | PRODUCT, "e2/", ""},
    {4.5F, INTEGER | LITERAL, "a2/", "u"},
    {4.5F, INTEGER | LITERAL, "a1-", "u"},
    {4.5F, INTEGER | COMPUTED, "0", ""},
    {4.5F, REAL | PRODUCT, "e~", ""},
    {4.5F, STATEMENT, "0", ""},
    {4.8F, REAL | COMPUTED, "eS", ""},
    {5, INTEGER | COMPUTED, "1", ""},
    {5, REAL | WHOLE, "0", ""},
    {5, INTEGER | SUM, "ea+", "i"},
    {5, INTEGER | SUM, "ea-", "i"},
    {5, INTEGER | PRODUCT, "ea*", "i"},
    {5, REAL | PRODUCT, "ea*", "n"},
    {5, REAL | PRODUCT, "ea/", "n"},
    {5, REAL | SUM, "ea+", "r"},
    {5, REAL | SUM, "ea-", "r"},
    {4.9F, ACCUMULATOR, "ea*", "r"},
    {5, REAL | COMPUTED, "eA", ""},
    {5, TEST, "e!", ""},
    {5, GUARD, "ab<", "mu"},
    /* The largest values of i8, of both families of E4M3, and of f16. */
    {5, REAL | WHOLE | COMPUTED, "en~Mnm", "", 127},
    {5, REAL | WHOLE | COMPUTED, "ekMnm", "", 127},
    {5, INTEGER | WHOLE | COMPUTED, "ekMnm", "", 127},
    {5, REAL | WHOLE | COMPUTED, "en~Mnm", "", 448},
    {5, REAL | WHOLE | COMPUTED, "en~Mnm", "", 240},
    {5.1F, REAL | WHOLE | COMPUTED, "en~Mnm", "", 65504},
    {5.2F, INTEGER | COMPUTED, "a", "i"},
    {5.2F, REAL | COMPUTED, "a", "r"},
    {5.5F, INTEGER | PRODUCT, "ea/", "u"},
    {5.5F, INTEGER | COMPUTED, "ea%", "u"},
    {5.5F, INTEGER | COMPUTED, "e2%", ""},
    {5.5F, INTEGER | PRODUCT, "e4*", ""},
    {5.5F, INTEGER | PRODUCT, "e4/", ""},
    {5.5F, REAL | PRODUCT, "e2*", ""},
    {5.5F, REAL | PRODUCT, "en*", "", 0.5},
    {5.5F, REAL | PRODUCT, "en*", "", 1.44269504}, /* log2(e) */
    {5.5F, REAL | PRODUCT, "en*", "", 0.693147181},
    {5.5F, REAL | NAME, "ee*", ""},
    {5.5F, REAL | COMPUTED, "1e/", ""},
    {5.5F, REAL | COMPUTED, "eQ", ""},
    {5.5F, REAL | COMPUTED, "eE", ""},
    {5.5F, REAL | COMPUTED, "eL", ""},
    {5.5F, REAL | SUM, "e1+", ""},
    {5.5F, REAL | SUM, "e1-", ""},
    {5.5F, TEST, "eab<&", "vu"},
    {5.5F, TEST, "eabg|", "vu"},
    {5.8F, GUARD, "ab<", "vu"},
    {6, GUARD, "a0=", "v"},
    {6, GUARD, "a0g", "m"},
    {6, TEST, "ea0g&", "v"},
    {6, TEST, "ea0<|", "v"},
    {6, INTEGER | WHOLE, "eam", "i"},
    {6, INTEGER | NAME, "eam", "u"},
    {6, INTEGER | WHOLE, "e0M", ""},
    {6, INTEGER | PRODUCT, "e8*", ""},
    {6, INTEGER | PRODUCT, "e8/", ""},
    {6, REAL | COMPUTED, "1e-", ""},
    {6, REAL | WHOLE, "eaM", "r"},
    {6, REAL | WHOLE, "eam", "r"},
    {6, REAL | WHOLE, "e0M", ""},
    {6, REAL | PRODUCT, "ea*", "l"},
    {6, REAL | SUM, "ea+", "l"},
    {6, INTEGER | SUM, "ea+", "l"},
    {6.5F, INTEGER | NAME, "a1+", "i"},
    {6.5F, INTEGER | NAME, "a1-", "i"},
    {6.5F, INTEGER | SUM, "ae-", "i"},
    {6.5F, INTEGER | WHOLE, "ea1-m", "u"},
    {6.5F, TEST, "ea0=&", "v"},
    {6.5F, REAL | PRODUCT, "eaQ*", "u"},
    {6.5F, REAL | WHOLE, "an=0e?", "r", -INFINITY},
    {6.5F, REAL | WHOLE, "a0=0e?", "n"},
    {6.5F, REAL | WHOLE | COMPUTED, "ea~Mam", "r"},
    {6.5F, REAL | SUM | COMPUTED, "en+", "", 1e-5},
    {6.5F, REAL | SUM | COMPUTED, "en+", "", 1e-6},
    /* Past these, exp(x) swamps 1 or overflows. */
    {6.5F, REAL | WHOLE | COMPUTED, "an<ea?", "r", 20},
    {6.5F, REAL | EXPONENT | COMPUTED, "enm", "", 80},
    {6.8F, REAL | PRODUCT, "a0=0e?", "r"},
    {6.5F, ACCUMULATOR, "eab-E*", "rr"},
    {7, REAL | PRODUCT, "eab-E*", "rr"},
    {7, INTEGER | COMPUTED, "ea+1-a/a*", "u"},
    {7, INTEGER | WHOLE, "ea+1-a/", "u"},
    {7, INTEGER | WHOLE, "a1-e-", "u"},
    {7, INTEGER | WHOLE, "ea+a%", "u"},
    {7, INTEGER | NAME, "ea/", "u"},
    {7, REAL | PRODUCT, "eaE*", "r"},
    {7, REAL | SUM, "eaL+", "r"},
    {7.5F, REAL | WHOLE, "ab<e0?", "vu"},
    {7.5F, REAL | WHOLE, "ab<en?", "vu", -INFINITY},
    {7.5F, INTEGER | SUM, "ea+b-", "uu"},
    {7.5F, INTEGER | SUM, "eab*+", "vu"},
    {7.5F, INTEGER | NAME, "ab*", "uU"},
    {7.5F, INTEGER | NAME, "ab/", "iu"},
    {8, INTEGER | NAME, "ab+", "iI"},
    {8, INTEGER | NAME, "ab-", "ii"},
    {8, INTEGER | NAME, "ab%", "vu"},
    {8, INTEGER | WHOLE, "eab-m", "uv"},
    {8, INTEGER | NAME, "eab-m", "uv"},
    {8, GUARD, "ab+c<", "mMu"},
    {8, TEST, "eab<&", "vv"},
    {8, TEST, "eabg&", "vi"},
    {8, GUARD, "ab<", "vv"},
    {8.5F, INTEGER | SUM, "eab*+", "uU"},
    {8.5F, INTEGER | PRODUCT, "ea*b*", "uU"},
    {8.5F, INTEGER | PRODUCT, "ea*b/", "uu"},
    {8.5F, GUARD, "ab<cd<&", "mumu"},
    {9, REAL | SUM, "eab*+", "rR"},
    {9, REAL | SUM, "eab*-", "rR"},
    {9, REAL | SUM, "eaa*-", "r"},
    {9, REAL | PRODUCT, "ea*b/", "nn"},
    {9, TEST, "eab+c<&", "vVu"},
    {9.5F, INTEGER | SUM, "eab*-", "vu"},
    {9.5F, INTEGER | SUM, "ea+b-", "vi"},
    {10, INTEGER | WHOLE, "eab*c*+", "vuU"},
    {10.5F, GUARD, "ab*c+d<", "vuvu"},
};

static bool is_loaded(const SyntaxNode *node)
{
    const SyntaxNode *only = node->children->len == 1 ? syntax_child(node, 0) : NULL;
    bool is_conversion =
        only && !only->type && (node->kind == SYNTAX_CALL || node->kind == SYNTAX_CAST);
    return (is_conversion ? only : node)->kind == SYNTAX_SUBSCRIPT;
}

static bool is_whole_condition(const SyntaxNode *node)
{
    return node->position == POSITION_CONDITION ||
           (node->parent->kind == SYNTAX_CONDITIONAL && syntax_child(node->parent, 0) == node) ||
           node->parent->kind == SYNTAX_VARIABLE;
}

void formula_edits_add_sites(Schema *schema, const SyntaxNode *node)
{
    bool is_statement = node->position == POSITION_STATEMENT &&
                        (node->kind == SYNTAX_ASSIGNMENT || node->kind == SYNTAX_CALL ||
                         node->kind == SYNTAX_UNARY);
    if (is_statement || (node->text && node->is_value && is_loaded(node)))
        schema_add(schema, EDIT_GUARD, node, NULL);
    if (!node->text)
        return;
    if (is_statement && syntax_is_named(node, "+=") && node->type == NUMBER_REAL &&
        syntax_child(node, 0)->is_pure)
        schema_add(schema, EDIT_ACCUMULATOR, node, NULL);
    if (node->is_value && node->kind != SYNTAX_BRACKETS &&
        (node->type != NUMBER_BOOLEAN || is_whole_condition(node)))
        schema_add(schema, EDIT_VALUE, node, NULL);
}

static unsigned traits_of(const EditSite *site)
{
    const SyntaxNode *node = site->node, *parent = node->parent;
    if (site->kind == EDIT_GUARD)
        return GUARD | (node->position == POSITION_STATEMENT ? STATEMENT : 0);
    if (site->kind != EDIT_VALUE)
        return site->kind == EDIT_ACCUMULATOR ? ACCUMULATOR : 0;
    if (node->type == NUMBER_BOOLEAN)
        return TEST;
    bool is_literal = node->kind == SYNTAX_LITERAL;
    bool is_operand = parent->kind == SYNTAX_BINARY;
    unsigned traits =
        node->type == NUMBER_REAL || (is_literal && node->becomes == NUMBER_REAL) ? REAL : INTEGER;
    if (is_literal)
        return traits | LITERAL;
    traits |= COMPUTED | (node->kind == SYNTAX_NAME ? NAME : 0);
    if (!is_operand || !syntax_is_named(parent, "+ -") || !parent->type)
        traits |= SUM;
    if (!is_operand || !syntax_is_named(parent, "*"))
        traits |= PRODUCT;
    if ((!is_operand || !parent->type || parent->type == NUMBER_BOOLEAN) &&
        parent->kind != SYNTAX_UNARY)
        traits |= WHOLE;
    while (parent->kind == SYNTAX_BRACKETS)
        parent = parent->parent;
    if (parent->kind == SYNTAX_CALL && strstr(parent->name, "exp"))
        traits |= EXPONENT;
    if (node->becomes == NUMBER_INTEGER ||
        (parent->kind == SYNTAX_CAST && parent->type == NUMBER_INTEGER))
        traits |= TRUNCATED;
    return traits;
}

static bool is_named_in(const SyntaxNode *outer, const char *text)
{
    SYNTAX_EACH (node, outer)
        if (node->text == text)
            return true;
    return false;
}

static bool fits(const Operand *operand, char class, const EditSite *site)
{
    bool is_integer = operand->type == NUMBER_INTEGER;
    if ((class == 'l') != (operand->load != NULL) || operand->type == NUMBER_BOOLEAN)
        return false;
    switch (class) {
    case 'l':
        return operand->type == site->node->type;
    case 'i':
        return is_integer;
    case 'u':
        return is_integer && operand->is_uniform;
    case 'v':
        return is_integer && !operand->is_uniform;
    case 'm':
        return is_integer && !operand->is_uniform && is_named_in(site->node, operand->text);
    case 'r':
        return !is_integer;
    default:
        /* A size may stand for a written 256.0f, but not for a 0. */
        if (is_integer && site->node->kind == SYNTAX_LITERAL &&
            term_read_literal(site->node->text, &(int){0}) < 2)
            return false;
        return !is_integer || (operand->is_uniform && !operand->is_builtin);
    }
}

/* A variable that nothing reads was most likely meant for somewhere. */
static float cost_of(const Operand *operand)
{
    if (operand->uses)
        return operand->is_builtin ? 0.2F : 0;
    if (!operand->variable)
        return 0.8F;
    return operand->is_uniform && !operand->is_local ? -1 : -2.2F;
}

static void add_each(Mutants *mutants, const Form *form, Mutant mutant, int position)
{
    char class = form->operands[position];
    const EditSite *site = mutant.part.site;
    if (!class) {
        mutants_add(mutants, mutant);
        return;
    }
    float cost = mutant.cost;
    for (guint i = 0; i < site->frame->in_scope->len; i++) {
        unsigned char index = site->frame->in_scope->data[i];
        const Operand *operand = operand_at(site->frame->operands, index);
        bool repeats =
            position && (g_ascii_isupper(class) ? index <= mutant.part.operands[position - 1]
                                                : index == mutant.part.operands[position - 1]);
        if (repeats || !fits(operand, g_ascii_tolower(class), site) ||
            (operand->text == site->node->text && *form->code == 'a'))
            continue;
        mutant.part.operands[position] = index;
        mutant.cost = cost + cost_of(operand);
        add_each(mutants, form, mutant, position + 1);
    }
}

static bool is_neutral(const SyntaxNode *node, double number)
{
    const SyntaxNode *parent = node->parent;
    return parent->kind == SYNTAX_BINARY && syntax_child(parent, 1) == node && parent->type &&
           ((number == 0 && syntax_is_named(parent, "+ -")) ||
            (number == 1 && syntax_is_named(parent, "* /")));
}

static int count_in_function(const SyntaxFunction *function, double number)
{
    g_autofree char *pattern = g_strdup_printf("(?<![\\w.])%.0f(?![\\w.])", number);
    const SyntaxNode *body = function->body;
    g_autofree char *code = g_strndup(function->file->code + body->start, body->end - body->start);
    g_auto(GStrv) pieces = g_regex_split_simple(pattern, code, G_REGEX_RAW, 0);
    return (int)g_strv_length(pieces) - 1;
}

/* A size that a function writes many times is likelier to be right than one that it writes once. */
static float oddness_cost(const SyntaxNode *literal, double own, double other)
{
    if (own <= 2 || other <= 2)
        return 0;
    bool was_usual = count_in_function(literal->function, own) > 2;
    bool is_usual = count_in_function(literal->function, other) > 2;
    return 0.7F * (float)(was_usual - is_usual);
}

static void add_numbers(Mutants *mutants, const EditSite *site, bool is_real)
{
    double own = term_read_literal(site->node->text, &(int){0});
    const double integers[] = {own + 1, own - 1,        own * 2, floor(own / 2), 0, 1,  own * 2 + 1,
                               own * 4, floor(own / 4), own + 2, own - 2,        8, 16, 32,
                               64};
    const double reals[] = {0,   1, own * 2, own / 2, -own, own + 1, own - 1, -1,
                            0.5, 2, 127,     448,     240,  224,     1e-5,    1e-6};
    const double *numbers = is_real ? reals : integers;
    for (size_t i = 0; i < (is_real ? G_N_ELEMENTS(reals) : G_N_ELEMENTS(integers)); i++) {
        /* Another edit drops a term or a factor, and says so. */
        bool is_new = numbers[i] != own && !is_neutral(site->node, numbers[i]);
        for (size_t earlier = 0; earlier < i; earlier++)
            is_new &= numbers[earlier] != numbers[i];
        /* A test for equality with any other number mostly just switches its branch off. */
        bool is_unusual =
            syntax_is_named(site->node->parent, "== !=") && numbers[i] != 0 && numbers[i] != 1;
        float oddness = is_new && !is_real ? oddness_cost(site->node, own, numbers[i]) : 0;
        if (is_new)
            mutants_add(mutants,
                        (Mutant){.part = {.site = site, .code = "n", .number = numbers[i]},
                                 .cost = (is_unusual ? 3.2F : 2.1F) + 0.15F * (float)i + oddness,
                                 .location = syntax_location(site->node)});
    }
}

/* An edit that needs new brackets, or that throws code away, is less likely. */
static float extra_cost(const Form *form, const SyntaxNode *node)
{
    const SyntaxNode *parent = node->parent;
    bool adds = strchr("+-", form->code[strlen(form->code) - 1]);
    if (adds && (parent->kind == SYNTAX_UNARY ||
                 (parent->kind == SYNTAX_BINARY && syntax_is_named(parent, "* / % << >> &"))))
        return 0.7F;
    /* A format's limit belongs where the value is converted. */
    if (g_str_has_suffix(form->code, "Mnm") && node->becomes != NUMBER_INTEGER &&
        parent->kind != SYNTAX_CALL && parent->kind != SYNTAX_CAST && node->type == NUMBER_REAL)
        return 3;
    if (strchr(form->code, 'e') || form->traits & GUARD)
        return 0;
    return 0.05F * (float)MIN(node->weight - 1, 20) + mutant_orphan_cost(node, "");
}

static bool is_only_use(const SyntaxNode *name)
{
    const SyntaxNode *variable = name->kind == SYNTAX_NAME ? syntax_variable(name) : NULL;
    if (!variable || !variable->parent || !variable->children->len)
        return false;
    SYNTAX_EACH (other, name->function->body)
        if (other != name && other->kind == SYNTAX_NAME && other->text == name->text)
            return false;
    return true;
}

static bool is_only_branch(const SyntaxNode *statement)
{
    if (statement->parent->kind == SYNTAX_BLOCK && statement->parent->children->len == 1)
        statement = statement->parent;
    return statement->parent && statement->parent->kind == SYNTAX_IF &&
           statement->parent->children->len == 2;
}

/* A user would make the same change in a variable's definition, or in the guard that is there. */
static float detour_cost(const Form *form, const SyntaxNode *node)
{
    if (form->traits & GUARD)
        return node->position == POSITION_STATEMENT && is_only_branch(node) ? 1 : 0;
    return strchr(form->code, 'e') && is_only_use(node) ? 1 : 0;
}

/* Of two edits that do the same, the one outside a loop is the one that a user would make. */
static float loop_cost(const SyntaxNode *node)
{
    float cost = 0;
    for (; node; node = node->parent)
        cost += 0.04F * (float)(node->kind == SYNTAX_LOOP);
    return cost;
}

bool formula_edits_add(Mutants *mutants, const long long *visits, guint limit)
{
    const GPtrArray *sites = mutants->schema->sites;
    for (const Form *form = forms; form < forms + G_N_ELEMENTS(forms); form++) {
        /* A clamp turns the NaN of unset memory into a number, and leaves the read as it was. */
        if (mutants->reads_unset && form->traits & REAL && strpbrk(form->code, "mM"))
            continue;
        for (guint i = 0; i < sites->len; i++) {
            const EditSite *site = sites->pdata[i];
            unsigned traits = visits[i] ? traits_of(site) : 0;
            if (form == forms && traits & LITERAL)
                add_numbers(mutants, site, traits & REAL);
            bool repeats = g_str_equal(form->code, "a") && form->traits & COMPUTED && traits & NAME;
            if ((traits & form->traits) != form->traits || repeats)
                continue;
            if (mutants->items->len > limit)
                return false;
            Mutant mutant = {.part = {.site = site, .code = form->code, .number = form->number},
                             .cost = form->cost + extra_cost(form, site->node) +
                                     detour_cost(form, site->node) + loop_cost(site->node),
                             .location = syntax_location(site->node)};
            add_each(mutants, form, mutant, 0);
        }
    }
    return true;
}
