#include "verify/remote_grading.h"

#include "device/remote_tensor.h"

/* Finds where the tensor's elements from `first` are, and shortens *count to those that lie
 * together. A NULL tensor gives no codes. */
static bool locate(const TensorHandle *tensor, int64_t first, int64_t *count, Codes *codes)
{
    RemoteSpan span = {.count = *count};
    if (tensor && !remote_tensor_span(tensor, first, &span))
        return false;
    *codes = span.codes;
    *count = MIN(*count, span.count);
    return true;
}

enum {
    GOT,
    SECOND,
    WANT,
    MAGNITUDE,
    FLUSHED,
    FINITE,
    GRADES,
    OPERANDS
};

/* Grades the elements from argument->first that lie together in every operand. */
static bool grade_span(RemoteStore *store, const TensorHandle *const operands[OPERANDS],
                       GradeQuery *argument, Tally *tally)
{
    Codes codes[OPERANDS];
    for (int i = 0; i < OPERANDS; i++)
        if (!locate(operands[i], argument->first, &argument->count, &codes[i]))
            return false;
    argument->got = codes[GOT];
    argument->second = codes[SECOND];
    argument->want = codes[WANT].address;
    argument->magnitude = codes[MAGNITUDE].address;
    argument->flushed = codes[FLUSHED].address;
    argument->finite = codes[FINITE].address;
    argument->grades = codes[GRADES].address;
    int64_t blocks = remote_store_blocks(argument->count);
    g_autofree Tally *parts = g_new(Tally, blocks);
    Query query = {.kind = QUERY_GRADE,
                   .items = argument->count,
                   QUERY_ARGUMENT(*argument),
                   .answer = parts,
                   .size = blocks * sizeof *parts};
    if (!remote_store_query(store, &query, NULL))
        return false;
    for (int64_t i = 0; i < blocks; i++)
        tally_add(tally, &parts[i]);
    return true;
}

TensorHandle *remote_grading_run(const Comparison *comparison, const Relaunch *relaunch,
                                 Tally *tally)
{
    const Expected *expected = &comparison->expected;
    const TensorHandle *operands[OPERANDS] = {
        [GOT] = comparison->got,       [SECOND] = relaunch ? relaunch->second : NULL,
        [WANT] = expected->want,       [MAGNITUDE] = expected->magnitude,
        [FLUSHED] = expected->flushed, [FINITE] = expected->finite};
    RemoteStore *store = remote_tensor_store(comparison->got);
    for (int i = 0; i < OPERANDS; i++)
        if (operands[i] && (!store || remote_tensor_store(operands[i]) != store))
            return NULL;

    g_autoptr(GRecMutexLocker) held = remote_store_hold(store);
    g_autofree char *name = g_strconcat("the grades of ", comparison->spec->name, NULL);
    g_autoptr(TensorHandle) grades =
        remote_tensor_new(store, name, format_find("ui8"), comparison->elements, NULL);
    if (!grades)
        return NULL;
    operands[GRADES] = grades;
    GradeQuery argument = {.bound = comparison->bound};
    if (relaunch)
        memcpy(argument.poisons, relaunch->poisons, sizeof argument.poisons);
    *tally = tally_empty();
    for (; argument.first < comparison->elements; argument.first += argument.count) {
        argument.count = comparison->elements - argument.first;
        if (!grade_span(store, operands, &argument, tally))
            return NULL;
    }
    bool whole = tally->graded == comparison->elements;
    return whole && remote_tensor_seal(grades, NULL) ? g_steal_pointer(&grades) : NULL;
}

bool remote_grading_count(const Comparison *comparison, int64_t counts[2][GRADE_COUNT])
{
    RemoteStore *store = remote_tensor_store(comparison->remote_grades);
    if (!store || remote_tensor_is_in_parts(comparison->want))
        return false;
    g_autoptr(GRecMutexLocker) held = remote_store_hold(store);
    CountGradesQuery argument = {.coding = comparison->bound.own.coding,
                                 .count = comparison->elements};
    Codes want, grades;
    if (!locate(comparison->got, 0, &argument.count, &argument.got) ||
        !locate(comparison->want, 0, &argument.count, &want) ||
        !locate(comparison->remote_grades, 0, &argument.count, &grades))
        return false;
    argument.want = want.address;
    argument.grades = grades.address;
    Query query = {.kind = QUERY_COUNT_GRADES,
                   .items = argument.count,
                   QUERY_ARGUMENT(argument),
                   .answer = counts,
                   .size = 2 * sizeof *counts};
    return remote_store_query(store, &query, NULL);
}
