#include "repair/schema.h"

#include "repair/syntax_query.h"

#include "../kernels/include/worker/schema.h"
#include <string.h>

#define IN "::hiplens_schema::"

enum {
    /* Such a loop's turn takes the emulator far longer. */
    SYNCHRONISING_TURN = 8,
};

static void free_site(void *data)
{
    EditSite *site = data;
    g_clear_pointer(&site->in_scope, g_byte_array_unref);
    g_free(site);
}

Schema *schema_new(const Syntax *syntax, int axes)
{
    Schema *schema = g_new(Schema, 1);
    *schema = (Schema){
        .syntax = syntax,
        .axes = axes,
        .sites = g_ptr_array_new_with_free_func(free_site),
        .by_node = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .operands = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .excluded = g_array_new(FALSE, FALSE, sizeof(SourceLocation)),
    };
    return schema;
}

void schema_free(Schema *schema)
{
    g_ptr_array_unref(schema->sites);
    g_hash_table_unref(schema->by_node);
    g_hash_table_unref(schema->operands);
    g_array_unref(schema->excluded);
    g_free(schema);
}

const EditSite *schema_find(const Schema *schema, EditSiteKind kind, const SyntaxNode *node)
{
    const GPtrArray *sites = g_hash_table_lookup(schema->by_node, node);
    for (guint i = 0; sites && i < sites->len; i++)
        if (((const EditSite *)sites->pdata[i])->kind == kind)
            return sites->pdata[i];
    return NULL;
}

/* Whether a comma operator can go before it. */
static bool can_take_frame(const SyntaxNode *node)
{
    if (node->kind == SYNTAX_ASSIGNMENT || node->kind == SYNTAX_BINARY || node->is_value)
        return true;
    return node->position != POSITION_OPERAND &&
           (node->kind == SYNTAX_CALL || node->kind == SYNTAX_UNARY);
}

static const EditSite *find_frame(Schema *schema, const SyntaxNode *node)
{
    const SyntaxNode *outermost = NULL;
    for (; syntax_is_expression(node); node = node->parent)
        if (can_take_frame(node))
            outermost = node;
    if (!outermost)
        return NULL;
    const EditSite *frame = schema_find(schema, EDIT_FRAME, outermost);
    return frame ? frame : schema_add(schema, EDIT_FRAME, outermost, NULL);
}

static const GArray *find_operands(Schema *schema, const SyntaxFunction *function)
{
    if (!g_hash_table_contains(schema->operands, function))
        g_hash_table_insert(schema->operands, (void *)function,
                            operands_list(schema->syntax, function, schema->axes));
    return g_hash_table_lookup(schema->operands, function);
}

const EditSite *schema_add(Schema *schema, EditSiteKind kind, const SyntaxNode *node,
                           const char *text)
{
    EditSite made = {.kind = kind, .node = node, .text = text};
    bool takes_formula = kind == EDIT_VALUE || kind == EDIT_GUARD || kind == EDIT_ACCUMULATOR;
    if ((takes_formula && !(made.frame = find_frame(schema, node))) ||
        schema->sites->len == HIPLENS_SCHEMA_SITES)
        return NULL;
    if (kind == EDIT_FRAME) {
        made.operands = find_operands(schema, node->function);
        made.in_scope = operands_in_scope(made.operands, node);
    }
    made.number = (int)schema->sites->len;
    EditSite *site = g_memdup2(&made, sizeof made);
    g_ptr_array_add(schema->sites, site);
    if (!g_hash_table_contains(schema->by_node, node))
        g_hash_table_insert(schema->by_node, (void *)node, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(schema->by_node, node), site);
    return site;
}

static bool touches(const EditSite *site, SourceLocation location)
{
    const SyntaxNode *node = site->node;
    const CodeFile *file = node->function->file;
    int first = code_file_line(file, site->kind == EDIT_INSERTION ? node->after - 1 : node->start);
    int last = code_file_line(file, site->kind == EDIT_FIRST ? node->start : node->after - 1);
    return file->path == location.file && first <= location.line && location.line <= last;
}

/* A line's first exclusion is of the sites that bring in new text, and its second of all. */
static bool is_excluded(const Schema *schema, const EditSite *site)
{
    int count = 0;
    for (guint i = 0; i < schema->excluded->len; i++)
        count += touches(site->frame ? site->frame : site,
                         g_array_index(schema->excluded, SourceLocation, i));
    return count > !site->text;
}

bool schema_exclude(Schema *schema, SourceLocation location)
{
    for (guint i = 0; i < schema->sites->len; i++) {
        const EditSite *site = schema->sites->pdata[i];
        if (touches(site, location) && !is_excluded(schema, site)) {
            g_array_append_val(schema->excluded, location);
            return true;
        }
    }
    return false;
}

static void open_frame(GString *text, const EditSite *site)
{
    g_string_append_printf(text, "((" IN "is_on(%d) ? (", site->number);
    for (guint i = 0; i < site->in_scope->len; i++) {
        int index = site->in_scope->data[i];
        const Operand *operand = operand_at(site->operands, index);
        g_string_append_printf(text, "hiplens_frame.values[%d] = ", index);
        if (operand->load)
            g_string_append_printf(text, "!" IN "is_wanted(%d) ? 0 : ", index);
        g_string_append_printf(text, IN "number(%s%s), ", operand->is_builtin ? "+" : "",
                               operand->text);
    }
    g_string_append(text, "0) : 0), ");
}

/* The name of the function's own array of which the node is the first index, or NULL. */
static const char *indexed_array(const SyntaxNode *node)
{
    const SyntaxNode *array = syntax_child(node->parent, 0);
    if (node->parent->kind != SYNTAX_SUBSCRIPT || array == node || array->kind != SYNTAX_NAME)
        return NULL;
    const SyntaxNode *variable = syntax_variable(array);
    if (!variable || !variable->parent || variable->name != array->text)
        return NULL;
    /* The attribute of a vector type is spelled after the extents. */
    return g_regex_match_simple("^[^([]*(?:\\[[^]]+\\])+(?: __attribute__.*)?$", variable->spelling,
                                G_REGEX_RAW, 0)
               ? variable->name
               : NULL;
}

/* Writes what goes before the node's code, and returns what goes after it. */
static const char *open_site(GString *text, const EditSite *site)
{
    const SyntaxNode *node = site->node;
    bool is_statement = node->position == POSITION_STATEMENT || node->position == POSITION_CLAUSE;
    int number = site->number;
    const char *array = site->kind == EDIT_VALUE ? indexed_array(node) : NULL;
    switch (site->kind) {
    case EDIT_FRAME:
        open_frame(text, site);
        return ")";
    case EDIT_GUARD:
        g_string_append_printf(text, "(!" IN "edit(%d, &hiplens_frame, true) ? ", number);
        if (is_statement)
            g_string_append(text, "(void)0 : (void)(");
        else
            g_string_append_printf(text, "(%s)0 : (", node->spelling);
        return "))";
    case EDIT_ACCUMULATOR:
        g_string_append_printf(
            text, "(" IN "is_set(%d) ? (void)(%s = " IN "edit(%d, &hiplens_frame, %s)) : (void)0, ",
            number, syntax_child(node, 0)->text, number, syntax_child(node, 0)->text);
        return ")";
    case EDIT_VALUE:
        if (array)
            g_string_append_printf(text, IN "within(sizeof %s / sizeof *%s, ", array, array);
        g_string_append_printf(text, IN "edit(%d, &hiplens_frame, ", number);
        if (node->kind == SYNTAX_LITERAL && node->type == NUMBER_INTEGER &&
            node->becomes == NUMBER_REAL)
            g_string_append(text, "(float)");
        else if (node->kind == SYNTAX_NAME &&
                 g_regex_match_simple("(?:Idx|Dim)\\.|^warpSize$", node->text, G_REGEX_RAW, 0))
            g_string_append_c(text, '+');
        g_string_append_c(text, '(');
        return array ? ")))" : "))";
    case EDIT_ALTERNATIVE:
        g_string_append_printf(text, "(" IN "is_on(%d) ? %s(%s) : %s(", number,
                               is_statement ? "(void)" : "", site->text,
                               is_statement ? "(void)" : "");
        return "))";
    case EDIT_JUMP:
        g_string_append_printf(text, "if (" IN "is_on(%d)) %s; else ", number, site->text);
        return "";
    default:
        return "";
    }
}

/* The sites of a kind that are in the copy. */
static GPtrArray *sites_of(const Schema *schema, const SyntaxNode *node, EditSiteKind kind)
{
    GPtrArray *found = g_ptr_array_new();
    const GPtrArray *sites = g_hash_table_lookup(schema->by_node, node);
    for (guint i = 0; sites && i < sites->len; i++)
        if (((const EditSite *)sites->pdata[i])->kind == kind &&
            !is_excluded(schema, sites->pdata[i]))
            g_ptr_array_add(found, sites->pdata[i]);
    return found;
}

static void write_insertions(const Schema *schema, GString *text, const SyntaxNode *node,
                             EditSiteKind kind)
{
    g_autoptr(GPtrArray) sites = sites_of(schema, node, kind);
    for (guint i = 0; i < sites->len; i++) {
        const EditSite *site = sites->pdata[i];
        g_string_append_printf(text, " if (" IN "is_on(%d)) { %s }", site->number, site->text);
    }
}

static void write_node(const Schema *schema, GString *text, const SyntaxNode *node);

static void write_code(const Schema *schema, GString *text, const SyntaxNode *node)
{
    const char *code = node->function->file->code;
    int from = node->start;
    if (node->kind == SYNTAX_BLOCK) {
        g_string_append_c(text, code[from++]);
        if (!node->parent)
            g_string_append_printf(text, " " IN "Frame hiplens_frame %s; int hiplens_turns = 0;",
                                   node->function->is_constexpr ? "= {}"
                                                                : "__attribute__((uninitialized))");
        else if (node->parent->kind == SYNTAX_MACRO)
            g_string_append(text, " " IN "turn(hiplens_turns, 1);");
        write_insertions(schema, text, node, EDIT_FIRST);
    }
    for (guint i = 0; i < node->children->len; i++) {
        const SyntaxNode *child = node->children->pdata[i];
        g_string_append_len(text, code + from, MAX(child->start - from, 0));
        write_node(schema, text, child);
        from = child->after;
    }
    g_string_append_len(text, code + from, MAX(node->end - from, 0));
}

static void write_node(const Schema *schema, GString *text, const SyntaxNode *node)
{
    bool is_body = node->position == POSITION_STATEMENT && node->parent->kind == SYNTAX_LOOP;
    if (is_body)
        g_string_append_printf(text, "{ " IN "turn(hiplens_turns, %d); ",
                               node->synchronises ? SYNCHRONISING_TURN : 1);
    g_autoptr(GString) closing = g_string_new(NULL);
    for (EditSiteKind kind = EDIT_FRAME; kind <= EDIT_JUMP; kind++) {
        g_autoptr(GPtrArray) sites = sites_of(schema, node, kind);
        for (guint i = 0; i < sites->len; i++)
            g_string_append(closing, open_site(text, sites->pdata[i]));
    }
    write_code(schema, text, node);
    g_string_append(text, closing->str);
    const SyntaxNode *last = syntax_last_child(node);
    int written = MAX(node->end, last ? last->after : 0);
    g_string_append_len(text, node->function->file->code + written, node->after - written);
    write_insertions(schema, text, node, EDIT_INSERTION);
    if (is_body)
        g_string_append(text, " }");
}

static void clear_edit(void *edit)
{
    g_free((char *)((SourceEdit *)edit)->text);
}

GArray *schema_write(const Schema *schema)
{
    GArray *edits = g_array_new(FALSE, FALSE, sizeof(SourceEdit));
    g_array_set_clear_func(edits, clear_edit);
    for (guint i = 0; i < schema->syntax->functions->len; i++) {
        const SyntaxFunction *function = schema->syntax->functions->pdata[i];
        GString *text = g_string_new(NULL);
        write_node(schema, text, function->body);
        SourceEdit edit = {.file = function->file->path,
                           .start = function->body->start,
                           .end = function->body->end,
                           .text = g_string_free(text, FALSE)};
        g_array_append_val(edits, edit);
    }
    return edits;
}
