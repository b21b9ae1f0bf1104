#include "cli/progress.h"

#include "base/text.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    BAR = 20,
    AROUND_BAR = 9,
};

static bool shown;

void progress_show(double share, const char *what)
{
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col <= BAR + AROUND_BAR ||
        g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return;
    /* In ASCII every byte is a column, so the line cannot wrap. */
    g_autofree char *printable = text_printable(what);
    g_autofree char *text = g_str_to_ascii(g_strdelimit(printable, "\n\t", ' '), "C");
    fprintf(stderr, "\r[%-*.*s] %3.0f%% %.*s\033[K", BAR, (int)(share * BAR),
            "####################", share * 100, window.ws_col - BAR - AROUND_BAR, text);
    shown = true;
}

void progress_clear(void)
{
    if (shown)
        fputs("\r\033[K", stderr);
    shown = false;
}
