#include "run/profile/profile.h"

#include "run/profile/code_advice.h"
#include "run/profile/layout_advice.h"

static void free_kernel(void *item)
{
    ProfileKernel *kernel = item;
    g_free(kernel->name);
    kernel_profile_free(kernel->data);
    g_array_unref(kernel->loops);
    g_free(kernel);
}

static void clear_line(void *line)
{
    g_free(((ProfileLine *)line)->source);
}

static void clear_advice(void *advice)
{
    g_free(((ProfileAdvice *)advice)->message);
}

static Profile *profile_new(const Architecture *arch)
{
    Profile *profile = g_atomic_rc_box_new(Profile);
    *profile = (Profile){.arch = arch,
                         .kernels = g_ptr_array_new_with_free_func(free_kernel),
                         .lines = g_array_new(FALSE, FALSE, sizeof(ProfileLine)),
                         .advice = g_array_new(FALSE, FALSE, sizeof(ProfileAdvice)),
                         .rules = g_array_new(FALSE, FALSE, sizeof(ProfileRule))};
    g_array_set_clear_func(profile->lines, clear_line);
    g_array_set_clear_func(profile->advice, clear_advice);
    return profile;
}

Profile *profile_ref(Profile *profile)
{
    return profile ? g_atomic_rc_box_acquire(profile) : NULL;
}

static void clear(void *box)
{
    Profile *profile = box;
    g_ptr_array_unref(profile->kernels);
    g_array_unref(profile->lines);
    g_array_unref(profile->advice);
    g_array_unref(profile->rules);
}

void profile_unref(Profile *profile)
{
    if (profile)
        g_atomic_rc_box_release_full(profile, clear);
}

static int compare_lines(const void *left, const void *right)
{
    const SourceLocation *a = &((const ProfileLine *)left)->location;
    const SourceLocation *b = &((const ProfileLine *)right)->location;
    int by_file = g_strcmp0(a->file, b->file);
    return by_file ? by_file : a->line - b->line;
}

const ProfileLine *profile_find_line(const Profile *profile, const char *file, int line)
{
    ProfileLine wanted = {.location = {.file = file, .line = line}};
    guint index = 0;
    return g_array_binary_search(profile->lines, &wanted, compare_lines, &index)
               ? &g_array_index(profile->lines, ProfileLine, index)
               : NULL;
}

static bool costs_more(const ProfiledInstruction *a, const ProfiledInstruction *b)
{
    const int64_t margins[] = {
        a->counts.of[METRIC_LDS_CONFLICTS] - b->counts.of[METRIC_LDS_CONFLICTS],
        profile_bytes_wasted(&a->counts) - profile_bytes_wasted(&b->counts),
        (a->worst != NULL) - (b->worst != NULL),
        a->counts.of[METRIC_INSTRUCTIONS] - b->counts.of[METRIC_INSTRUCTIONS],
    };
    for (size_t i = 0; i < G_N_ELEMENTS(margins); i++)
        if (margins[i])
            return margins[i] > 0;
    return false;
}

static void add_to_line(Profile *profile, const ProfileKernel *kernel,
                        const ProfiledInstruction *instruction)
{
    SourceLocation location = {.file =
                                   instruction->location.line ? instruction->location.file : NULL,
                               .line = instruction->location.line};
    ProfileLine *line = (ProfileLine *)profile_find_line(profile, location.file, location.line);
    if (!line) {
        ProfileLine first = {.location = location,
                             .counts = instruction->counts,
                             .kernel = kernel,
                             .costliest = instruction};
        g_array_append_val(profile->lines, first);
        g_array_sort(profile->lines, compare_lines);
        return;
    }
    counts_add(&line->counts, &instruction->counts);
    if (costs_more(instruction, line->costliest)) {
        line->kernel = kernel;
        line->costliest = instruction;
    }
}

static void add_rule(Profile *profile, ProfileRule rule)
{
    for (guint i = 0; i < profile->rules->len; i++)
        if (g_str_equal(g_array_index(profile->rules, ProfileRule, i).subject.text,
                        rule.subject.text))
            return;
    g_array_append_val(profile->rules, rule);
}

static void add_rule_for(Profile *profile, const AccessSample *access)
{
    static const char *const kinds[] = {
        [ACCESS_READ] = "reads", [ACCESS_WRITE] = "writes", [ACCESS_ATOMIC] = "atomics"};
    if (access->is_lds) {
        LdsRule rule = access_cost_lds_rule(profile->arch, access->size, access->kind);
        add_rule(profile, (ProfileRule){.subject = text_short("%d-byte LDS %s", access->size,
                                                              kinds[access->kind]),
                                        .evidence = rule.evidence,
                                        .source = rule.source});
        return;
    }
    const CacheLineRule *rule = &profile->arch->performance->cache_lines;
    add_rule(profile, (ProfileRule){.subject = text_short("cache lines"),
                                    .evidence = rule->evidence,
                                    .source = rule->source});
}

static void add_advice(Profile *profile, const ProfileKernel *kernel, const LdsLayout *layout)
{
    KernelResources resources = kernel->data->resources;
    resources.static_lds += layout->extra_lds;
    ProfileAdvice advice = {
        .kind = layout->padding ? "padding" : "swizzle",
        .kernel = kernel,
        .layout = layout,
        .location = kernel_profile_instruction(kernel->data, layout->instruction)->location,
        .occupancy = occupancy_of(profile->arch, &resources),
    };
    advice.message = layout_advice_text(layout, kernel->occupancy.waves, advice.occupancy.waves);
    g_array_append_val(profile->advice, advice);
}

static const char *entry_name(const LaunchPlan *plan, const KernelProfile *data)
{
    guint source = 0;
    while (((const Program *)plan->programs->pdata[source])->id != data->program)
        source++;
    return plan->kernel_spec->sources[source].entries[data->entry];
}

static void add_kernel(Profile *profile, const char *name, KernelProfile *data)
{
    ProfileKernel *kernel = g_new(ProfileKernel, 1);
    *kernel = (ProfileKernel){.name = g_strdup(name),
                              .data = data,
                              .occupancy = occupancy_of(profile->arch, &data->resources),
                              .loops = loops_find(data)};
    g_ptr_array_add(profile->kernels, kernel);
    for (guint i = 0; i < data->instructions->len; i++) {
        const ProfiledInstruction *instruction = kernel_profile_instruction(data, (int)i);
        counts_add(&kernel->counts, &instruction->counts);
        if (instruction->counts.of[METRIC_INSTRUCTIONS])
            add_to_line(profile, kernel, instruction);
        if (instruction->worst)
            add_rule_for(profile, instruction->worst);
    }
    for (guint i = 0; i < data->layouts->len; i++)
        add_advice(profile, kernel, &g_array_index(data->layouts, LdsLayout, i));
    counts_add(&profile->counts, &kernel->counts);
    profile->sampled |= data->observed_blocks < data->blocks;
}

static char **read_lines(const char *path)
{
    g_autofree char *text = NULL;
    bool read = path && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
                g_file_get_contents(path, &text, NULL, NULL);
    return g_strsplit(read ? text : "", "\n", -1);
}

static void quote_lines(Profile *profile)
{
    g_auto(GStrv) text = NULL;
    int count = 0;
    for (guint i = 0; i < profile->lines->len; i++) {
        ProfileLine *line = &g_array_index(profile->lines, ProfileLine, i);
        if (i == 0 || line->location.file != line[-1].location.file) {
            g_strfreev(text);
            text = read_lines(line->location.file);
            count = (int)g_strv_length(text);
        }
        int number = line->location.line;
        line->source = g_strstrip(g_strdup(number >= 1 && number <= count ? text[number - 1] : ""));
    }
}

static Pipe busiest_pipe(const Profile *profile)
{
    int64_t flops[PIPE_COUNT] = {0};
    Pipe busiest = 0;
    for (guint i = 0; i < profile->kernels->len; i++) {
        const KernelProfile *data = ((const ProfileKernel *)profile->kernels->pdata[i])->data;
        for (guint n = 0; n < data->instructions->len; n++) {
            const ProfiledInstruction *instruction = kernel_profile_instruction(data, (int)n);
            flops[instruction->pipe] += instruction->counts.of[METRIC_FLOPS];
            if (flops[instruction->pipe] > flops[busiest])
                busiest = instruction->pipe;
        }
    }
    return busiest;
}

static Intensity intensity_of(const Profile *profile, const Problem *problem)
{
    double flops = (double)profile->counts.of[METRIC_FLOPS];
    double moved = (double)profile->counts.of[METRIC_GLOBAL_BYTES_MOVED];
    if (flops == 0 || moved == 0)
        return (Intensity){0};
    const PeakRates *peaks = &profile->arch->performance->peaks;
    Pipe pipe = busiest_pipe(profile);
    return (Intensity){.least = flops / moved,
                       .most = flops / (problem->bytes > 0 ? MIN(problem->bytes, moved) : moved),
                       .pipe = pipe,
                       .ridge = peaks->teraflops[pipe] / peaks->terabytes};
}

static int compare_advice(const void *left, const void *right)
{
    const LdsLayout *a = ((const ProfileAdvice *)left)->layout;
    const LdsLayout *b = ((const ProfileAdvice *)right)->layout;
    int64_t margin =
        (b->conflicts_before - b->conflicts_after) - (a->conflicts_before - a->conflicts_after);
    return (margin > 0) - (margin < 0);
}

static void add_code_advice(Profile *profile, const ProfileKernel *kernel, const Problem *problem)
{
    bool is_compute_bound = g_strcmp0(profile_bound(&profile->intensity), "compute") == 0;
    g_autoptr(GArray) found =
        code_advice_find(kernel->data, &kernel->counts, problem, is_compute_bound);
    for (guint i = 0; i < found->len; i++) {
        const CodeAdvice *advice = &g_array_index(found, CodeAdvice, i);
        g_array_append_val(profile->advice, ((ProfileAdvice){.kind = advice->kind,
                                                             .kernel = kernel,
                                                             .location = advice->location,
                                                             .message = advice->message}));
    }
}

Profile *profile_measure(Harness *harness, const Architecture *arch, Error **error)
{
    const LaunchPlan *plan = harness->plan;
    if (!harness_reset(harness, POISON_FIRST, error) ||
        !device_run(harness->device, launch_plan_steps(plan->setup), error))
        return NULL;
    g_autoptr(GPtrArray) kernels =
        device_profile(harness->device, launch_plan_steps(plan->steps), error);
    if (!kernels)
        return NULL;
    Profile *profile = profile_new(arch);
    while (kernels->len) {
        KernelProfile *data = g_ptr_array_steal_index(kernels, 0);
        add_kernel(profile, entry_name(plan, data), data);
    }
    quote_lines(profile);
    g_array_sort(profile->advice, compare_advice);
    profile->intensity = intensity_of(profile, harness->problem);
    for (guint i = 0; i < profile->kernels->len; i++)
        add_code_advice(profile, profile->kernels->pdata[i], harness->problem);
    return profile;
}

const ProfileKernel *profile_main_kernel(const Profile *profile)
{
    const ProfileKernel *busiest = NULL;
    for (guint i = 0; i < profile->kernels->len; i++) {
        const ProfileKernel *kernel = profile->kernels->pdata[i];
        if (!busiest ||
            kernel->counts.of[METRIC_INSTRUCTIONS] > busiest->counts.of[METRIC_INSTRUCTIONS])
            busiest = kernel;
    }
    return busiest;
}

const char *profile_bound(const Intensity *intensity)
{
    if (intensity->ridge == 0)
        return NULL;
    if (intensity->most < intensity->ridge)
        return "memory";
    return intensity->least > intensity->ridge ? "compute" : "caches";
}
