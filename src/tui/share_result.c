#include "tui/share_result.h"

#include "bundle/writer.h"
#include "report/page/page.h"
#include "report/profile_record.h"
#include "report/record.h"
#include "report/why_record.h"
#include "tui/model/live_profile.h"
#include "tui/model/live_why.h"

bool share_result_is_wanted(const char *path)
{
    return g_regex_match_simple("\\.(html|tar|tar\\.gz|tgz)$", path, G_REGEX_RAW, 0);
}

/* With the suspects and the profile, as far as they have been found. */
static json_t *record_of(const State *state, const Result *result)
{
    json_t *record = record_from_result(result);
    if (live_why_get(state))
        json_object_update_missing_new(record, why_record(live_why_get(state)));
    if (live_profile_get(state) && !live_profile_is_stale(state))
        json_object_set_new(record, "profile", profile_record(live_profile_get(state)));
    return record;
}

bool share_result_write(const State *state, const char *path, Error **error)
{
    const Result *result = state->stale_since ? NULL : state_result(state);
    if (!result)
        return error_set(error, NO_LOCATION,
                         "a page or a bundle needs a result: run the case first");
    json_auto_t *record = record_of(state, result);
    if (g_str_has_suffix(path, ".html")) {
        g_autoptr(Page) page = page_new();
        page_add(page, record, result);
        return page_save(page, path, error);
    }
    g_autoptr(BundleWriter) writer = bundle_writer_new(state->run.timeout);
    bundle_writer_add(writer, result, record);
    return bundle_writer_save(writer, path, error);
}
