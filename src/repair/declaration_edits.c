#include "repair/generators.h"

#include "repair/syntax_query.h"
#include "verify/finding.h"

#include <string.h>

#define WAIT "asm volatile(\"s_waitcnt vmcnt(0) lgkmcnt(0)\" ::: \"memory\");"

static void add_edit(Mutants *mutants, const CodeFile *file, SourceEdit edit, float cost)
{
    edit.file = file->path;
    mutants_add(mutants, (Mutant){.edits = &edit,
                                  .edit_count = 1,
                                  .cost = cost,
                                  .location = {.file = file->path,
                                               .line = code_file_line(file, edit.start)}});
}

/* The first group of the pattern's first match in the node's code, as an edit with no text. */
static bool find_in(const SyntaxNode *node, int end, const char *pattern, SourceEdit *edit)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match_full(regex, node->function->file->code, end, node->start, 0, &match,
                              NULL) &&
           g_match_info_fetch_pos(match, 1, &edit->start, &edit->end);
}

static bool is_accumulated(const SyntaxNode *variable)
{
    SYNTAX_EACH (node, variable->function->body)
        if (node->kind == SYNTAX_NAME && node->text == variable->name &&
            node->start > variable->end && node->parent->start == node->start &&
            node->parent->position == POSITION_STATEMENT)
            return true;
    return false;
}

static bool multiplies(const SyntaxNode *expression)
{
    SYNTAX_EACH (node, expression)
        if (node->kind == SYNTAX_BINARY && syntax_is_named(node, "*"))
            return true;
    return false;
}

/* Casts the first factor of each outermost product. */
static void widen_products(const SyntaxNode *node, GArray *edits)
{
    if (node->kind != SYNTAX_BINARY || !syntax_is_named(node, "*") ||
        node->type != NUMBER_INTEGER) {
        for (guint i = 0; i < node->children->len; i++)
            widen_products(node->children->pdata[i], edits);
        return;
    }
    SourceEdit cast = {.file = node->function->file->path,
                       .start = node->start,
                       .end = node->start,
                       .text = "(long long)"};
    g_array_append_val(edits, cast);
}

static void widen_index(Mutants *mutants, const SyntaxNode *node)
{
    bool is_variable = node->kind == SYNTAX_VARIABLE && node->parent && !node->is_constant;
    bool is_statement = node->position == POSITION_STATEMENT && syntax_is_expression(node);
    if ((!is_variable && !is_statement) || !multiplies(node))
        return;
    g_autoptr(GArray) edits = g_array_new(FALSE, FALSE, sizeof(SourceEdit));
    widen_products(node, edits);
    SourceEdit type = {.file = node->function->file->path, .text = "long long"};
    if (!edits->len)
        return;
    if (is_variable && node->type == NUMBER_INTEGER &&
        find_in(node->parent, node->name_end, "\\b(unsigned int|unsigned|u?int32_t|int)\\b", &type))
        g_array_append_val(edits, type);
    mutants_add(mutants, (Mutant){.edits = (const SourceEdit *)edits->data,
                                  .edit_count = (int)edits->len,
                                  .cost = 3,
                                  .location = syntax_location(node)});
}

static void widen_variable(Mutants *mutants, const SyntaxNode *variable)
{
    SourceEdit edit = {.text = "float"};
    const CodeFile *file = variable->function->file;
    if (is_accumulated(variable) &&
        g_regex_match_simple("half|Float16|bfloat16", variable->spelling, 0, 0) &&
        !strpbrk(variable->spelling, "*2") &&
        find_in(variable, variable->name_end, "([\\w:]+)\\s+\\w+$", &edit))
        add_edit(mutants, file, edit, 3);
    edit.text = "int";
    if (find_in(variable, variable->name_end,
                "\\b((?:un)?signed (?:char|short)|short|char|u?int(?:8|16)_t)\\s+\\w+$", &edit))
        add_edit(mutants, file, edit, 4);
    if (variable->type == NUMBER_INTEGER && variable->children->len && variable->text &&
        strchr(variable->text, '-') &&
        find_in(variable, variable->name_end, "\\b(unsigned int|unsigned|uint32_t|size_t)\\s+\\w+$",
                &edit))
        add_edit(mutants, file, edit, 4);
    edit.text = "float";
    if (variable->type == NUMBER_INTEGER && variable->children->len &&
        syntax_child(variable, 0)->type == NUMBER_REAL &&
        find_in(variable, variable->name_end, "\\b(int)\\s+\\w+$", &edit))
        add_edit(mutants, file, edit, 4);
    edit.text = "unsigned long long";
    if (variable->text && strstr(variable->text, "ballot") &&
        find_in(variable, variable->name_end, "\\b(unsigned int|unsigned|uint32_t|int)\\s+\\w+$",
                &edit))
        add_edit(mutants, file, edit, 2);
}

/* 1 << lane has too few bits for a wave of 64. */
static void widen_mask(Mutants *mutants, const SyntaxNode *shift)
{
    const SyntaxNode *one = syntax_child(shift, 0), *bits = syntax_child(shift, 1);
    if (shift->kind != SYNTAX_BINARY || !syntax_is_named(shift, "<<") ||
        one->kind != SYNTAX_LITERAL || strstr(one->spelling, "long") || bits->is_constant ||
        bits->kind == SYNTAX_LITERAL || term_read_literal(one->text, &(int){0}) != 1 ||
        !shift->function->body->synchronises)
        return;
    add_edit(mutants, shift->function->file,
             (SourceEdit){.start = one->start, .end = one->end, .text = "1ull"}, 2.5F);
}

/* An index variable that is 64 bits wide makes every product with it so. */
static void widen_position(Mutants *mutants, const SyntaxNode *variable)
{
    SourceEdit edit = {.text = "long long"};
    if (variable->type == NUMBER_INTEGER && variable->text && strstr(variable->text, "blockIdx") &&
        !multiplies(variable) &&
        find_in(variable->parent, variable->name_end, "\\b(unsigned int|unsigned|u?int32_t|int)\\b",
                &edit))
        add_edit(mutants, variable->function->file, edit, 2.8F);
}

static void enlarge_array(Mutants *mutants, const SyntaxNode *variable)
{
    const CodeFile *file = variable->function->file;
    const char *open = file->code + variable->name_end;
    for (; *open == '['; open += strcspn(open, "]") + 1) {
        SourceEdit edit = {.start = (int)(open + 1 - file->code),
                           .end = (int)(open + strcspn(open, "]") - file->code)};
        const char *size = code_file_flat(file, edit.start, edit.end);
        if (!size || !*size || edit.end >= variable->end)
            return;
        int length = 0;
        double number = term_read_literal(size, &length);
        bool is_number = g_ascii_isdigit(*size) && !size[length];
        Term doubled = term_binary(term_word("2"), "*",
                                   (Term){.text = size, .top = strpbrk(size, "+-?") ? "+" : ""});
        edit.text = (is_number ? term_number(2 * number, NUMBER_INTEGER) : doubled).text;
        add_edit(mutants, file, edit, variable->is_shared ? 3.5F : 4);
    }
}

static bool is_defined(const Syntax *syntax, const char *name)
{
    for (guint i = 0; i < syntax->functions->len; i++)
        if (g_str_equal(((const SyntaxFunction *)syntax->functions->pdata[i])->name, name))
            return true;
    return false;
}

/* In each call of one of the user's templates: a wider type, or another call's argument. */
static void change_template_arguments(Mutants *mutants, const SyntaxFunction *function)
{
    const SyntaxNode *body = function->body;
    const CodeFile *file = function->file;
    g_autoptr(GRegex) regex =
        g_regex_new("(\\w+)\\s*<\\s*([\\w:]+)\\s*>\\s*\\(", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match_full(regex, file->code, body->end, body->start, 0, &match, NULL);
         g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1), *own = g_match_info_fetch(match, 2);
        SourceEdit edit = {.text = "float"}, other;
        g_match_info_fetch_pos(match, 2, &edit.start, &edit.end);
        if (!is_defined(mutants->schema->syntax, name))
            continue;
        if (g_regex_match_simple("half|f16|float16", own, G_REGEX_CASELESS, 0))
            add_edit(mutants, file, edit, 4);
        g_autofree char *pattern =
            g_strdup_printf("\\b%s\\s*<\\s*(?!%s\\b)([\\w:]+)\\s*>", name, own);
        if (!find_in(body, body->end, pattern, &other))
            continue;
        edit.text = code_file_flat(file, other.start, other.end);
        add_edit(mutants, file, edit, 4.5F);
    }
}

static void lower_counts(Mutants *mutants, const SyntaxNode *statement)
{
    SourceEdit edit = {.text = "0"};
    if (find_in(statement, statement->end, "cnt\\(([1-9]\\d*)\\)", &edit) ||
        find_in(statement, statement->end, "s_wait_\\w+cnt +([1-9]\\d*)", &edit))
        add_edit(mutants, statement->function->file, edit, 2);
}

/* Before the statement that uses the value, or else before the last barrier ahead of it. */
static void add_wait(Mutants *mutants, const SyntaxNode *block, SourceLocation use)
{
    const CodeFile *file = block->function->file;
    for (int i = 1; file->path == use.file && syntax_child(block, i); i++) {
        const SyntaxNode *statement = syntax_child(block, i);
        bool is_use = code_file_line(file, statement->start) <= use.line &&
                      use.line <= code_file_line(file, statement->after - 1);
        bool is_barrier =
            statement->kind == SYNTAX_CALL &&
            (strstr(statement->name, "barrier") || strstr(statement->name, "syncthreads"));
        SourceEdit edit = mutant_insert(syntax_child(block, i - 1), false, WAIT);
        if (is_use || is_barrier)
            mutants_add(mutants, (Mutant){.edits = &edit,
                                          .edit_count = 1,
                                          .cost = is_use ? 3 : 2.8F,
                                          .location = syntax_location(statement)});
    }
}

static const Finding *find_kind(const GPtrArray *findings, FindingKind kind)
{
    for (guint i = 0; i < findings->len; i++)
        if (((const Finding *)findings->pdata[i])->kind == kind)
            return findings->pdata[i];
    return NULL;
}

static bool needs_wide_indices(const Problem *problem)
{
    for (int i = 0; i < problem->tensor_count; i++)
        if ((double)layout_span(&problem->tensors[i].layout) * problem->tensors[i].format->bits /
                8 >
            INT32_MAX)
            return true;
    return false;
}

void declaration_edits_add(Mutants *mutants, const Problem *problem, const GPtrArray *findings)
{
    const GPtrArray *functions = mutants->schema->syntax->functions;
    const Finding *wait = find_kind(findings, FINDING_MISSING_WAIT);
    const Finding *outside = find_kind(findings, FINDING_OUT_OF_BOUNDS);
    bool is_narrow = find_kind(findings, FINDING_INDEX_WIDTH) || needs_wide_indices(problem);
    for (guint i = 0; i < functions->len; i++) {
        const SyntaxFunction *function = functions->pdata[i];
        change_template_arguments(mutants, function);
        SYNTAX_EACH (node, function->body) {
            if (is_narrow)
                widen_index(mutants, node);
            widen_mask(mutants, node);
            if (node->kind == SYNTAX_VARIABLE && is_narrow)
                widen_position(mutants, node);
            if (node->kind == SYNTAX_VARIABLE)
                widen_variable(mutants, node);
            if (node->kind == SYNTAX_VARIABLE && outside && !outside->tensor)
                enlarge_array(mutants, node);
            if (wait && node->position == POSITION_STATEMENT && !node->children->len)
                lower_counts(mutants, node);
            if (wait && node->kind == SYNTAX_BLOCK)
                add_wait(mutants, node, wait->location);
        }
    }
}
