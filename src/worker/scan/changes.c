#include "worker/scan/changes.h"

typedef struct {
    Change change;
    unsigned start; /* of the expression that makes it */
    unsigned end;
    unsigned block_end; /* of the block that it is a statement of, or 0 */
} Site;

CXCursor changes_target(CXCursor expression, CXCursor *value)
{
    *value = clang_getNullCursor();
    if (expression.kind == CXCursor_CallExpr) {
        if (!cursor_is_named(expression, "^operator([-+*/%&|^]?=|<<=|>>=|\\+\\+|--)$"))
            return clang_getNullCursor();
        if (cursor_is_named(expression, "^operator=$"))
            *value = clang_Cursor_getArgument(expression, 1);
        return clang_Cursor_getArgument(expression, 0);
    }
    enum CXUnaryOperatorKind unary = clang_getCursorUnaryOperatorKind(expression);
    if (clang_getCursorBinaryOperatorKind(expression) == CXBinaryOperator_Assign)
        *value = cursor_operand(expression, 1);
    else if (expression.kind != CXCursor_CompoundAssignOperator &&
             (unary < CXUnaryOperator_PostInc || unary > CXUnaryOperator_PreDec))
        return clang_getNullCursor();
    return cursor_operand(expression, 0);
}

/* `target` is a variable, or a member or an element of one. */
static void note(GHashTable *sites, CXCursor target, CXCursor expression, Site site)
{
    for (int depth = 0;; depth++) {
        target = cursor_bare(target);
        if (target.kind != CXCursor_MemberRefExpr && target.kind != CXCursor_ArraySubscriptExpr)
            break;
        site.change.field = target.kind == CXCursor_MemberRefExpr ? cursor_name(target) : NULL;
        if (depth || !site.change.field)
            site.block_end = 0;
        target = cursor_bare(cursor_operand(target, 0));
        if (cursor_plain_type(clang_getCursorType(target)).kind == CXType_Pointer)
            return;
    }
    if (target.kind != CXCursor_DeclRefExpr)
        return;
    CXCursor variable = clang_getCursorReferenced(target);
    if (!g_hash_table_contains(sites, &variable))
        cursor_table_insert(sites, variable, g_array_new(FALSE, FALSE, sizeof(Site)));
    site.start = cursor_offset(clang_getRangeStart(clang_getCursorExtent(expression)));
    site.end = cursor_offset(clang_getRangeEnd(clang_getCursorExtent(expression)));
    g_array_append_val((GArray *)g_hash_table_lookup(sites, &variable), site);
}

/* An argument that no conversion wraps is bound to a reference. One that a template forwards is
 * taken to be only read. */
static void note_arguments(GHashTable *sites, CXCursor call)
{
    CXCursor callee = clang_getCursorReferenced(call);
    CXCursor pattern = clang_getSpecializedCursorTemplate(callee);
    if (!clang_isDeclaration(callee.kind))
        return;
    CXType declared = clang_getCursorType(clang_Cursor_isNull(pattern) ? callee : pattern);
    int count = clang_getNumArgTypes(declared);
    for (int i = 0; i < MIN(clang_Cursor_getNumArguments(call), count); i++) {
        CXCursor argument = clang_Cursor_getArgument(call, i);
        CXType type = clang_getArgType(declared, i);
        if (argument.kind != CXCursor_UnexposedExpr && type.kind == CXType_LValueReference &&
            !clang_isConstQualifiedType(clang_getPointeeType(type)) &&
            !cursor_is_named(call, "^forward$"))
            note(sites, argument, call, (Site){.change.value = clang_getNullCursor()});
    }
}

static enum CXChildVisitResult find_changes(CXCursor cursor, CXCursor parent, void *sites)
{
    /* An array of void pointers is how hipLaunchKernel takes arguments, which it only reads. */
    CXType item = clang_getArrayElementType(clang_getCursorType(cursor));
    if (cursor.kind == CXCursor_InitListExpr && clang_getPointeeType(item).kind == CXType_Void)
        return CXChildVisit_Continue;
    Site site = {0};
    CXCursor target = changes_target(cursor, &site.change.value);
    if (clang_getCursorUnaryOperatorKind(cursor) == CXUnaryOperator_AddrOf)
        target = cursor_operand(cursor, 0);
    if (clang_Cursor_isNull(target)) {
        if (cursor.kind == CXCursor_CallExpr)
            note_arguments(sites, cursor);
        return CXChildVisit_Recurse;
    }
    if (parent.kind == CXCursor_CompoundStmt &&
        clang_Cursor_isNull(cursor_child(parent, CXCursor_CaseStmt)))
        site.block_end = cursor_offset(clang_getRangeEnd(clang_getCursorExtent(parent)));
    note(sites, target, cursor, site);
    return CXChildVisit_Recurse;
}

GArray *changes_before(CXCursor variable, CXCursor use)
{
    static GHashTable *functions, *sites;
    if (!functions) {
        functions = cursor_table_new(NULL);
        sites = cursor_table_new(NULL);
    }
    CXCursor function = clang_getCursorSemanticParent(variable);
    if (!g_hash_table_contains(functions, &function)) {
        cursor_table_insert(functions, function, NULL);
        clang_visitChildren(function, find_changes, sites);
    }
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(Change));
    const GArray *all = g_hash_table_lookup(sites, &variable);
    unsigned offset = cursor_offset(clang_getCursorLocation(use));
    for (guint i = 0; all && i < all->len; i++) {
        Site site = g_array_index(all, Site, i);
        /* All that one macro expands to has one offset, so its order is not known. */
        if (site.end > offset && site.start != offset)
            continue;
        if (site.start == offset || site.block_end <= offset)
            site.change.value = clang_getNullCursor();
        g_array_append_val(changes, site.change);
    }
    return changes;
}
