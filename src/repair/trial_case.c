#include "repair/trial_case.h"

#include "device/trials.h"
#include "run/exec/edited_sources.h"
#include "run/trace/sanitize.h"
#include "verify/grading.h"

#include <math.h>
#include <string.h>

enum {
    MAX_BYTES = 8 << 20,    /* of all the tensors */
    BATCH_BYTES = 32 << 20, /* of the records that travel at once */
    TRACE_TIMEOUT = 20,     /* seconds */

    /* A mutant's loops may turn this many times as often as the kernel's own, and this much more.
     */
    TURN_FACTOR = 4,
    SPARE_TURNS = 2048,
    MAX_TURNS = 1 << 18, /* where the kernel's own never end */

    /* The clock ends only a mutant that escapes that count, as by overwriting its stack. It allows
     * about a hundred times what the case's work should take. */
    LEAST_MICROSECONDS = 400000,
    MOST_MICROSECONDS = 10000000,
    WORK_PER_MICROSECOND = 5,
    MAX_SITE_HANGS = 2,
    MAX_HANGS = 16,

    /* What each costs in a trial. */
    LAUNCH_WORK = 15000,
    THREAD_WORK = 40,
    VISIT_WORK = 1,
    WAVE_OPERATION_WORK = 40,
    OUTPUT_WORK = 10,
    MACHINE_ENGINE_FACTOR = 6,
};

static const DeviceTensor *tensor_at(const TrialCase *trial_case, int spec)
{
    return trial_case->session.harness->device_tensors->pdata[spec];
}

static int64_t aligned(int64_t size)
{
    return (size + 15) / 16 * 16;
}

/* The log's span is the first, and then each tensor has one. */
static TrialSheet lay_out(const TrialCase *trial_case, bool is_survey)
{
    const Problem *problem = trial_case->session.problem;
    const GArray *setup = trial_case->session.harness->plan->setup;
    TrialSheet sheet = {.first_varied = trial_case->first_choice,
                        .varied_count = setup->len - trial_case->first_choice,
                        .span_count = problem->tensor_count + 1,
                        .record_size = aligned(sizeof(int64_t) + trial_case->choice_size)};
    sheet.microseconds =
        is_survey
            ? MOST_MICROSECONDS
            : MIN(LEAST_MICROSECONDS + trial_case->work / WORK_PER_MICROSECOND, MOST_MICROSECONDS);
    for (int i = -1; i < problem->tensor_count; i++) {
        TrialSpan *span = &sheet.spans[i + 1];
        if (i < 0)
            *span = (TrialSpan){.address = trial_case->log,
                                .size = is_survey ? sizeof(HiplensSchemaLog)
                                                  : offsetof(HiplensSchemaLog, visits)};
        else
            *span = (TrialSpan){.address = device_tensor_address(tensor_at(trial_case, i)),
                                .size = tensor_at(trial_case, i)->bytes};
        if (i >= 0 && problem->tensors[i].role != ROLE_OUTPUT)
            continue;
        span->offset = sheet.record_size;
        sheet.record_size += aligned(span->size);
    }
    return sheet;
}

/* `sheet` has its count. The records are yet to be filled in. */
static ShmBuffer *new_sheet(TrialSheet sheet, Error **error)
{
    ShmBuffer *buffer =
        shm_buffer_new((int64_t)sizeof sheet + sheet.count * sheet.record_size, error);
    if (buffer)
        memcpy(buffer->data, &sheet, sizeof sheet);
    return buffer;
}

static bool run_sheet(const TrialCase *trial_case, const ShmBuffer *buffer, Error **error)
{
    const LaunchPlan *plan = trial_case->session.harness->plan;
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Step));
    g_array_append_vals(steps, plan->setup->data, plan->setup->len);
    g_array_append_vals(steps, plan->steps->data, plan->steps->len);
    return device_run_trials(trial_case->session.device, launch_plan_steps(steps), buffer, error);
}

static void count_broken(const Comparison *before, const Comparison *after, bool counts_ruin,
                         Trial *trial)
{
    for (int64_t i = 0; after->mismatches && i < after->elements; i++) {
        if (comparison_grades(after)[i] < GRADE_WRONG ||
            comparison_grades(before)[i] >= GRADE_WRONG)
            continue;
        trial->broken++;
        trial->ruined += counts_ruin &&
                         comparison_grades(after)[i] >= GRADE_WRONG + 2 * GRADES_PER_DECADE &&
                         isfinite(comparison_element(after, i).want);
    }
}

/* Adds its comparisons to `kept`, unless that is NULL. */
static Trial judge(const TrialCase *trial_case, ShmBuffer *buffer, int64_t index, GPtrArray *kept)
{
    const Session *session = &trial_case->session;
    const TrialSheet *sheet = buffer->data;
    int64_t *record = trial_record(sheet, index);
    if (*record != TRIAL_FINISHED)
        return (Trial){0};
    Trial trial = {.finished = true, .acted = record[sheet->spans[0].offset / sizeof *record]};
    for (int i = 0, output = 0; i < session->problem->tensor_count; i++) {
        const TensorSpec *spec = &session->problem->tensors[i];
        if (spec->role != ROLE_OUTPUT)
            continue;
        Tensor view = {.format = spec->format,
                       .layout = spec->layout,
                       .data = (char *)record + sheet->spans[i + 1].offset};
        g_autoptr(TensorHandle) got = handle_new(buffer, &view);
        g_autoptr(Comparison) comparison = grading_compare(
            session->problem, spec, got, expected_at(session->expected_outputs, i), NULL);
        trial.elements += comparison->elements;
        trial.wrong += comparison->mismatches;
        trial.error = MAX(trial.error, comparison->worst.ratio);
        if (kept)
            g_ptr_array_add(kept, g_steal_pointer(&comparison));
        else if (trial_case->outputs->len)
            count_broken(trial_case->outputs->pdata[output++], comparison, trial_case->counts_ruin,
                         &trial);
    }
    return trial;
}

static int64_t count_work(const TrialCase *trial_case, const Schema *schema, EngineChoice engine)
{
    const Problem *problem = trial_case->session.problem;
    double work = 0;
    for (guint i = 0; i < schema->sites->len; i++) {
        const EditSite *site = schema->sites->pdata[i];
        bool waits = site->kind == EDIT_FRAME && site->node->synchronises;
        work += (double)trial_case->survey->visits[i] * (waits ? WAVE_OPERATION_WORK : VISIT_WORK);
    }
    for (int i = 0; i < problem->kernel.step_count; i++) {
        const StepSpec *step = &problem->kernel.steps[i];
        double threads = step->kind == STEP_SPEC_LAUNCH;
        for (int axis = 0; axis < 3; axis++)
            threads *= (double)step->grid[axis] * (double)step->block[axis];
        work += LAUNCH_WORK + THREAD_WORK * threads;
    }
    work *= engine == ENGINE_MACHINE ? MACHINE_ENGINE_FACTOR : 1;
    for (int i = 0; i < problem->tensor_count; i++)
        work += (double)tensor_at(trial_case, i)->bytes / 8 +
                (problem->tensors[i].role == ROLE_OUTPUT) * OUTPUT_WORK *
                    (double)layout_elements(&problem->tensors[i].layout);
    return (int64_t)MIN(work, 1e15) + 1;
}

/* Of the kernel as it is, if `mutant` is NULL. */
static ShmBuffer *run_survey(const TrialCase *trial_case, const Mutant *mutant, Error **error)
{
    TrialSheet sheet = lay_out(trial_case, true);
    sheet.count = 1;
    g_autoptr(ShmBuffer) buffer = new_sheet(sheet, error);
    if (!buffer)
        return NULL;
    HiplensChoice choice = {.log = (HiplensSchemaLog *)trial_case->log, .is_survey = true};
    memset(choice.sites, HIPLENS_SCHEMA_WATCHED, sizeof choice.sites);
    if (mutant)
        mutant_choose(mutant, &choice);
    memcpy(trial_record(buffer->data, 0) + 1, &choice, trial_case->choice_size);
    return run_sheet(trial_case, buffer, error) ? g_steal_pointer(&buffer) : NULL;
}

static HiplensSchemaLog *copy_log(const TrialSheet *sheet)
{
    return g_memdup2((char *)trial_record(sheet, 0) + sheet->spans[0].offset,
                     sizeof(HiplensSchemaLog));
}

HiplensSchemaLog *trial_case_survey(const TrialCase *trial_case, const Mutant *mutant)
{
    g_autoptr(ShmBuffer) buffer = run_survey(trial_case, mutant, NULL);
    return buffer && *trial_record(buffer->data, 0) == TRIAL_FINISHED ? copy_log(buffer->data)
                                                                      : NULL;
}

static bool survey(TrialCase *trial_case, Error **error)
{
    g_autoptr(ShmBuffer) buffer = run_survey(trial_case, NULL, error);
    if (!buffer)
        return false;
    trial_case->unedited = judge(trial_case, buffer, 0, trial_case->outputs);
    trial_case->survey = copy_log(buffer->data);
    trial_case->turn_limit =
        TURN_FACTOR * (int)MIN(trial_case->survey->most_turns, trial_case->unedited.finished
                                                                   ? INT_MAX / 8
                                                                   : MAX_TURNS / TURN_FACTOR) +
        SPARE_TURNS;
    return true;
}

static bool add_choices(TrialCase *trial_case, Error **error)
{
    Device *device = trial_case->session.device;
    LaunchPlan *plan = trial_case->session.harness->plan;
    trial_case->first_choice = plan->setup->len;
    for (int i = 0; i < plan->kernel_spec->source_count; i++) {
        const char *const *symbols = plan->kernel_spec->sources[i].symbols;
        int last = (int)g_strv_length((char **)symbols) - 1;
        if (last < 0 || !g_str_equal(symbols[last], SCHEMA_SYMBOL))
            continue;
        Step step = {.kind = STEP_SYMBOL,
                     .program = ((const Program *)plan->programs->pdata[i])->id,
                     .entry = last,
                     .arguments = g_malloc0(trial_case->choice_size),
                     .size = trial_case->choice_size};
        g_array_append_val(plan->setup, step);
    }
    int64_t size = sizeof(HiplensSchemaLog);
    trial_case->log =
        device_allocate(device, size, "the schema's log", (Range){.size = size}, error);
    Step clear = {.kind = STEP_FILL, .to = trial_case->log, .size = size};
    return trial_case->log && device_run(device, (Steps){.items = &clear, .count = 1}, error);
}

static bool fits(const Problem *problem, Error **error)
{
    double bytes = 0;
    for (int i = 0; i < problem->tensor_count; i++)
        if (!problem->tensors[i].of_reference)
            bytes += (double)layout_span(&problem->tensors[i].layout) *
                     problem->tensors[i].format->bits / 8;
    return (bytes <= MAX_BYTES && problem->tensor_count < TRIAL_MAX_SPANS) ||
           error_set_kind(error, ERROR_UNSUPPORTED, NO_LOCATION,
                          "the smallest case that fails is too large");
}

TrialCase *trial_case_new(const Failure *failure, Case *selected, const Schema *schema,
                          Error **error)
{
    Device *device = runner_device(failure->runner);
    g_autoptr(TrialCase) trial_case = g_new(TrialCase, 1);
    *trial_case =
        (TrialCase){.session = {.device = device, .options = &trial_case->options},
                    .wave = failure->small->device.wave,
                    .options.timeout = DEFAULT_TIMEOUT,
                    .choice_size = (int)(offsetof(HiplensChoice, sites) + schema->sites->len),
                    .outputs = g_ptr_array_new_with_free_func((GDestroyNotify)comparison_unref)};
    if (!runner_start(failure->runner, error))
        return NULL;
    trial_case->generation = device_generation(device);
    g_autoptr(Result) result = result_new(selected);
    result->device = failure->small->device;
    Target target = device_target(&result->device);
    target.engine = failure->small->engine;
    Problem *problem = trial_case->session.problem = problem_resolve(selected, &target, error);
    g_autoptr(GArray) edits = schema_write(schema);
    SourceEdits all = {.items = (const SourceEdit *)(void *)edits->data,
                       .count = (int)edits->len,
                       .is_schema = true};
    bool is_ready =
        problem && fits(problem, error) && edited_sources_apply(device, problem, &all, error) &&
        session_prepare(&trial_case->session, result, error) && add_choices(trial_case, error) &&
        harness_reset(trial_case->session.harness, POISON_FIRST, error) &&
        survey(trial_case, error);
    /* The compiler's output quotes the schema, which is not the user's code. */
    g_free(device_take_log(device));
    if (!is_ready)
        return NULL;
    trial_case->work = count_work(trial_case, schema, result->engine);
    return g_steal_pointer(&trial_case);
}

bool trial_case_is_loaded(const TrialCase *trial_case)
{
    Device *device = trial_case->session.device;
    return device_start(device, NULL) && device_generation(device) == trial_case->generation;
}

void trial_case_free(TrialCase *trial_case)
{
    if (!trial_case)
        return;
    Device *device = trial_case->session.device;
    if (trial_case->log && device_generation(device) == trial_case->generation)
        device_release(device, trial_case->log);
    g_ptr_array_unref(trial_case->outputs);
    session_clear(&trial_case->session);
    problem_unref(trial_case->session.problem);
    g_free(trial_case->survey);
    g_free(trial_case);
}

static void write_choice(const TrialCase *trial_case, const Mutant *mutant, Address log, void *to)
{
    HiplensChoice choice = {.log = (HiplensSchemaLog *)log,
                            .turn_limit = trial_case->turn_limit,
                            .checks_indices = trial_case->survey && !trial_case->survey->overruns};
    mutant_choose(mutant, &choice);
    memcpy(to, &choice, trial_case->choice_size);
}

bool trial_case_is_spent(const TrialCase *trial_case)
{
    return trial_case->hangs >= MAX_HANGS;
}

/* Hangs are counted in the mutants' order, so that how many ran at once changes nothing. */
static bool run_batch(TrialCase *trial_case, const Mutant *const *mutants, const ShmBuffer *buffer,
                      Error **error)
{
    TrialSheet *sheet = buffer->data;
    for (int64_t settled = 0;;) {
        for (int64_t i = settled; i < sheet->count; i++) {
            int64_t *state = trial_record(sheet, i);
            unsigned char *site_hangs = &trial_case->site_hangs[mutants[i]->part.site->number];
            bool is_skipped = *site_hangs >= MAX_SITE_HANGS || trial_case_is_spent(trial_case);
            if (is_skipped)
                *state = TRIAL_STARTED;
            if (i > settled || *state == TRIAL_PENDING)
                continue;
            settled++;
            trial_case->skipped += is_skipped;
            *site_hangs += *state == TRIAL_HUNG;
            trial_case->hangs += *state == TRIAL_HUNG;
        }
        if (settled == sheet->count)
            return true;
        sheet->has_hung = false;
        if (!run_sheet(trial_case, buffer, error))
            return false;
    }
}

bool trial_case_run(TrialCase *trial_case, const Mutant *const *mutants, int count, Trial *trials,
                    Error **error)
{
    TrialSheet sheet = lay_out(trial_case, false);
    for (int first = 0; first < count; first += (int)sheet.count) {
        sheet.count = CLAMP(BATCH_BYTES / sheet.record_size, 1, count - first);
        g_autoptr(ShmBuffer) buffer = new_sheet(sheet, error);
        if (!buffer)
            return false;
        for (int i = 0; i < sheet.count; i++)
            write_choice(trial_case, mutants[first + i], trial_case->log,
                         trial_record(buffer->data, i) + 1);
        if (!run_batch(trial_case, mutants + first, buffer, error))
            return false;
        for (int i = 0; i < sheet.count; i++) {
            trials[first + i] = judge(trial_case, buffer, i, NULL);
            trials[first + i].acted |= !mutants[first + i]->part.code;
        }
    }
    return true;
}

bool trial_case_trace(TrialCase *trial_case, const Mutant *mutant)
{
    Harness *harness = trial_case->session.harness;
    for (guint i = trial_case->first_choice; i < harness->plan->setup->len; i++)
        write_choice(trial_case, mutant, 0, g_array_index(harness->plan->setup, Step, i).arguments);
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_unref);
    SanitizeOptions options = {.wave = trial_case->wave, .budget = INT64_MAX};
    device_set_timeout(harness->device, TRACE_TIMEOUT);
    g_autoptr(Trace) trace = sanitize_kernel(harness, &options, findings, NULL);
    bool is_clean = trace != NULL;
    for (guint i = 0; i < findings->len; i++)
        is_clean &= ((const Finding *)findings->pdata[i])->harmless;
    /* Later trials start from the device's memory. */
    harness->inputs_changed = true;
    return trace && harness_reset(harness, POISON_FIRST, NULL) && is_clean;
}
