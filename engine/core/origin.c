#include "engine/core/origin.h"

void ss_note_origin(const ss_call *call, const ss_value *args, uint64_t draw_state, const ss_object *object)
{
    ss_query *query = call->query;
    ss_origins *origins = query->origins;
    if (origins->list.count && origins->list.items[origins->list.count - 1].object == object)
        return;
    ss_value borrowed = ss_array(args, call->arg_count);
    ss_push(&query->arena, &origins->list,
            (ss_origin){object, call->scalar, ss_value_copy(&query->arena, &borrowed), draw_state});
}

const ss_origin *ss_find_origin(ss_query *query, const ss_object *object)
{
    SS_EACH (origin, query->origins->list) {
        if (origin->object == object)
            return origin;
        ss_tick(query, 1);
    }
    return NULL;
}
