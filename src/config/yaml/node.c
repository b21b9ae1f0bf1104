#include "config/yaml/node.h"

#include "base/paths.h"

#include <string.h>

static const char setting_prefix[] = "--set ";

bool node_is_null(const Node *node)
{
    static const char *const spellings[] = {"", "~", "null", "Null", "NULL", NULL};
    return !node ||
           (node->kind == NODE_SCALAR && !node->quoted && g_strv_contains(spellings, node->text));
}

bool node_is_map(const Node *node)
{
    return node && node->kind == NODE_MAP;
}

bool node_is_list(const Node *node)
{
    return node && node->kind == NODE_LIST;
}

bool node_is_word(const Node *node, const char *word)
{
    return node && node->kind == NODE_SCALAR && !g_ascii_strcasecmp(node->text, word);
}

int node_find(const Node *map, const char *key)
{
    for (int i = 0; node_is_map(map) && i < map->count; i++)
        if (!strcmp(map->keys[i]->text, key))
            return i;
    return -1;
}

const Node *node_get(const Node *map, const char *key)
{
    int index = node_find(map, key);
    return index < 0 || node_is_null(map->items[index]) ? NULL : map->items[index];
}

int node_count(const Node *node)
{
    return node ? node->count : 0;
}

const Node *node_item(const Node *node, int index)
{
    if (node_is_list(node))
        return index < node->count ? node->items[index] : NULL;
    return index == 0 ? node : NULL;
}

const char **node_keys(const Node *map)
{
    const char **keys = g_new0(const char *, node_count(map) + 1);
    for (int i = 0; node_is_map(map) && i < map->count; i++)
        keys[i] = map->keys[i]->text;
    return keys;
}

Node *node_new(Arena *arena, NodeKind kind, const Node *origin)
{
    Node *node = ARENA_NEW(arena, Node, 1);
    node->kind = kind;
    if (origin) {
        node->location = origin->location;
        node->setting = origin->setting;
    }
    return node;
}

Node *node_scalar(Arena *arena, const char *text, const Node *origin)
{
    Node *node = node_new(arena, NODE_SCALAR, origin);
    node->text = arena_take(arena, g_strdup(text));
    return node;
}

static const Node **copy_pointers(Arena *arena, const Node **from, int count, int spare)
{
    const Node **to = ARENA_NEW(arena, const Node *, count + spare);
    for (int i = 0; i < count; i++)
        to[i] = from[i];
    return to;
}

Node *node_copy(Arena *arena, const Node *node, int spare)
{
    Node *copy = arena_copy(arena, node, sizeof *node);
    copy->items = copy_pointers(arena, node->items, node->count, spare);
    if (node->kind == NODE_MAP)
        copy->keys = copy_pointers(arena, node->keys, node->count, spare);
    return copy;
}

Node *node_with(Arena *arena, const Node *map, const char *key, const Node *value)
{
    Node *copy = node_copy(arena, node_is_map(map) ? map : node_new(arena, NODE_MAP, value), 1);
    int index = node_find(copy, key);
    if (index < 0) {
        index = copy->count++;
        copy->keys[index] = node_scalar(arena, key, value);
    }
    copy->items[index] = value;
    return copy;
}

/* Whether the character must be escaped for libyaml to read it back from a single line. */
static bool is_awkward(gunichar character)
{
    return g_unichar_iscntrl(character) || character == 0x2028 || character == 0x2029 ||
           character == 0xfeff || character == 0xfffe || character == 0xffff;
}

static bool can_be_plain(const char *text, bool in_flow)
{
    size_t length = strlen(text);
    if (!length || strchr(" !&*[]{}#|>@`\"'%,?:", text[0]) || strchr(" :", text[length - 1]))
        return false;
    if (!strcmp(text, "-") || g_str_has_prefix(text, "- ") || g_str_has_prefix(text, "---") ||
        g_str_has_prefix(text, "...") || strstr(text, ": ") || strstr(text, " #"))
        return false;
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        if (is_awkward(g_utf8_get_char(at)))
            return false;
    return !in_flow || !strpbrk(text, ",[]{}?:");
}

static void write_scalar(GString *text, const Node *node, bool in_flow)
{
    if (node_is_null(node)) {
        g_string_append(text, "null");
        return;
    }
    g_autofree char *valid = g_utf8_make_valid(node->text, -1);
    if (!node->quoted && can_be_plain(valid, in_flow)) {
        g_string_append(text, valid);
        return;
    }
    g_string_append_c(text, '"');
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (is_awkward(character))
            g_string_append_printf(text, "\\u%04x", character);
        else if (character == '"' || character == '\\')
            g_string_append_printf(text, "\\%c", *at);
        else
            g_string_append_unichar(text, character);
    }
    g_string_append_c(text, '"');
}

static void write_node(GString *text, const Node *node, bool in_flow)
{
    if (node->kind == NODE_SCALAR) {
        write_scalar(text, node, in_flow);
        return;
    }
    g_string_append_c(text, node->kind == NODE_MAP ? '{' : '[');
    for (int i = 0; i < node->count; i++) {
        g_string_append(text, i ? ", " : "");
        if (node->kind == NODE_MAP) {
            write_scalar(text, node->keys[i], true);
            g_string_append(text, ": ");
        }
        write_node(text, node->items[i], true);
    }
    g_string_append_c(text, node->kind == NODE_MAP ? '}' : ']');
}

char *node_text(const Node *node, bool in_flow)
{
    GString *text = g_string_new(NULL);
    write_node(text, node, in_flow);
    return g_string_free(text, FALSE);
}

bool node_is_blamed(const Error *error)
{
    return error->location.file || g_str_has_prefix(error->message, setting_prefix);
}

const char *node_bare_message(const Error *error)
{
    bool names_setting = g_str_has_prefix(error->message, setting_prefix);
    return error->message + (names_setting ? strlen(setting_prefix) : 0);
}

bool node_blame(const Node *node, int offset, Error **error)
{
    if (!node || !error || !*error || node_is_blamed(*error))
        return false;
    if (node->setting)
        return error_prefix(error, "%s%s: ", setting_prefix, node->setting);
    SourceLocation location = node->location;
    /* Folding and escapes shift the text, so an offset gives a column only if the scalar has
     * neither. */
    if (offset && node->text &&
        node->end - node->start == g_utf8_strlen(node->text, -1) + 2L * node->quoted)
        location.column += node->quoted + g_utf8_strlen(node->text, offset);
    return error_locate(error, location);
}

bool node_fail_unknown(const Node *node, const char *what, const char *word,
                       const char *const *known, Error **error)
{
    error_set(error, NO_LOCATION, "unknown %s '%.200s'", what, word);
    error_suggest(error, word, known);
    return node_blame(node, 0, error);
}

char *node_folder(const Node *node)
{
    return node->location.file ? g_path_get_dirname(node->location.file) : g_get_current_dir();
}

char *node_path(const Node *node, const char *path)
{
    g_autofree char *expanded = paths_expand_home(path);
    g_autofree char *folder = node_folder(node);
    return paths_absolute(expanded, folder);
}
