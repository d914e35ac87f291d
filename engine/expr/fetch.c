#include "engine/plan/fetch.h"
#include "engine/expr/bind.h"

static const ss_plan *bind_fetch(ss_binding *call)
{
    ss_lookup fetch = {.scan = {.source = ss_take_source(call), .limit = SS_NO_LIMIT, .as_stored = true}};
    ss_names keys = {0}, fields = {0};
    if (!fetch.scan.source || !ss_take_pairs(call, "on", SS_REQUIRED, &keys, &fields) ||
        !ss_take_fl(call, SS_REQUIRED, &fetch.scan) ||
        !ss_take_int(call, "batchSize", SS_OPTIONAL, 1, &fetch.least_rows))
        return NULL;
    if (keys.count > 1)
        return ss_bind_fail(call, NULL, "on must name one key, found %zu; hashJoin takes several",
                            keys.count);
    fetch.key = keys.items[0];
    fetch.field =
        ss_source_field(call->query, fetch.scan.source, fields.items[0]->text, call->node->position);
    if (!fetch.field)
        return NULL;
    if (!fetch.field->doc_values && !(fetch.field->indexed && fetch.field->stored))
        return ss_bind_fail(call, NULL, "the key \"%.*s\" must have docValues, or be indexed and stored",
                            SS_BRIEF(fetch.field->name));
    return ss_plan_fetch(call->query, ss_take_stream(call), &fetch);
}

static const ss_stream_function functions[] = {
    {{"fetch", "fetch(collection, stream, on=\"key=field\", fl=\"a, b\", batchSize=count)",
      "Adds to each tuple the fields of the document that has its key.",
      "fetch(authors, tuple(writer=3), on=\"writer=author_id\", fl=\"name\")",
      "[{\"writer\":\"3\",\"name\":\"author 03\"}]"},
     bind_fetch},
};

const ss_stream_family ss_fetch_streams = {SS_DECORATORS, functions, SS_COUNT(functions)};
