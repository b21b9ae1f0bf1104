#include "report/page/markup.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

void markup_append(GString *html, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *escaped = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(escaped);
    g_string_append(html, printable);
}

void markup_append_text(GString *html, const char *tag, const char *text, size_t most)
{
    size_t length = strlen(text);
    if (!length)
        return;
    g_autofree char *start = g_strndup(text, MIN(length, most));
    g_autofree char *printable = text_printable(start);
    markup_append(html, "<%s>%s", tag, printable);
    if (length > most)
        markup_append(html, " <i>(%s more bytes)</i>", text_count((int64_t)(length - most)).text);
    markup_append(html, "</%s>", tag);
}

void markup_append_place(GString *html, const char *file, int64_t line)
{
    if (!*file)
        return;
    const char *slash = strrchr(file, '/');
    markup_append(html, "<code class=place title=\"%s\">%s", file, slash ? slash + 1 : file);
    if (line)
        markup_append(html, ":%" PRId64, line);
    g_string_append(html, "</code> ");
}
