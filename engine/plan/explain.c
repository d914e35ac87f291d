#include "engine/plan/explain.h"

static const char *const operator_names[SS_PLAN_KINDS] = {
    [SS_PLAN_AGGREGATE] = "aggregate",
    [SS_PLAN_AWAIT_KEYS] = "await keys",
    [SS_PLAN_COLLECT_KEYS] = "collect keys",
    [SS_PLAN_BUCKETS] = "facet",
    [SS_PLAN_CHECK_ORDER] = "check order",
    [SS_PLAN_CONCAT] = "concatenate",
    [SS_PLAN_DOCUMENTS] = "documents",
    [SS_PLAN_DRAIN] = "drain",
    [SS_PLAN_EVAL] = "eval",
    [SS_PLAN_FALLBACK] = "first exact",
    [SS_PLAN_FETCH] = "fetch",
    [SS_PLAN_FILTER] = "filter",
    [SS_PLAN_HASH_JOIN] = "hash join",
    [SS_PLAN_LET] = "let",
    [SS_PLAN_LIMIT] = "limit",
    [SS_PLAN_MERGE] = "merge",
    [SS_PLAN_MERGE_JOIN] = "merge join",
    [SS_PLAN_PARSE_CSV] = "parse CSV",
    [SS_PLAN_PROJECT] = "project",
    [SS_PLAN_REPLAY] = "replay",
    [SS_PLAN_SCAN] = "scan",
    [SS_PLAN_SPOOL] = "spool",
    [SS_PLAN_SORT] = "sort",
    [SS_PLAN_SORT_GROUPS] = "sort groups",
    [SS_PLAN_TOP_GROUPS] = "top groups",
    [SS_PLAN_TUPLE] = "tuple",
    [SS_PLAN_UNIQUE] = "unique",
    [SS_PLAN_UNNEST] = "unnest",
    [SS_PLAN_VALUES] = "values",
    [SS_PLAN_WINDOW] = "window",
    [SS_PLAN_WALK] = "walk",
    [SS_PLAN_PATHS] = "shortest paths",
    [SS_PLAN_SCORE_NODES] = "score nodes",
    [SS_PLAN_SIGNIFICANT_TERMS] = "significant terms",
    [SS_PLAN_FEATURES] = "features",
    [SS_PLAN_WORKERS] = "workers, or else here",
};

static void put_item(ss_buffer *out, ss_str text)
{
    ss_put_text(out, out->len ? ", " : "");
    ss_put(out, text);
}

static void put_projection(ss_buffer *out, const ss_projection *projection)
{
    SS_EACH (pattern, projection->keep)
        put_item(out, *pattern);
    SS_EACH (output, projection->outputs) {
        put_item(out, output->name->text);
        if (output->value->column != output->name) {
            ss_put_text(out, " = ");
            ss_put_scalar(out, output->value);
        }
    }
}

static void put_aggregation(ss_buffer *out, const ss_aggregation *aggregation)
{
    SS_EACH (metric, aggregation->metrics)
        put_item(out, metric->name->text);
    SS_EACH (key, aggregation->keys) {
        ss_put_text(out, key > aggregation->keys.items ? ", " : out->len ? " by " : "by ");
        ss_put(out, (*key)->text);
    }
}

static void put_join(ss_buffer *out, const ss_join *join)
{
    static const char *const types[] = {[SS_JOIN_INNER] = "inner",
                                        [SS_JOIN_LEFT] = "left",
                                        [SS_JOIN_FULL] = "full",
                                        [SS_JOIN_SEMI] = "semi",
                                        [SS_JOIN_ANTI] = "anti"};
    ss_put_text(out, types[join->type]);
    for (size_t i = 0; i < join->left_keys.count; i++)
        ss_put_format(out, ", %s = %s", join->left_keys.items[i]->text.data,
                      join->right_keys.items[i]->text.data);
    if (join->condition) {
        ss_put_text(out, ", ");
        ss_put_scalar(out, join->condition);
    }
}

static ss_str detail_of(ss_query *query, const ss_plan *plan)
{
    ss_buffer out = {.query = query};
    bool has_count =
        (plan->kind == SS_PLAN_SORT || plan->kind == SS_PLAN_LIMIT) && plan->limit.count != SS_NO_LIMIT;
    if (has_count)
        ss_put_format(&out, "first %lld", (long long)plan->limit.count);
    if (plan->kind == SS_PLAN_LIMIT && plan->limit.offset)
        ss_put_format(&out, "%safter %lld", has_count ? " " : "", (long long)plan->limit.offset);
    else if (plan->kind == SS_PLAN_PROJECT)
        put_projection(&out, &plan->project);
    else if (plan->kind == SS_PLAN_FILTER)
        ss_put_scalar(&out, plan->filter);
    else if (plan->kind == SS_PLAN_AGGREGATE)
        put_aggregation(&out, &plan->aggregate);
    else if (plan->kind == SS_PLAN_HASH_JOIN || plan->kind == SS_PLAN_MERGE_JOIN)
        put_join(&out, &plan->join);
    else if (plan->kind == SS_PLAN_AWAIT_KEYS)
        ss_put_format(&out, "to filter by %.*s", SS_FMT(plan->key_filter->field->name));
    else if (plan->kind == SS_PLAN_UNNEST)
        ss_put(&out, plan->unnest.column->text);
    else if (plan->kind == SS_PLAN_DOCUMENTS && plan->documents.method == SS_READ_CURSOR)
        ss_put_text(&out, "by cursor");
    return ss_buffer_finish(&out, &query->arena);
}

static void add_text(ss_arena *arena, ss_entries *step, const char *name, ss_str text)
{
    if (text.len)
        ss_entries_add(arena, step, name, ss_string(text));
}

/* Each name once, with the list of its values. */
static ss_value params_tuple(ss_arena *arena, const ss_params *params)
{
    ss_entries entries = {0};
    SS_EACH (param, *params) {
        ss_value so_far = ss_tuple(entries.items, entries.count);
        ss_values values = {0};
        ss_tick(arena->query, params->count);
        if (ss_get_str(&so_far, param->name)->type != SS_NULL)
            continue;
        SS_EACH (other, *params)
            if (ss_str_equal(other->name, param->name))
                ss_push(arena, &values, ss_string(other->value));
        ss_push(arena, &entries, (ss_entry){param->name, ss_array(values.items, values.count)});
    }
    return ss_tuple(entries.items, entries.count);
}

/* Cores and their addresses are not the client's business. */
static void add_request(ss_arena *arena, ss_entries *step, ss_str collection, ss_str shard,
                        const char *handler, const ss_params *params)
{
    add_text(arena, step, "collection", collection);
    add_text(arena, step, "shard", shard);
    add_text(arena, step, "handler", ss_str_of(handler));
    ss_entries_add(arena, step, "params", params_tuple(arena, params));
}

/* A NULL plan is a request. */
static ss_entries begin_step(ss_query *query, const ss_plan *plan, int64_t number, int64_t parent)
{
    ss_arena *arena = &query->arena;
    ss_entries step = {0};
    ss_tick(query, 32);
    ss_entries_add(arena, &step, "step", ss_int(number));
    if (parent)
        ss_entries_add(arena, &step, "parent", ss_int(parent));
    const char *name = plan ? operator_names[plan->kind] : "request";
    add_text(arena, &step, "operator", ss_str_of(name ? name : "other"));
    if (!plan)
        return step;
    add_text(arena, &step, "detail", detail_of(query, plan));
    ss_buffer order = {.query = query};
    ss_put_order(&order, &plan->order);
    add_text(arena, &step, "order", ss_buffer_finish(&order, arena));
    return step;
}

static void add_steps(ss_query *query, ss_values *steps, const ss_plan *plan, int64_t parent)
{
    ss_arena *arena = &query->arena;
    ss_check_stack(query);
    int64_t number = (int64_t)steps->count + 1;
    ss_entries step = begin_step(query, plan, number, parent);
    const ss_document_read *documents = &plan->documents;
    const ss_bucket_read *buckets = &plan->buckets;
    if (plan->kind == SS_PLAN_DOCUMENTS)
        add_request(arena, &step, documents->shard->collection, documents->shard->name,
                    ss_documents_handler(documents), &documents->params);
    else if (plan->kind == SS_PLAN_BUCKETS)
        add_request(arena, &step, buckets->shard->collection, buckets->shard->name, "select",
                    &buckets->params);
    ss_push(arena, steps, ss_tuple(step.items, step.count));
    SS_EACH (input, plan->inputs)
        add_steps(query, steps, *input, number);
}

ss_values ss_plan_steps(ss_query *query, const ss_plan *plan)
{
    ss_values steps = {0};
    add_steps(query, &steps, plan, 0);
    return steps;
}

const ss_plan *ss_plan_explain(ss_query *query, const ss_plan *plan)
{
    return ss_plan_values(query, ss_plan_steps(query, plan));
}

static void add_milliseconds(ss_arena *arena, ss_entries *step, const char *name, int64_t ns)
{
    int64_t microseconds = ns / 1000;
    ss_entries_add(arena, step, name, ss_double((double)microseconds / 1000));
}

const ss_plan *ss_plan_analysis(ss_query *query, const ss_trace *trace)
{
    ss_arena *arena = &query->arena;
    ss_values steps = {0};
    SS_EACH (each, trace->entries) {
        const ss_trace_entry *entry = *each;
        ss_entries step =
            begin_step(query, entry->plan, entry->number, entry->parent ? entry->parent->number : 0);
        if (entry->plan)
            ss_entries_add(arena, &step, "rows", ss_int(entry->rows));
        ss_entries_add(arena, &step, "bytes", ss_int(entry->bytes));
        if (entry->spilled)
            ss_entries_add(arena, &step, "spilled", ss_int(entry->spilled));
        add_milliseconds(arena, &step, "ms", entry->plan ? entry->busy_ns : entry->ended_ns - entry->sent_ns);
        if (!entry->plan) {
            add_milliseconds(arena, &step, "sent_ms", entry->sent_ns - query->started_ns);
            ss_entries_add(arena, &step, "read_whole", ss_bool(entry->is_read_whole));
            add_request(arena, &step, entry->collection, entry->shard, entry->handler, &entry->params);
        }
        ss_push(arena, &steps, ss_tuple(step.items, step.count));
    }
    return ss_plan_values(query, steps);
}
