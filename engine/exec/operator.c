#include "engine/exec/operator.h"

extern const ss_op_class ss_aggregate_op, ss_shard_op, ss_concat_op, ss_fallback_op, ss_filter_op,
    ss_hash_join_op, ss_limit_op, ss_merge_op, ss_project_op, ss_sort_op, ss_unnest_op, ss_values_op;
extern const ss_op_class ss_check_order_op, ss_drain_op, ss_eval_op, ss_fetch_op, ss_merge_join_op,
    ss_parse_csv_op, ss_sort_groups_op, ss_unique_op, ss_workers_op;
extern const ss_op_class ss_paths_op, ss_ranked_terms_op, ss_score_nodes_op, ss_walk_op;
extern const ss_op_class ss_await_keys_op, ss_collect_keys_op;
extern const ss_op_class ss_replay_op, ss_spool_op, ss_window_op;
extern const ss_op_class ss_let_op, ss_top_groups_op, ss_tuple_op;

static const ss_op_class *const classes[SS_PLAN_KINDS] = {
    [SS_PLAN_AGGREGATE] = &ss_aggregate_op,
    [SS_PLAN_BUCKETS] = &ss_shard_op,
    [SS_PLAN_AWAIT_KEYS] = &ss_await_keys_op,
    [SS_PLAN_COLLECT_KEYS] = &ss_collect_keys_op,
    [SS_PLAN_CONCAT] = &ss_concat_op,
    [SS_PLAN_DOCUMENTS] = &ss_shard_op,
    [SS_PLAN_FALLBACK] = &ss_fallback_op,
    [SS_PLAN_FILTER] = &ss_filter_op,
    [SS_PLAN_HASH_JOIN] = &ss_hash_join_op,
    [SS_PLAN_LIMIT] = &ss_limit_op,
    [SS_PLAN_MERGE] = &ss_merge_op,
    [SS_PLAN_PROJECT] = &ss_project_op,
    [SS_PLAN_TOP_GROUPS] = &ss_top_groups_op,
    [SS_PLAN_SORT] = &ss_sort_op,
    [SS_PLAN_UNNEST] = &ss_unnest_op,
    [SS_PLAN_VALUES] = &ss_values_op,
    [SS_PLAN_WINDOW] = &ss_window_op,
    [SS_PLAN_SPOOL] = &ss_spool_op,
    [SS_PLAN_REPLAY] = &ss_replay_op,
    [SS_PLAN_CHECK_ORDER] = &ss_check_order_op,
    [SS_PLAN_DRAIN] = &ss_drain_op,
    [SS_PLAN_EVAL] = &ss_eval_op,
    [SS_PLAN_FETCH] = &ss_fetch_op,
    [SS_PLAN_MERGE_JOIN] = &ss_merge_join_op,
    [SS_PLAN_PARSE_CSV] = &ss_parse_csv_op,
    [SS_PLAN_SORT_GROUPS] = &ss_sort_groups_op,
    [SS_PLAN_UNIQUE] = &ss_unique_op,
    [SS_PLAN_WORKERS] = &ss_workers_op,
    [SS_PLAN_WALK] = &ss_walk_op,
    [SS_PLAN_PATHS] = &ss_paths_op,
    [SS_PLAN_SCORE_NODES] = &ss_score_nodes_op,
    [SS_PLAN_SIGNIFICANT_TERMS] = &ss_ranked_terms_op,
    [SS_PLAN_FEATURES] = &ss_ranked_terms_op,
    [SS_PLAN_LET] = &ss_let_op,
    [SS_PLAN_TUPLE] = &ss_tuple_op,
};

/* Returns the step that was current. */
static ss_trace_entry *enter(const ss_op *op)
{
    if (!op->traced)
        return NULL;
    ss_trace_entry *before = op->query->trace->current;
    op->query->trace->current = op->traced;
    op->traced->busy_ns -= ss_clock_ns();
    return before;
}

static void leave(const ss_op *op, ss_trace_entry *before, const ss_batch *batch)
{
    if (!op->traced)
        return;
    op->query->trace->current = before;
    op->traced->busy_ns += ss_clock_ns();
    op->traced->rows += batch ? batch->rows : 0;
}

static bool open_with_inputs(ss_op *op)
{
    const ss_plans *inputs = &op->plan->inputs;
    for (size_t i = 0; !op->class->opens_inputs_itself && i < inputs->count; i++)
        op->inputs[i] = ss_op_open(op->query, inputs->items[i]);
    if (ss_failed(op->query)) {
        for (size_t i = 0; i < inputs->count; i++)
            ss_op_close(op->inputs[i]);
        return false;
    }
    if (!op->class->open || op->class->open(op))
        return true;
    ss_op_close(op);
    return false;
}

ss_op *ss_op_open(ss_query *query, const ss_plan *plan)
{
    if (!plan || ss_failed(query))
        return NULL;
    ss_check_stack(query);
    const ss_op_class *class = classes[plan->kind];
    size_t size = class->size + plan->inputs.count * sizeof(ss_op *);
    ss_op *op = memset(ss_alloc(query, 1, size), 0, size);
    ss_tick(query, size / 64);
    *op = (ss_op){
        .class = class,
        .query = query,
        .plan = plan,
        .inputs = (ss_op **)((char *)op + class->size),
        .traced = ss_trace_add(query),
    };
    ss_builder_init(&op->out, query);
    if (op->traced)
        op->traced->plan = plan;
    ss_trace_entry *before = enter(op);
    bool is_open = open_with_inputs(op);
    leave(op, before, NULL);
    return is_open ? op : NULL;
}

const ss_batch *ss_op_next(ss_op *op)
{
    ss_check_stack(op->query);
    while (!op->closed) {
        ss_trace_entry *before = enter(op);
        const ss_batch *batch = ss_failed(op->query) ? NULL : op->class->next(op);
        leave(op, before, batch);
        ss_tick(op->query, 16);
        if (!batch || ss_failed(op->query))
            ss_op_close(op);
        else if (batch->rows)
            return batch;
    }
    return NULL;
}

void ss_op_close(ss_op *op)
{
    if (!op || op->closed)
        return;
    op->closed = true;
    for (size_t i = 0; i < op->plan->inputs.count; i++)
        ss_op_close(op->inputs[i]);
    if (op->class->close)
        op->class->close(op);
    ss_builder_free(&op->out);
}

void ss_op_free(ss_op *op)
{
    if (!op)
        return;
    ss_op_close(op);
    for (size_t i = 0; i < op->plan->inputs.count; i++)
        ss_op_free(op->inputs[i]);
    ss_free(op->query, op);
}

void ss_batch_columns(const ss_batch *batch, const ss_names *names, const ss_value **columns)
{
    for (size_t i = 0; i < names->count; i++)
        columns[i] = ss_batch_column(batch, names->items[i]);
}

bool ss_select_rows(ss_call *condition, const ss_batch *batch, uint16_t *index, uint32_t *count)
{
    ss_operand truth;
    if (!ss_evaluate(condition, batch, ss_all_rows(batch), &truth))
        return false;
    *count = 0;
    for (uint32_t row = 0; row < batch->rows; row++) {
        const ss_value *value = ss_at(truth, row);
        if (value->type > SS_BOOL)
            return ss_fail_at(condition->query, condition->scalar->position,
                              "a condition must be true or false, found %s",
                              ss_value_describe(condition->query, value));
        index[*count] = (uint16_t)row;
        *count += ss_is_true(value);
    }
    return true;
}
