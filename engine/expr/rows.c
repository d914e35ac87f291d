/* The decorators that are each one or two nodes of the plan. */
#include "engine/expr/bind.h"

static const ss_plan *sorted(ss_binding *call, const char *parameter)
{
    ss_order order = {0};
    if (!ss_take_order(call, parameter, SS_REQUIRED, &order))
        return NULL;
    return ss_plan_sort(call->query, ss_take_stream(call), order);
}

static const ss_plan *bind_sort(ss_binding *call)
{
    return sorted(call, "by");
}

static const ss_plan *bind_top(ss_binding *call)
{
    int64_t count;
    if (!ss_take_int(call, "n", SS_REQUIRED, 1, &count))
        return NULL;
    return ss_plan_limit(call->query, sorted(call, "sort"), 0, count);
}

static const ss_plan *bind_having(ss_binding *call)
{
    const ss_plan *input = ss_take_stream(call);
    return input ? ss_plan_filter(call->query, input, ss_take_scalar(call)) : NULL;
}

static const ss_plan *bind_rollup(ss_binding *call)
{
    ss_aggregation aggregation = {.dialect = SS_DIALECT_ROLLUP};
    if (!ss_take_names(call, "over", SS_OPTIONAL, &aggregation.keys) ||
        !ss_take_metrics(call, &aggregation.metrics))
        return NULL;
    if (!aggregation.keys.count && !aggregation.metrics.count)
        return ss_bind_fail(call, NULL, "expected the parameter over, or a metric");
    return ss_plan_aggregate(call->query, ss_take_stream(call), &aggregation);
}

static const ss_plan *hash_joined(ss_binding *call, ss_join_type type)
{
    ss_join join = {.type = type, .text_matches = true};
    if (!ss_take_pairs(call, "on", SS_REQUIRED, &join.left_keys, &join.right_keys))
        return NULL;
    const ss_plan *left = ss_take_stream(call);
    return ss_plan_hash_join(call->query, left, ss_take_named_stream(call, "hashed"), &join);
}

static const ss_plan *bind_hash_join(ss_binding *call)
{
    return hash_joined(call, SS_JOIN_INNER);
}

static const ss_plan *bind_outer_hash_join(ss_binding *call)
{
    return hash_joined(call, SS_JOIN_LEFT);
}

#define THREE_BOOKS "export(books, q=\"id:(b001 b002 b003)\", fl=\"id,pages\", sort=\"id asc\")"
#define BY_STOCK                                                                                             \
    "(export(books, q=\"*:*\", fl=\"in_stock\", sort=\"in_stock asc\"), over=\"in_stock\", count(*))"

static const ss_stream_function functions[] = {
    {{"sort", "sort(stream, by=)", "The tuples in another order. Ties keep theirs.",
      "sort(" THREE_BOOKS ", by=\"pages desc\")",
      "[{\"id\": \"b002\", \"pages\": 798}, {\"id\": \"b003\", \"pages\": 703}, {\"id\": \"b001\", "
      "\"pages\": 641}]"},
     bind_sort},
    {{"top", "top(n=, stream, sort=)", "The first n tuples in an order.",
      "top(n=2, " THREE_BOOKS ", sort=\"pages desc\")",
      "[{\"id\": \"b002\", \"pages\": 798}, {\"id\": \"b003\", \"pages\": 703}]"},
     bind_top},
    {{"having", "having(stream, condition)", "The tuples for which an evaluator is true.",
      "having(" THREE_BOOKS ", gt(pages, 750))", "[{\"id\": \"b002\", \"pages\": 798}]"},
     bind_having},
    {{"rollup", "rollup(stream, over=, metric...)", "One tuple for each group, whatever the input's order.",
      "rollup" BY_STOCK,
      "[{\"in_stock\": false, \"count(*)\": 108}, {\"in_stock\": true, \"count(*)\": 292}]"},
     bind_rollup},
    {{"hashRollup", "hashRollup(stream, over=, metric...)", "Another name for rollup.", "hashRollup" BY_STOCK,
      "[{\"in_stock\": false, \"count(*)\": 108}, {\"in_stock\": true, \"count(*)\": 292}]"},
     bind_rollup},
    {{"hashJoin", "hashJoin(stream, hashed=stream, on=)",
      "Joins each tuple to its matches in the hashed stream, which is held in memory.",
      "hashJoin(" THREE_BOOKS ", hashed=tuple(id=b002, note=signed), on=\"id\")",
      "[{\"id\": \"b002\", \"pages\": 798, \"note\": \"signed\"}]"},
     bind_hash_join},
    {{"outerHashJoin", "outerHashJoin(stream, hashed=stream, on=)",
      "As hashJoin, and also the tuples that have no match.",
      "outerHashJoin(list(tuple(k=a), tuple(k=b)), hashed=tuple(k=b, note=signed), on=\"k\")",
      "[{\"k\": \"a\"}, {\"k\": \"b\", \"note\": \"signed\"}]"},
     bind_outer_hash_join},
};

const ss_stream_family ss_row_streams = {SS_DECORATORS, functions, SS_COUNT(functions)};
