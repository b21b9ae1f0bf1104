/* A progress bar on standard error, when that is a terminal; elsewhere nothing. */
#pragma once

void progress_show(double share, const char *what);

/* Before anything else is printed. */
void progress_clear(void);
