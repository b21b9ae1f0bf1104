#include "worker/scan/cursor.h"

#include <string.h>

const char *cursor_text(CXString string)
{
    const char *bytes = clang_getCString(string);
    g_autofree char *text = g_utf8_make_valid(bytes ? bytes : "", -1);
    clang_disposeString(string);
    return g_intern_string(text);
}

const char *cursor_name(CXCursor cursor)
{
    return cursor_text(clang_getCursorSpelling(cursor));
}

bool cursor_is_named(CXCursor cursor, const char *pattern)
{
    static GHashTable *compiled;
    if (!compiled)
        compiled = g_hash_table_new(g_str_hash, g_str_equal);
    if (!g_hash_table_contains(compiled, pattern))
        g_hash_table_insert(compiled, g_strdup(pattern), g_regex_new(pattern, 0, 0, NULL));
    return g_regex_match(g_hash_table_lookup(compiled, pattern), cursor_name(cursor), 0, NULL);
}

static enum CXChildVisitResult collect(CXCursor child, CXCursor parent G_GNUC_UNUSED, void *list)
{
    g_array_append_val((GArray *)list, child);
    return CXChildVisit_Continue;
}

GArray *cursor_children(CXCursor cursor)
{
    GArray *children = g_array_new(FALSE, FALSE, sizeof(CXCursor));
    if (!clang_Cursor_isNull(cursor))
        clang_visitChildren(cursor, collect, children);
    return children;
}

GArray *cursor_operands(CXCursor cursor)
{
    GArray *children = cursor_children(cursor);
    guint kept = 0;
    for (guint i = 0; i < children->len; i++)
        if (clang_isExpression(cursor_at(children, i).kind))
            g_array_index(children, CXCursor, kept++) = cursor_at(children, i);
    return g_array_set_size(children, kept);
}

static enum CXVisitorResult collect_field(CXCursor field, void *list)
{
    g_array_append_val((GArray *)list, field);
    return CXVisit_Continue;
}

GArray *cursor_fields(CXType record)
{
    GArray *fields = g_array_new(FALSE, FALSE, sizeof(CXCursor));
    clang_Type_visitFields(record, collect_field, fields);
    return fields;
}

CXCursor cursor_at(const GArray *cursors, guint index)
{
    return index < cursors->len ? g_array_index(cursors, CXCursor, index) : clang_getNullCursor();
}

CXCursor cursor_child(CXCursor cursor, enum CXCursorKind kind)
{
    g_autoptr(GArray) children = cursor_children(cursor);
    for (guint i = 0; i < children->len; i++)
        if (cursor_at(children, i).kind == kind)
            return cursor_at(children, i);
    return clang_getNullCursor();
}

CXCursor cursor_operand(CXCursor cursor, guint index)
{
    g_autoptr(GArray) operands = cursor_operands(cursor);
    return cursor_at(operands, index);
}

CXCursor cursor_bare(CXCursor expression)
{
    while (expression.kind == CXCursor_UnexposedExpr || expression.kind == CXCursor_ParenExpr) {
        g_autoptr(GArray) operands = cursor_operands(expression);
        if (operands->len != 1)
            break;
        expression = cursor_at(operands, 0);
    }
    return expression;
}

CXType cursor_plain_type(CXType type)
{
    if (type.kind == CXType_Invalid)
        return type;
    type = clang_getCanonicalType(clang_getNonReferenceType(type));
    if (type.kind != CXType_Enum)
        return type;
    return clang_getCanonicalType(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)));
}

bool cursor_is_integer(CXType type)
{
    enum CXTypeKind kind = cursor_plain_type(type).kind;
    return kind >= CXType_Bool && kind <= CXType_Int128;
}

bool cursor_is_real(CXType type)
{
    enum CXTypeKind kind = cursor_plain_type(type).kind;
    return kind >= CXType_Float && kind <= CXType_LongDouble;
}

bool cursor_is_kernel(CXCursor declaration)
{
    return (declaration.kind == CXCursor_FunctionDecl || declaration.kind == CXCursor_CXXMethod ||
            declaration.kind == CXCursor_FunctionTemplate) &&
           !clang_Cursor_isNull(cursor_child(declaration, CXCursor_CUDAGlobalAttr));
}

bool cursor_is_in_system_header(CXCursor cursor)
{
    CXFile file = NULL;
    unsigned offset = 0;
    clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, NULL, NULL, &offset);
    return !file || clang_Location_isInSystemHeader(clang_getCursorLocation(cursor));
}

unsigned cursor_offset(CXSourceLocation location)
{
    unsigned offset = 0;
    clang_getExpansionLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

const char *cursor_declaration_text(CXCursor declaration)
{
    CXPrintingPolicy policy = clang_getCursorPrintingPolicy(declaration);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, 1);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_SuppressUnwrittenScope, 1);
    const char *text = cursor_text(clang_getCursorPrettyPrinted(declaration, policy));
    clang_PrintingPolicy_dispose(policy);
    return text;
}

/* Copies the bracketed list at `text`. clang prints a pack as a list of its own, which C++ would
 * not read. */
static void append_template_arguments(GString *entry, const char *text)
{
    g_autoptr(GString) open = g_string_new(NULL); /* ( < or, for a pack, a dot */
    const char *next = text;
    do {
        bool pack = *next == '<' && next > text && strchr("< ", next[-1]);
        if (*next == '<' || *next == '(')
            g_string_append_c(open, pack ? '.' : *next);
        if (*next == '>' || *next == ')') {
            pack = open->str[open->len - 1] == '.';
            g_string_truncate(open, open->len - 1);
        }
        if (!pack)
            g_string_append_c(entry, *next);
    } while (*++next && open->len);
    g_string_replace(entry, ", >", ">", 0);
    g_string_replace(entry, "(anonymous namespace)::", "", 0);
}

static const char *entry_of(CXCursor function, bool is_outermost);

/* clang prints a function that is a template's argument without its own arguments. The body, which
 * takes its address, shows which instance it is. */
static enum CXChildVisitResult complete_address(CXCursor child, CXCursor parent, void *data)
{
    GString *entry = data;
    if (child.kind != CXCursor_DeclRefExpr || parent.kind != CXCursor_UnaryOperator ||
        clang_Cursor_getNumTemplateArguments(clang_getCursorReferenced(child)) <= 0)
        return CXChildVisit_Recurse;
    const char *whole = entry_of(clang_getCursorReferenced(child), false);
    g_autofree char *bare = g_strdup_printf("&%.*s", (int)strcspn(whole, "<"), whole);
    const char *found = strstr(entry->str, bare);
    /* Of two instances of one template, the body does not say which is which. */
    if (found && strchr(",>", found[strlen(bare)]) && !strstr(found + 1, bare))
        g_string_insert(entry, found + strlen(bare) - entry->str, whole + strlen(bare) - 1);
    return CXChildVisit_Continue;
}

static const char *entry_of(CXCursor function, bool is_outermost)
{
    g_autoptr(GString) entry = g_string_new(cursor_name(function));
    g_autofree char *start = g_strconcat(" ", entry->str, "<", NULL);
    const char *found = clang_Cursor_getNumTemplateArguments(function) > 0
                            ? strstr(cursor_declaration_text(function), start)
                            : NULL;
    if (found)
        append_template_arguments(entry, found + strlen(start) - 1);
    if (is_outermost && strchr(entry->str, '&'))
        clang_visitChildren(function, complete_address, entry);
    for (CXCursor scope = clang_getCursorSemanticParent(function); clang_isDeclaration(scope.kind);
         scope = clang_getCursorSemanticParent(scope)) {
        const char *name = cursor_text(clang_getCursorDisplayName(scope));
        if (*name && !clang_Cursor_isAnonymous(scope))
            g_string_prepend(g_string_prepend(entry, "::"), name);
    }
    return g_intern_string(entry->str);
}

const char *cursor_entry(CXCursor function)
{
    return entry_of(function, true);
}

static enum CXChildVisitResult find_failed_type(CXCursor child, CXCursor parent G_GNUC_UNUSED,
                                                void *seen)
{
    if (child.kind != CXCursor_TypeRef && child.kind != CXCursor_TemplateRef)
        return CXChildVisit_Recurse;
    CXCursor type = clang_getCursorReferenced(child);
    if (clang_isInvalidDeclaration(type))
        return CXChildVisit_Break;
    /* A struct may hand the failure on through an alias of its own. */
    if (cursor_is_in_system_header(type) || g_hash_table_contains(seen, &type))
        return CXChildVisit_Continue;
    cursor_table_insert(seen, type, NULL);
    g_autoptr(GArray) members = cursor_children(type);
    bool is_alias = type.kind == CXCursor_TypedefDecl || type.kind == CXCursor_TypeAliasDecl;
    if (is_alias && clang_visitChildren(type, find_failed_type, seen))
        return CXChildVisit_Break;
    for (guint i = 0; i < members->len; i++) {
        CXCursor member = cursor_at(members, i);
        if ((member.kind == CXCursor_TypedefDecl || member.kind == CXCursor_TypeAliasDecl) &&
            (clang_isInvalidDeclaration(member) ||
             clang_visitChildren(member, find_failed_type, seen)))
            return CXChildVisit_Break;
    }
    return CXChildVisit_Continue;
}

bool cursor_has_failed_type(CXCursor cursor)
{
    g_autoptr(GHashTable) seen = cursor_table_new(NULL);
    return clang_isInvalidDeclaration(cursor) ||
           clang_visitChildren(cursor, find_failed_type, seen);
}

static guint hash_cursor(const void *cursor)
{
    return clang_hashCursor(*(const CXCursor *)cursor);
}

static gboolean equal_cursors(const void *left, const void *right)
{
    return clang_equalCursors(*(const CXCursor *)left, *(const CXCursor *)right) != 0;
}

GHashTable *cursor_table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(hash_cursor, equal_cursors, g_free, free_value);
}

void cursor_table_insert(GHashTable *table, CXCursor key, void *value)
{
    g_hash_table_insert(table, g_memdup2(&key, sizeof key), value);
}
