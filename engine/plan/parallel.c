#include "engine/plan/parallel.h"

#include "engine/core/date.h"
#include "engine/core/number.h"
#include "engine/plan/partition.h"
#include "engine/plan/sorted.h"
#include "engine/plan/worker_text.h"

#include <inttypes.h>
#include <math.h>

/* Stands for a worker's number where a plan is about all of them together. */
enum { EVERY_WORKER = -1 };

/* Workers read the shards as JSON, which has neither dates nor NaN. `data` is the column's type. */
static bool restore_type(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_field_type type = *(const ss_field_type *)call->function->data;
    int64_t integer;
    *result = args[0];
    if (args->type == SS_DOUBLE && type == SS_FIELD_LONG && ss_double_to_int(args->number, &integer))
        *result = ss_int(integer);
    if (args->type != SS_STRING)
        return true;
    ss_str text = ss_as_str(args);
    if (type == SS_FIELD_DATE && ss_parse_date(text, &integer))
        *result = ss_date(integer);
    else if (type == SS_FIELD_DOUBLE && ss_str_among(text, "NaN Infinity -Infinity"))
        *result = ss_double(text.data[0] == 'N' ? NAN : text.data[0] == 'I' ? INFINITY : -INFINITY);
    else
        return ss_call_fail(call, "a worker gave %s", ss_value_describe(call->query, args));
    return true;
}

#define RESTORER(name, type)                                                                                 \
    {                                                                                                        \
        .doc = {name, name "(value)"}, .min_args = 1, .max_args = 1, .flags = SS_STRICT,                     \
        .data = &(const ss_field_type){type}, .row = restore_type                                            \
    }

static const ss_function as_date = RESTORER("asDate", SS_FIELD_DATE);
static const ss_function as_double = RESTORER("asDouble", SS_FIELD_DOUBLE);
static const ss_function as_long = RESTORER("asLong", SS_FIELD_LONG);

static const ss_scalar *restored(ss_query *query, const ss_worker_column *column, const ss_name *raw)
{
    ss_scalars args = {0};
    ss_push(&query->arena, &args, ss_scalar_column(query, raw));
    const ss_function *function = column->type == SS_FIELD_DATE ? &as_date
                                  : column->type == SS_FIELD_FLOAT || column->type == SS_FIELD_DOUBLE
                                      ? &as_double
                                  : column->type == SS_FIELD_LONG && !column->field ? &as_long
                                                                                    : NULL;
    return function ? ss_scalar_call(query, function, args, (ss_params){0}, SS_NOWHERE) : args.items[0];
}

/* The rows of one worker. With more workers than shards, a shard serves as several. */
static const ss_plan *read_worker(ss_query *query, const ss_worker_text *text, ss_workers workers,
                                  int64_t worker)
{
    ss_arena *arena = &query->arena;
    const ss_shards *shards = &workers.collection->shards;
    ss_plan *answer = ss_plan_new(query, SS_PLAN_DOCUMENTS, NULL);
    ss_document_read *read = &answer->documents;
    *read =
        (ss_document_read){.shard = shards->items[(size_t)worker % shards->count], .method = SS_READ_STREAM};
    ss_params_add(arena, &read->params, "expr", text->expression);
    ss_params_add(arena, &read->params, "numWorkers", ss_sprintf(arena, "%" PRId64, workers.count));
    ss_params_add(arena, &read->params, "workerID", ss_sprintf(arena, "%" PRId64, worker));
    ss_projection projection = {0};
    SS_EACH (column, text->columns) {
        const ss_name *raw = ss_hidden_name(query, column->key);
        ss_push(arena, &read->columns, (ss_answer_column){column->key, raw});
        ss_push(arena, &projection.outputs, (ss_output){column->name, restored(query, column, raw)});
    }
    return ss_plan_project(query, answer, &projection);
}

/* `text` is `here` as the workers are to run it. */
static const ss_plan *on_workers(ss_query *query, const ss_worker_text *text, ss_order order,
                                 const ss_plan *here, ss_workers workers, int64_t worker)
{
    ss_plans parts = {0};
    for (int64_t each = 0; each < workers.count; each++) {
        if (worker != EVERY_WORKER && worker != each)
            continue;
        const ss_plan *part = read_worker(query, text, workers, each);
        ss_push(&query->arena, &parts, ss_plan_require_order(query, part, order, "a worker", here->position));
    }
    const ss_plan *all = parts.count == 1 ? parts.items[0] : ss_plan_merge(query, parts, order);
    if (!all)
        return NULL;
    ss_plan *plan = ss_plan_new(query, SS_PLAN_WORKERS, all);
    ss_push(&query->arena, &plan->inputs, here);
    ss_worker_job *job = ss_new(&query->arena, ss_worker_job);
    job->reads = text->reads;
    plan->worker_job = job;
    plan->order = ss_list_copy(here->order);
    plan->position = here->position;
    return plan;
}

/* The same filter that Solr's workers add, so that a share is the same wherever it runs. */
static void keep_share(ss_query *query, ss_scan *scan, int64_t workers, int64_t worker)
{
    ss_arena *arena = &query->arena;
    scan->search = ss_list_copy(scan->search);
    ss_params_add(arena, &scan->search, "fq",
                  ss_sprintf(arena, "{!hash workers=%" PRId64 " worker=%" PRId64 "}", workers, worker));
    ss_params_add(arena, &scan->search, "partitionKeys", ss_partition_keys_text(query, scan));
}

/* The plan for one worker's share, or for all shares, with its largest possible parts on the workers. */
static const ss_plan *distribute(ss_query *query, const ss_plan *plan, ss_workers workers, int64_t worker)
{
    ss_check_stack(query);
    ss_tick(query, 16);
    ss_worker_text text;
    bool goes_out = workers.collection &&
                    (workers.count == 1 || ss_plan_partitioning(query, plan) != SS_ROWS_REPEATED) &&
                    ss_write_for_workers(query, plan, &text);
    if (goes_out)
        return on_workers(query, &text, plan->order,
                          distribute(query, plan, (ss_workers){NULL, workers.count}, worker), workers,
                          worker);
    ss_plan *copy = ss_plan_copy(query, plan);
    if (plan->kind == SS_PLAN_SCAN && plan->scan.partition_keys.count && worker != EVERY_WORKER)
        keep_share(query, &copy->scan, workers.count, worker);
    copy->inputs = (ss_plans){0};
    SS_EACH (input, plan->inputs) {
        /* A worker that would only relay a scan's documents adds nothing but time. */
        ss_workers helpers = {(*input)->kind == SS_PLAN_SCAN ? NULL : workers.collection, workers.count};
        const ss_plan *part = distribute(query, *input, helpers, worker);
        if (!part)
            return NULL;
        ss_push(&query->arena, &copy->inputs, part);
    }
    return copy;
}

static const ss_plan *in_order(ss_query *query, const ss_plan *plan, ss_order order)
{
    return !plan || ss_order_satisfies(&plan->order, &order) ? plan : ss_plan_sort(query, plan, order);
}

static bool may_use(const ss_query *query, const ss_source *collection)
{
    return query->policy->allow & SS_ALLOW_WORKERS && collection && collection->is_cloud;
}

const ss_plan *ss_plan_parallel(ss_query *query, const ss_plan *plan, ss_workers workers, ss_order order)
{
    if (!plan)
        return NULL;
    if (!may_use(query, workers.collection))
        workers.collection = NULL;
    if (workers.count == 1 || ss_plan_partitioning(query, plan) == SS_ROWS_SHARED)
        return in_order(query, distribute(query, plan, workers, EVERY_WORKER), order);
    ss_plans shares = {0};
    for (int64_t worker = 0; worker < workers.count; worker++)
        ss_push(&query->arena, &shares, in_order(query, distribute(query, plan, workers, worker), order));
    return ss_plan_merge(query, shares, order);
}

/* `plan` with its scan sorted and partitioned by the fields behind `keys`. NULL if they are not just fields.
 */
static const ss_plan *partitioned_by(ss_query *query, const ss_plan *plan, ss_names keys)
{
    ss_check_stack(query);
    if (plan->kind == SS_PLAN_PROJECT) {
        ss_names inner = {0};
        SS_EACH (key, keys) {
            const ss_name *name = *key;
            SS_EACH (output, plan->project.outputs)
                if (output->name == *key)
                    name = output->value->column;
            ss_push(&query->arena, &inner, name);
        }
        return ss_plan_project(query, partitioned_by(query, plan->inputs.items[0], inner), &plan->project);
    }
    if (plan->kind != SS_PLAN_SCAN || plan->scan.keys.count)
        return NULL;
    ss_scan scan = plan->scan;
    SS_EACH (key, keys)
        SS_EACH (column, scan.columns)
            if (column->name == *key && column->field) {
                ss_push(&query->arena, &scan.keys, (ss_scan_key){.by = *column});
                ss_push(&query->arena, &scan.partition_keys, column->field);
            }
    return scan.keys.count == keys.count ? ss_plan_scan(query, &scan) : NULL;
}

const ss_plan *ss_plan_map_reduce(ss_query *query, const ss_plan *aggregate, const ss_source *collection,
                                  int64_t count)
{
    if (!aggregate || aggregate->kind != SS_PLAN_AGGREGATE || count < 2 || !may_use(query, collection))
        return aggregate;
    const ss_plan *input = partitioned_by(query, aggregate->inputs.items[0], aggregate->aggregate.keys);
    const ss_plan *sorted = ss_plan_aggregate(query, input, &aggregate->aggregate);
    ss_worker_text text;
    if (!sorted || !ss_write_for_workers(query, sorted, &text))
        return aggregate;
    return on_workers(query, &text, sorted->order, aggregate,
                      (ss_workers){collection, SS_MIN(count, SS_MAX_WORKERS)}, EVERY_WORKER);
}
