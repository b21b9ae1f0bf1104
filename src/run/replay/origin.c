#include "run/replay/origin.h"

#include <math.h>

Origin *origin_ref(Origin *origin)
{
    return origin ? g_atomic_rc_box_acquire(origin) : NULL;
}

static void clear_origin(void *data)
{
    Origin *origin = data;
    replay_unref(origin->replay);
    g_array_unref(origin->nodes);
    g_array_unref(origin->edges);
    g_array_unref(origin->order);
    g_free(origin->calls);
    g_array_unref(origin->uses);
    g_free(origin->shortfall);
    g_clear_pointer(&origin->output, comparison_unref);
}

void origin_unref(Origin *origin)
{
    if (origin)
        g_atomic_rc_box_release_full(origin, clear_origin);
}

bool origin_agrees_with_run(const Origin *origin)
{
    const double own = origin_node(origin, 0)->value, reported = origin->reported;
    if (!origin_is_written(origin) || own == reported || (isnan(own) && isnan(reported)))
        return true;
    if (!isfinite(own - reported))
        return false;
    const Comparison *output = origin->output;
    if (!output)
        return fabs(own - reported) <= fabs(reported) / 128;
    if (comparison_outcome(output, &output->expected, origin->flat, reported) <= JUDGED_EXCUSED)
        return comparison_outcome(output, &output->expected, origin->flat, own) <= JUDGED_EXCUSED;
    return fabs(own - reported) <= fabs(reported - handle_at(output->want, origin->flat)) / 16;
}

const ReplaySite *origin_site(const Origin *origin, const OriginNode *node)
{
    const Replay *replay = origin->replay;
    return replay_site(replay, node->op < 0 ? -1 : replay_step_of(replay, node->op)->site);
}

SourceLocation origin_location(const Origin *origin, const OriginNode *node)
{
    const ReplaySite *site = origin_site(origin, node);
    return site->is_guessed ? (SourceLocation){.file = site->location.file} : site->location;
}

Thread origin_thread(const Origin *origin, const OriginNode *node)
{
    return (Thread){.wave = replay_step_of(origin->replay, node->op)->wave, .lane = node->lane};
}

uint64_t origin_address(const Origin *origin, const OriginNode *node)
{
    return replay_address(replay_op(origin->replay, node->op)->flow, node->lane) + node->first;
}

const TensorSpec *origin_element(const Origin *origin, const OriginNode *node, int64_t *flat)
{
    if ((node->kind != FLOW_LOAD && node->kind != FLOW_STORE) ||
        replay_op(origin->replay, node->op)->flow->memory != MEMORY_GLOBAL)
        return NULL;
    int64_t offset = 0;
    const TensorSpec *spec =
        replay_tensor_at(origin->replay, origin_address(origin, node), &offset);
    if (spec)
        *flat = offset < 0 ? -1 : layout_flat_at_offset(&spec->layout, offset / spec->format->bits);
    return spec;
}
