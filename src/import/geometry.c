#include "import/geometry.h"

#include "base/text.h"

#include <stdlib.h>

static int number_of(const Scan *scan, const char *word)
{
    const char *digits = word ? g_hash_table_lookup(scan->constants, word) : NULL;
    return word ? (int)MIN(g_ascii_strtoull(digits ? digits : word, NULL, 10), G_MAXINT) : 0;
}

/* What the file launches, else what a block's index is multiplied by, else the side of a shared
 * array, else a usual size. */
static int guess_edge(const Scan *scan, const Declaration *kernel, int rank, int launched)
{
    static const char *const patterns[] = {
        " blockIdx \\. x \\* (\\w+) ",
        " (\\w+) \\* blockIdx \\. x ",
        " __shared__ [\\w ]+ \\[ (\\w+) \\] ",
    };
    if (launched > 0 && launched <= (rank == 1 ? 1024 : 32))
        return launched;
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autofree char *word = scan_capture(kernel->body, patterns[i]);
        int edge = number_of(scan, word);
        if (edge >= (rank == 1 ? 32 : 4) && edge <= (rank == 1 ? 1024 : 32))
            return edge;
    }
    g_autofree char *bound = scan_capture(kernel->head, " __launch_bounds__ \\( (\\w+) ");
    int most = number_of(scan, bound) ? number_of(scan, bound) : 256;
    return rank == 1 ? most : most < 256 ? 8 : 16;
}

static char *guess_grid(const Declaration *kernel, const Geometry *geometry, char axis,
                        GHashTable *meanings, const char *output)
{
    Label index = text_label("(?:blockIdx \\. |hipBlockIdx_)%c", axis);
    if (!g_regex_match_simple(index.text, kernel->body, 0, 0))
        return g_strdup("1");
    g_autofree char *variable =
        scan_capture(kernel->body, text_label(" (\\w+) = [^;,=]*%s", index.text).text);
    g_autofree char *limit =
        variable
            ? scan_capture(kernel->body, text_label(" %s (?:<|>=) (\\w+) (?![*+-])", variable).text)
            : NULL;
    const char *extent = limit ? g_hash_table_lookup(meanings, limit) : NULL;
    extent = g_strcmp0(extent, "[]") != 0 ? extent : NULL; /* a struct is no size */
    /* `row = blockIdx.x` in one dimension is a block for each row. */
    bool alone =
        geometry->rank == 1 &&
        !g_regex_match_simple(
            text_label("%s [^;,]*[tT]hreadIdx|[tT]hreadIdx[^;,]* %s", index.text, index.text).text,
            kernel->body, 0, 0);
    if (alone)
        return extent ? g_strdup(extent) : g_strdup_printf("prod(%s.shape[:-1])", output);
    bool rows = variable && g_regex_match_simple("row|col", variable, G_REGEX_CASELESS, 0)
                    ? g_regex_match_simple("row", variable, G_REGEX_CASELESS, 0)
                    : axis == 'y';
    Label whole = geometry->rank == 1 ? text_label("prod(%s.shape)", output)
                  : rows              ? text_label("prod(%s.shape[:-1])", output)
                                      : text_label("%s.shape[-1]", output);
    return g_strdup_printf("ceil(%s / %d)", extent ? extent : whole.text, geometry->edge);
}

Geometry geometry_guess(const Scan *scan, const Declaration *kernel, GHashTable *meanings,
                        const char *output, int launched)
{
    Geometry geometry = {.rank = 1 + g_regex_match_simple("Idx( \\. |_)y ", kernel->body, 0, 0)};
    geometry.edge = guess_edge(scan, kernel, geometry.rank, launched);
    for (int axis = 0; axis < geometry.rank; axis++)
        geometry.grid[axis] = guess_grid(kernel, &geometry, "xy"[axis], meanings, output);
    return geometry;
}

void geometry_clear(Geometry *geometry)
{
    g_free(geometry->grid[0]);
    g_free(geometry->grid[1]);
}
