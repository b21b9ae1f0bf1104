#include "scaffold/scalar.h"

#include <jansson.h>
#include <stdbool.h>

void scalar_append(GString *yaml, const char *text)
{
    json_auto_t *string = json_string(text);
    g_autofree char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    bool is_plain = g_regex_match_simple("^[\\w./][\\w./ ()<>*+-]*$", text, 0, 0);
    g_string_append(yaml, is_plain || !quoted ? text : quoted);
}
