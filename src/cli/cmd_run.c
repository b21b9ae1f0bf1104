#include "cli/command.h"

#include "cli/exports.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/resume.h"
#include "cli/selection.h"
#include "report/details.h"
#include "report/dump.h"
#include "report/profile_record.h"
#include "report/report.h"
#include "report/watch_report.h"

#include <inttypes.h>

/* The cases of one command, which each device's thread takes in turn. */
typedef struct {
    const Options *options;
    const GPtrArray *cases;
    Journal *journal; /* or NULL */
    GMutex lock;      /* over the rest, and over printing */
    guint next;
    Exports *exports;
    int64_t counts[VERDICT_COUNT];
    int64_t resumed;
    bool watch_failed;
    bool shown; /* the only case's verdict is printed already, with so many findings */
    guint shown_findings;
    Error *error; /* from writing a file: it ends the sweep */
} Sweep;

typedef struct {
    Sweep *sweep;
    Runner *runner;
    DeviceInfo device;
    GThread *thread;
} DeviceThread;

/* Several cases get a folder each, named after their ids. */
static char *dump_folder(const Result *result, const Sweep *sweep)
{
    enum {
        LONGEST_NAME = 200
    };
    const Options *options = sweep->options;
    if (sweep->cases->len == 1)
        return g_strdup(options->dump);
    const char *kernel = g_strcmp0(options->kernel, "all") == 0 ? result_kernel(result) : NULL;
    g_autofree char *name = g_strjoin("-", case_id(result->origin), kernel, NULL);
    g_strdelimit(name, "/", '_');
    if (*name == '.')
        *name = '_';
    if (strlen(name) <= LONGEST_NAME)
        return g_build_filename(options->dump, name, NULL);
    return g_strdup_printf("%s/%.*s-%08x", options->dump, LONGEST_NAME, name, g_str_hash(name));
}

/* With no `result`, the journal already has the record. It is written again only if the
 * sharding has changed. */
static void count(Sweep *sweep, json_t *record, const Result *result)
{
    bool journaled = !result;
    const Shard *shard = &sweep->options->shard;
    if (shard->count) {
        json_t *position = json_pack("{si si si}", "index", shard->index, "count", shard->count,
                                     "cases", (int)sweep->cases->len);
        journaled = journaled && json_equal(position, json_object_get(record, "shard"));
        json_object_set_new(record, "shard", position);
    }
    sweep->counts[record_verdict(record)]++;
    const json_t *watches = json_object_get(record, "watches");
    for (size_t i = 0; i < json_array_size(watches); i++)
        sweep->watch_failed |= *record_text(json_array_get(watches, i), "error") != '\0';
    exports_add(sweep->exports, record, result);
    if (!sweep->shown)
        output_record(record, sweep->options);
    if (sweep->journal && !journaled)
        resume_append(sweep->journal, record, &sweep->error);
}

/* The next case, or NULL. */
static Case *take(Sweep *sweep)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sweep->lock);
    if (sweep->error || sweep->next >= sweep->cases->len)
        return NULL;
    Case *selected = sweep->cases->pdata[sweep->next];
    progress_show((double)sweep->next / sweep->cases->len, case_id(selected));
    sweep->next += MAX(sweep->options->shard.count, 1);
    return selected;
}

/* Counts the case's earlier result, if the journal has one that is still valid. */
static bool resume(Sweep *sweep, Runner *runner, Case *selected, const char *code)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sweep->lock);
    json_t *earlier = resume_find(sweep->journal, selected, code);
    if (!earlier)
        return false;
    g_free(device_take_log(runner_device(runner)));
    sweep->resumed++;
    count(sweep, earlier, NULL);
    return true;
}

static void show_pass(const Result *result, void *context)
{
    Sweep *sweep = context;
    output_result(result, sweep->options);
    sweep->shown = true;
    sweep->shown_findings = result->findings->len;
}

static void show_warnings(const Result *result, const Sweep *sweep)
{
    g_autoptr(Result) rest = result_copy(result);
    g_ptr_array_set_size(rest->outputs, 0);
    g_clear_pointer(&rest->stronger, finding_unref);
    g_ptr_array_set_size(rest->findings, (int)(rest->findings->len - sweep->shown_findings));
    g_autofree char *text = details_text(rest);
    if (rest->findings->len || rest->partial_trace)
        output_text("%s", text);
}

static void add_watches(Runner *runner, const Result *result, const Options *options,
                        json_t *record)
{
    RunOptions run = options_for_run(options);
    g_autoptr(Recording) recording = runner_watch(runner, result, &options->watch, &run);
    watch_report_add(record, recording, options->matrix,
                     options->json || options->resume || options->bundle);
}

static Runner *runner_of(const DeviceThread *device_thread, const Case *selected)
{
    const Options *options = device_thread->sweep->options;
    if (options->device)
        return device_thread->runner;
    Runner *runner = runner_on(device_thread->runner, case_device(selected, NULL));
    runner_wrap(runner, (const char *const *)options->wrap);
    return runner;
}

static void *run_device_thread(void *context)
{
    const DeviceThread *device_thread = context;
    Sweep *sweep = device_thread->sweep;
    RunOptions run = options_for_run(sweep->options);
    /* Under a debugger or a profiler, diagnosis experiments would only add launches that the user
     * did not ask for. */
    run.verdict_only = sweep->options->wrap != NULL;
    if (sweep->options->wrap && run.timeout <= 0)
        run.timeout = 1e6;
    if (sweep->cases->len == 1 && !sweep->options->json && !sweep->options->watch.count) {
        run.on_pass = show_pass;
        run.context = sweep;
    }
    for (Case *selected; (selected = take(sweep));) {
        int64_t begun = g_get_real_time();
        Runner *runner = runner_of(device_thread, selected);
        g_autofree char *code = sweep->journal ? resume_code(runner, selected, run.engine) : NULL;
        if (sweep->journal && resume(sweep, runner, selected, code))
            continue;
        g_autoptr(Result) result = runner_run(runner, selected, &run);
        json_auto_t *record = record_from_result(result);
        if (result->profile && sweep->options->assembly)
            profile_record_add_listings(json_object_get(record, "profile"), result->profile);
        if (sweep->options->watch.count && result->verdict <= VERDICT_FAULT)
            add_watches(runner, result, sweep->options, record);
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sweep->lock);
        if (sweep->journal)
            resume_stamp(sweep->journal, result, begun, code, record);
        count(sweep, record, result);
        if (sweep->shown)
            show_warnings(result, sweep);
        g_autofree char *folder = sweep->options->dump ? dump_folder(result, sweep) : NULL;
        if (folder)
            dump_result(result, folder, &sweep->error);
    }
    return NULL;
}

/* "all" is every GPU, or else the emulator; "" stands for the default. */
static char **device_names(const char *option)
{
    if (g_strcmp0(option, "all") != 0)
        return option ? g_strsplit(option, ",", -1) : g_strdupv((char *[]){"", NULL});
    g_autoptr(GPtrArray) devices = device_list();
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    bool any = false;
    for (guint i = 0; i < devices->len; i++) {
        const DeviceEntry *entry = devices->pdata[i];
        if (!entry->missing && !entry->info.emulated) {
            g_strv_builder_add(names, entry->info.name);
            any = true;
        }
    }
    if (!any)
        g_strv_builder_add(names, "emu");
    return g_strv_builder_end(names);
}

/* The number of GPUs of one model is not among the conditions, so a run can resume with more or
 * fewer. */
static char *describe_conditions(const Options *options, const DeviceThread *device_threads,
                                 guint count)
{
    RunOptions run = options_for_run(options);
    json_auto_t *models = json_object();
    for (guint i = 0; i < count; i++)
        json_object_set_new(models, device_threads[i].device.model, json_true());
    g_autofree char *listed = json_dumps(models, JSON_SORT_KEYS);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %d %d %d", listed, run.trace, run.timing, run.repeat);
    const WatchRequest *request = &options->watch;
    for (int i = 0; i < request->count; i++)
        g_string_append_printf(text, " %s:%d:%s", request->watches[i].location.file,
                               request->watches[i].location.line, request->watches[i].expression);
    for (int axis = 0; request->has_block && axis < 3; axis++)
        g_string_append_printf(text, " %" PRId64, request->block[axis]);
    g_string_append(text, options->matrix ? options->matrix : "");
    return g_string_free(text, FALSE);
}

/* If every case names its own device, the default one need not even exist. */
static bool has_case_for_any_device(const Sweep *sweep)
{
    for (guint i = 0; i < sweep->cases->len; i++)
        if (sweep->options->device || !case_device(sweep->cases->pdata[i], NULL))
            return true;
    return false;
}

static void run_sweep(Sweep *sweep)
{
    g_auto(GStrv) names = device_names(sweep->options->device);
    guint count = g_strv_length(names);
    g_autofree DeviceThread *device_threads = g_new0(DeviceThread, count);
    for (guint i = 0; i < count && !sweep->error; i++) {
        device_threads[i] =
            (DeviceThread){.sweep = sweep, .runner = runner_new(*names[i] ? names[i] : NULL)};
        runner_wrap(device_threads[i].runner, (const char *const *)sweep->options->wrap);
        const DeviceInfo *device = has_case_for_any_device(sweep)
                                       ? runner_start(device_threads[i].runner, &sweep->error)
                                       : NULL;
        if (device)
            device_threads[i].device = *device;
    }
    bool started = !sweep->error;
    Target target =
        device_target(*device_threads[0].device.name ? &device_threads[0].device : NULL);
    target.engine = sweep->options->engine;
    g_autofree char *conditions = describe_conditions(sweep->options, device_threads, count);
    if (sweep->journal)
        resume_begin(sweep->journal, &target, conditions);
    for (guint i = 1; started && i < count; i++)
        device_threads[i].thread = g_thread_new(names[i], run_device_thread, &device_threads[i]);
    if (started)
        run_device_thread(&device_threads[0]);
    for (guint i = 0; i < count; i++) {
        if (device_threads[i].thread)
            g_thread_join(device_threads[i].thread);
        runner_free(device_threads[i].runner);
    }
}

static void print_totals(const Sweep *sweep)
{
    g_autofree char *totals = report_totals(sweep->counts);
    ShortString resumed = text_short("; %s from the earlier run", text_count(sweep->resumed).text);
    if (sweep->cases->len > 1 && !sweep->options->json)
        output_text("%s%s\n", totals, sweep->resumed ? resumed.text : "");
    output_not_run(sweep->counts, sweep->options);
}

int command_run(const Options *options)
{
    Sweep sweep = {.options = options, .next = options->shard.index};
    g_autoptr(Error) unwritten = NULL;
    /* The reports are opened first, so that a bad path fails before the sweep and not after it. */
    sweep.exports = exports_open(options, &unwritten);
    if (!sweep.exports)
        return output_error(unwritten);
    json_auto_t *unread = json_array();
    g_autoptr(GPtrArray) cases = selection_cases(options, unread);
    for (size_t i = 0; i < json_array_size(unread); i++)
        exports_add(sweep.exports, json_array_get(unread, i), NULL);
    sweep.counts[VERDICT_ERROR] = (int64_t)json_array_size(unread);
    g_autoptr(Journal) journal =
        options->resume ? resume_open(options->resume, &sweep.error) : NULL;
    sweep.cases = cases;
    sweep.journal = journal;
    if (sweep.next < cases->len)
        run_sweep(&sweep);
    else if (cases->len)
        error_set(&sweep.error, NO_LOCATION, "this shard has no case: there are only %u",
                  cases->len);
    /* These go at the end of the journal, where the next run removes them. */
    for (size_t i = 0; journal && i < json_array_size(unread); i++)
        resume_append(journal, json_array_get(unread, i), &sweep.error);

    g_autoptr(Error) error = sweep.error;
    progress_clear();
    if (error) {
        json_auto_t *record = record_from_error("hiplens", error);
        exports_add(sweep.exports, record, NULL);
        output_error(error);
    } else {
        print_totals(&sweep);
    }
    if (!exports_close(sweep.exports, &unwritten))
        output_error(unwritten);
    sweep.counts[VERDICT_ERROR] += error || unwritten || sweep.watch_failed;
    return output_status(sweep.counts, options);
}
