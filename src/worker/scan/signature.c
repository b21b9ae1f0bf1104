#include "worker/scan/signature.h"

#include "base/text.h"

#include <string.h>

enum {
    MAX_DEPTH = 6,  /* of structs in structs */
    MAX_ITEMS = 16, /* of an array that is listed */
};

static const char *type_name(CXType type)
{
    return cursor_text(clang_getTypeSpelling(clang_getUnqualifiedType(type)));
}

static bool is_vector(CXType type)
{
    return type.kind == CXType_Vector || type.kind == CXType_ExtVector ||
           (type.kind == CXType_Record && g_str_has_prefix(type_name(type), "HIP_vector_type<"));
}

/* A class that stands for one number, such as __half, is known to scaffold/kernel_list.c by its
 * name. */
static bool is_number(CXType type)
{
    return type.kind != CXType_Record ||
           cursor_is_named(clang_getTypeDeclaration(type),
                           "^(__half|(__)?(hip|nv)_bfloat16|__hip_fp8_e\\w+|Half|BFloat16|"
                           "Float8_\\w+|f[468]E\\dM\\w+|pk_i4)$");
}

/* The number type that a type is made of throughout; else the type itself. */
static CXType element_type(CXType type, int depth)
{
    type = cursor_plain_type(type);
    if (clang_getElementType(type).kind != CXType_Invalid)
        return element_type(clang_getElementType(type), depth);
    if (is_vector(type))
        return cursor_plain_type(clang_Type_getTemplateArgumentAsType(type, 0));
    if (is_number(type) || depth > MAX_DEPTH)
        return type;
    g_autoptr(GArray) fields = cursor_fields(type);
    CXType element = type;
    for (guint i = 0; i < fields->len; i++) {
        CXCursor field = cursor_at(fields, i);
        CXType own = element_type(clang_getCursorType(field), depth + 1);
        if (clang_Cursor_isBitField(field) || cursor_has_failed_type(field) ||
            (i && type_name(own) != type_name(element)))
            return type;
        element = own;
        /* The first member of a union is the one that braces fill. */
        if (clang_getTypeDeclaration(type).kind == CXCursor_UnionDecl)
            break;
    }
    return element;
}

static void describe_element(json_t *variable, CXType type)
{
    CXType element = element_type(type, 0);
    long long size = clang_Type_getSizeOf(element), whole = clang_Type_getSizeOf(type);
    const char *name = type_name(element);
    if (cursor_is_integer(element) && element.kind != CXType_Bool)
        name = g_intern_string(
            text_short("%sint%lld", element.kind <= CXType_UInt128 ? "u" : "", 8 * size).text);
    json_object_set_new(variable, "element", json_string(name));
    json_object_set_new(variable, "lanes", json_integer(size > 0 && whole > 0 ? whole / size : 1));
    json_object_set_new(variable, "bytes", json_integer(MAX(whole, 0)));
}

static json_t *describe(const char *name, CXType declared, bool failed, int depth);

static void append_fields(json_t *members, CXType type, int depth)
{
    /* An instance of a template lists no bases of its own. */
    g_autoptr(GArray) children = cursor_children(clang_getTypeDeclaration(type));
    for (guint i = 0; i < children->len; i++)
        if (cursor_at(children, i).kind == CXCursor_CXXBaseSpecifier)
            append_fields(members, cursor_plain_type(clang_getCursorType(cursor_at(children, i))),
                          depth);
    g_autoptr(GArray) fields = cursor_fields(type);
    for (guint i = 0; i < fields->len; i++) {
        CXCursor field = cursor_at(fields, i);
        if (clang_Cursor_isAnonymousRecordDecl(
                clang_getTypeDeclaration(clang_getCursorType(field))))
            append_fields(members, cursor_plain_type(clang_getCursorType(field)), depth);
        else if (*cursor_name(field))
            json_array_append_new(members, describe(cursor_name(field), clang_getCursorType(field),
                                                    cursor_has_failed_type(field), depth + 1));
        if (clang_getTypeDeclaration(type).kind == CXCursor_UnionDecl)
            break;
    }
}

static json_t *describe_members(const char *name, CXType type, int depth, bool *is_list)
{
    json_t *members = json_array();
    *is_list = type.kind == CXType_ConstantArray || is_vector(type);
    if (depth > MAX_DEPTH)
        return members;
    if (!*is_list) {
        append_fields(members, type, depth);
        return members;
    }
    bool is_class = type.kind == CXType_Record;
    CXType item = is_class ? element_type(type, 0) : clang_getElementType(type);
    long long count = is_class ? g_ascii_strtoll(strrchr(type_name(type), ',') + 1, NULL, 10)
                               : clang_getNumElements(type);
    for (int i = 0; count <= MAX_ITEMS && i < count; i++)
        json_array_append_new(
            members, describe(text_short("%.100s%d", name, i).text, item, false, depth + 1));
    return members;
}

static json_t *describe(const char *name, CXType declared, bool failed, int depth)
{
    CXType type = cursor_plain_type(declared);
    json_t *variable =
        json_pack("{s:s, s:s, s:b}", "name", name, "type", type_name(declared), "failed", failed);
    bool is_array = clang_getArrayElementType(type).kind != CXType_Invalid;
    if (type.kind == CXType_Pointer || (is_array && depth == 0)) {
        CXType pointee = is_array ? clang_getArrayElementType(type) : clang_getPointeeType(type);
        json_object_set_new(variable, "pointer", json_true());
        json_object_set_new(variable, "constant",
                            json_boolean(clang_isConstQualifiedType(is_array ? type : pointee)));
        if (!failed)
            describe_element(variable, pointee);
    } else if (!failed && !is_array && !is_vector(type) && is_number(type)) {
        describe_element(variable, type);
    } else if (!failed) {
        bool is_list;
        json_object_set_new(variable, "members", describe_members(name, type, depth, &is_list));
        json_object_set_new(variable, "is_list", json_boolean(is_list));
    }
    return variable;
}

json_t *signature_parameters(CXCursor kernel)
{
    json_t *parameters = json_array();
    for (int i = 0; i < clang_Cursor_getNumArguments(kernel); i++) {
        CXCursor parameter = clang_Cursor_getArgument(kernel, i);
        json_array_append_new(parameters,
                              describe(cursor_name(parameter), clang_getCursorType(parameter),
                                       cursor_has_failed_type(parameter), 0));
    }
    return parameters;
}

static bool is_template_parameter(CXCursor cursor)
{
    return cursor.kind >= CXCursor_TemplateTypeParameter &&
           cursor.kind <= CXCursor_TemplateTemplateParameter;
}

static const char *template_kind(CXCursor parameter)
{
    CXType type = clang_getCursorType(parameter);
    if (parameter.kind == CXCursor_TemplateTypeParameter)
        return "type";
    if (!cursor_is_integer(type) || clang_getCanonicalType(type).kind == CXType_Enum)
        return "other";
    return cursor_plain_type(type).kind == CXType_Bool ? "bool" : "integer";
}

json_t *signature_constants(CXCursor kernel)
{
    json_t *constants = json_array();
    g_autoptr(GArray) children = cursor_children(clang_getSpecializedCursorTemplate(kernel));
    for (guint i = 0, position = 0; i < children->len; i++) {
        CXCursor parameter = cursor_at(children, i);
        if (!is_template_parameter(parameter))
            continue;
        const char *kind = template_kind(parameter);
        if (clang_Cursor_getTemplateArgumentKind(kernel, position) ==
                CXTemplateArgumentKind_Integral &&
            !g_str_equal(kind, "other")) {
            json_int_t value = clang_Cursor_getTemplateArgumentValue(kernel, position);
            json_array_append_new(
                constants, json_pack("{s:s, s:i, s:o}", "name", cursor_name(parameter), "position",
                                     (int)position, "value",
                                     *kind == 'b' ? json_boolean(value) : json_integer(value)));
        }
        position++;
    }
    return constants;
}

json_t *signature_template_parameters(CXCursor kernel)
{
    json_t *kinds = json_array();
    g_autoptr(GArray) children = cursor_children(kernel);
    for (guint i = 0; i < children->len; i++) {
        CXCursor parameter = cursor_at(children, i);
        if (!is_template_parameter(parameter))
            continue;
        const char *text = cursor_declaration_text(parameter);
        if (strstr(text, " = ") || strstr(text, "..."))
            break;
        json_array_append_new(kinds, json_string(template_kind(parameter)));
    }
    return kinds;
}
