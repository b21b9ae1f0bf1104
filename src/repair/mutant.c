#include "repair/mutant.h"

#include "repair/syntax_query.h"

#include <math.h>
#include <string.h>

Mutants *mutants_new(Schema *schema)
{
    Mutants mutants = {
        .schema = schema, .items = g_array_new(FALSE, FALSE, sizeof(Mutant)), .arena = arena_new()};
    return g_memdup2(&mutants, sizeof mutants);
}

void mutants_free(Mutants *mutants)
{
    g_array_unref(mutants->items);
    arena_free(mutants->arena);
    g_free(mutants);
}

void mutants_add(Mutants *mutants, Mutant mutant)
{
    if (mutant.second)
        mutant.second = arena_copy(mutants->arena, mutant.second, sizeof *mutant.second);
    if (mutant.edits)
        mutant.edits =
            arena_copy(mutants->arena, mutant.edits, mutant.edit_count * sizeof *mutant.edits);
    g_array_append_val(mutants->items, mutant);
}

static bool is_read_outside(const SyntaxNode *name, const SyntaxNode *outer)
{
    SYNTAX_EACH (other, name->function->body)
        if (other->text == name->text && other->kind == SYNTAX_NAME &&
            !syntax_contains(outer, other) && syntax_variable(other) == syntax_variable(name))
            return true;
    return false;
}

float mutant_orphan_cost(const SyntaxNode *node, const char *text)
{
    SYNTAX_EACH (name, node)
        if (name->kind == SYNTAX_NAME && !strstr(text, name->text) && syntax_variable(name) &&
            !is_read_outside(name, node))
            return 1.5F;
    return 0;
}

const char *mutant_context(const Mutant *mutant)
{
    const EditSite *site = mutant->part.site;
    const SyntaxNode *node = site && (site->kind == EDIT_VALUE || site->kind == EDIT_ALTERNATIVE ||
                                      site->kind == EDIT_ACCUMULATOR)
                                 ? site->node
                                 : NULL;
    if (node && !node->children->len && node->parent && node->parent->kind == SYNTAX_BINARY)
        node = node->parent;
    return node ? node->text : NULL;
}

/* NULL past the last. */
static const EditSite *site_at(const MutantPart *part, guint index)
{
    if (!part || !index)
        return part ? part->site : NULL;
    return part->others && index <= part->others->len ? part->others->pdata[index - 1] : NULL;
}

void mutant_choose(const Mutant *mutant, HiplensChoice *choice)
{
    const MutantPart *parts[] = {&mutant->part, mutant->second};
    for (int n = 0; n < HIPLENS_SCHEMA_FORMULAS && parts[n]; n++) {
        HiplensFormula *formula = &choice->formulas[n];
        g_strlcpy(formula->code, parts[n]->code ? parts[n]->code : "", sizeof formula->code);
        memcpy(formula->operands, parts[n]->operands, sizeof formula->operands);
        formula->number = parts[n]->number;
        if (!strchr(formula->code, 'a'))
            formula->operands[0] = HIPLENS_SCHEMA_OPERANDS;
        for (guint i = 0; site_at(parts[n], i); i++) {
            const EditSite *site = site_at(parts[n], i);
            choice->sites[site->number] = n + 1;
            if (site->frame)
                choice->sites[site->frame->number] = 1;
        }
    }
}

/* The text of the one of the words, such as g>= and #!=, that starts with `code`. */
static const char *spelled(char code, const char *words)
{
    g_auto(GStrv) all = g_strsplit(words, " ", -1);
    for (char **word = all; *word; word++)
        if (**word == code)
            return g_intern_string(*word + 1);
    return NULL;
}

Term mutant_formula(const MutantPart *part, Term own, NumberClass type)
{
    Term stack[sizeof(HiplensFormula){0}.code] = {0};
    int count = 0;
    for (const char *code = part->code; *code; code++) {
        const char *unary = spelled(*code, "~- !!");
        const char *function =
            spelled(*code, "Afabsf Eexpf Llogf Rrintf Nroundf Ffloorf Ssqrtf Qrsqrtf");
        const char *binary = spelled(*code, "++ -- ** // %% << g>= === #!= &&& |||");
        const char *pair = spelled(*code, type == NUMBER_REAL ? "mfminf Mfmaxf" : "mmin Mmax");
        int taken = (unary || function) + 2 * (binary || pair) + 3 * (*code == '?');
        g_assert(count >= taken);
        count -= taken;
        const Term *next = &stack[count];
        Term term = own;
        if (unary)
            term = term_unary(unary, next[0]);
        else if (function)
            term = term_word("%s(%s)", function, next[0].text);
        else if (binary)
            term = term_binary(next[0], binary, next[1]);
        else if (pair)
            term = term_word("%s(%s, %s)", pair, next[0].text, next[1].text);
        else if (*code == '?')
            term = term_conditional(next[0], next[1], next[2]);
        else if (*code == 'n' || *code == 'k')
            term = term_number(*code == 'n' ? part->number : -part->number - 1, type);
        else if (*code >= 'a' && *code <= 'd')
            term = term_word(
                "%s", operand_at(part->site->frame->operands, part->operands[*code - 'a'])->text);
        else if (*code != 'e')
            term = term_word("%c", *code);
        stack[count++] = term;
    }
    g_assert(count == 1);
    return stack[0];
}

SourceEdit mutant_replace(const SyntaxNode *node, Term term)
{
    const SyntaxNode *parent = node->parent;
    if (parent->kind == SYNTAX_BRACKETS && !*term.top && parent->parent->kind != SYNTAX_CAST)
        node = parent;
    const CodeFile *file = node->function->file;
    g_autoptr(GString) text = g_string_new(term_in_place_of(term, node));
    /* What is kept of the old code keeps its line breaks and comments. */
    SYNTAX_EACH (kept, node) {
        g_autofree char *written = g_strndup(file->text + kept->start, kept->end - kept->start);
        if (kept->text && !g_str_equal(written, kept->text))
            g_string_replace(text, kept->text, written, 1);
    }
    return (SourceEdit){.file = file->path,
                        .start = node->start,
                        .end = node->end,
                        .text = g_intern_string(text->str)};
}

static bool starts_line(const SyntaxNode *node)
{
    const CodeFile *file = node->function->file;
    int start = code_file_line_start(file, code_file_line(file, node->start));
    return code_file_next(file, start) >= node->start;
}

/* The start of the next line if no code follows the offset on its own; else 0. */
static int next_line(const CodeFile *file, int offset)
{
    int next = code_file_line_start(file, code_file_line(file, offset - 1) + 1);
    bool in_comment = g_strstr_len(file->text + offset, next - offset, "/*") &&
                      !g_strstr_len(file->text + offset, next - offset, "*/");
    return code_file_next(file, offset) >= next && !in_comment ? next : 0;
}

SourceEdit mutant_delete(const SyntaxNode *statement)
{
    const CodeFile *file = statement->function->file;
    SourceEdit edit = {
        .file = file->path, .start = statement->start, .end = statement->after, .text = ""};
    if (statement->parent->kind != SYNTAX_BLOCK) {
        edit.text = "{}";
    } else if (starts_line(statement) && next_line(file, statement->after)) {
        edit.start = code_file_line_start(file, code_file_line(file, statement->start));
        edit.end = next_line(file, statement->after);
    }
    return edit;
}

SourceEdit mutant_insert(const SyntaxNode *node, bool at_start, const char *statement)
{
    const CodeFile *file = node->function->file;
    const SyntaxNode *neighbour = at_start && node->children->len ? syntax_child(node, 0) : node;
    while (neighbour->kind == SYNTAX_STATEMENT && neighbour->children->len)
        neighbour = syntax_last_child(neighbour);
    int offset = at_start ? node->start + 1 : node->after, line = next_line(file, offset);
    Term text = line ? term_word("%s%s%s", code_file_indent(file, neighbour->start), statement,
                                 code_file_newline(file))
                     : term_word(" %s", statement);
    return (SourceEdit){.file = file->path,
                        .start = line ? line : offset,
                        .end = line ? line : offset,
                        .text = text.text};
}

static SourceEdit guard_statement(const MutantPart *part, const SyntaxNode *node)
{
    if (g_str_equal(part->code, "0"))
        return mutant_delete(node);
    const CodeFile *file = node->function->file;
    Term condition = mutant_formula(part, term_word("true"), NUMBER_INTEGER);
    g_autofree char *gap = starts_line(node)
                               ? g_strconcat(code_file_newline(file),
                                             code_file_indent(file, node->start), "    ", NULL)
                               : g_strdup(" ");
    return (SourceEdit){.file = file->path,
                        .start = node->start,
                        .end = node->start,
                        .text = term_word("if (%s)%s", condition.text, gap).text};
}

static SourceEdit edit_at(const MutantPart *part, const EditSite *site)
{
    const SyntaxNode *node = site->node;
    if (site->kind == EDIT_GUARD && node->position == POSITION_STATEMENT)
        return guard_statement(part, node);
    if (site->kind == EDIT_GUARD)
        return mutant_replace(
            node, term_conditional(mutant_formula(part, term_word("true"), NUMBER_INTEGER),
                                   term_of(node), term_word("0")));
    if (site->kind == EDIT_ACCUMULATOR) {
        Term sum = term_of(syntax_child(node, 0));
        Term total = term_binary(mutant_formula(part, sum, NUMBER_REAL), "+",
                                 term_of(syntax_child(node, 1)));
        return mutant_replace(node, term_binary(sum, "=", total));
    }
    bool is_fraction = part->number != floor(part->number);
    return mutant_replace(
        node, mutant_formula(part, term_of(node), is_fraction ? NUMBER_REAL : node->type));
}

GArray *mutant_edits(const Mutant *mutant)
{
    GArray *edits = g_array_new(FALSE, FALSE, sizeof(SourceEdit));
    if (mutant->edits)
        return g_array_append_vals(edits, mutant->edits, mutant->edit_count);
    const MutantPart *parts[] = {&mutant->part, mutant->second};
    for (size_t n = 0; n < G_N_ELEMENTS(parts); n++) {
        for (guint i = 0; site_at(parts[n], i); i++) {
            SourceEdit edit = edit_at(parts[n], site_at(parts[n], i));
            g_array_append_val(edits, edit);
        }
    }
    return edits;
}
