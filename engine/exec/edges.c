#include "engine/exec/edges.h"

#include "engine/solr/query/literal.h"
#include "engine/solr/terms.h"

enum { ORIGINS_WORTH_A_FACET = 2000 };

ss_value ss_node_name(ss_arena *arena, const ss_value *value)
{
    return ss_string(value->type == SS_STRING ? ss_as_str(value) : ss_value_text(arena, value));
}

ss_edge_reader *ss_edges_open(ss_query *query, const ss_edges *edges)
{
    ss_edge_reader *reader = ss_alloc(query, 1, sizeof *reader);
    memset(reader, 0, sizeof *reader);
    reader->edges = edges;
    reader->query = reader->scratch.query = reader->chunk_arena.query = query;
    reader->from = ss_hidden_name(query, edges->from->name);
    reader->to = ss_hidden_name(query, edges->to->name);
    reader->plans = ss_new_array(&query->arena, const ss_plan *, edges->source->shards.count + 1);
    ss_keytable_init(&reader->origins, query, 1);
    ss_keytable_init(&reader->targets, query, 1);
    ss_keytable_init(&reader->pairs, query, 1);
    return reader;
}

void ss_edges_clear(ss_edge_reader *reader)
{
    ss_keytable_free(&reader->origins);
    ss_keytable_free(&reader->targets);
    ss_keytable_free(&reader->pairs);
    reader->asked = 0;
}

void ss_edges_close(ss_edge_reader *reader)
{
    if (!reader)
        return;
    ss_op_free(reader->documents);
    ss_edges_clear(reader);
    ss_arena_free(&reader->scratch);
    ss_arena_free(&reader->chunk_arena);
    ss_free(reader->query, reader);
}

uint32_t ss_edges_add_origin(ss_edge_reader *reader, const ss_value *value)
{
    ss_value held;
    ss_tick(reader->query, 4);
    ss_arena_reset(&reader->scratch);
    if (!ss_field_value(&reader->scratch, reader->edges->from, value, &held))
        return SS_NO_SUCH_KEY;
    return ss_keytable_add_one(&reader->origins, &held);
}

static const ss_plan *one_value_a_row(ss_query *query, const ss_plan *plan, const ss_scan_column *column)
{
    return column->field->multi_valued ? ss_plan_unnest(query, plan, (ss_unnesting){column->name, true})
                                       : plan;
}

/* Of one shard, or of all if `shard` is their number. Its origins are for the caller to choose. */
static ss_scan scan_of(const ss_edge_reader *reader, size_t shard)
{
    const ss_source *whole = reader->edges->source;
    ss_source *source = ss_new(&reader->query->arena, ss_source);
    *source = *whole;
    if (shard < whole->shards.count)
        source->shards = (ss_shards){&whole->shards.items[shard], 1, 0};
    return (ss_scan){source, ss_list_copy(reader->edges->search), ss_list_copy(reader->columns),
                     .limit = SS_NO_LIMIT};
}

static const ss_plan *plan_rows(const ss_edge_reader *reader, ss_scan scan)
{
    ss_query *query = reader->query;
    const ss_field *version = ss_source_find_field(query, scan.source, SS_STR("_version_"));
    if (version && reader->columns.count)
        ss_push(&query->arena, &scan.keys, (ss_scan_key){.by.field = version});
    ss_scan_column from = {reader->from, .field = reader->edges->from},
                   to = {reader->to, .field = reader->edges->to};
    ss_push(&query->arena, &scan.columns, to);
    if (!reader->targets_only)
        ss_push(&query->arena, &scan.columns, from);
    const ss_plan *plan = one_value_a_row(query, ss_plan_scan(query, &scan), &to);
    return reader->targets_only ? plan : one_value_a_row(query, plan, &from);
}

/* The planner may leave this to the shards. That depends on how many edges there are, so it sees the filter.
 */
static const ss_plan *plan_distinct_targets(const ss_edge_reader *reader, size_t shard, ss_str filter)
{
    ss_query *query = reader->query;
    ss_scan scan = scan_of(reader, shard);
    ss_aggregation by_target = {.dialect = SS_DIALECT_SQL};
    ss_params_add(&query->arena, &scan.search, "fq", filter);
    ss_push(&query->arena, &by_target.keys, reader->to);
    return ss_plan_finish(query, ss_plan_aggregate(query, plan_rows(reader, scan), &by_target));
}

static const ss_plan *reusable_plan(ss_edge_reader *reader, size_t shard)
{
    if (!reader->plans[shard]) {
        ss_scan scan = scan_of(reader, shard);
        ss_push(&reader->query->arena, &scan.key_filters, &reader->filter);
        reader->plans[shard] = ss_plan_finish(reader->query, plan_rows(reader, scan));
    }
    return reader->plans[shard];
}

static void plan_edges(ss_edge_reader *reader, size_t shard, const ss_value *origins, size_t count)
{
    ss_str filter = ss_keys_filter(&reader->chunk_arena, reader->edges->from, origins, count);
    if (!filter.len)
        return;
    const ss_plan *plan = reader->targets_only && count >= ORIGINS_WORTH_A_FACET
                              ? plan_distinct_targets(reader, shard, filter)
                              : reusable_plan(reader, shard);
    ss_push(&reader->chunk_arena, &reader->pending, (ss_edge_request){plan, filter});
}

/* Each shard is asked for the origins that are rare enough on it. */
static bool plan_rare_edges(ss_edge_reader *reader, const ss_value *origins, size_t count)
{
    ss_arena *arena = &reader->chunk_arena;
    const ss_edges *edges = reader->edges;
    const ss_shard_counts *shards = ss_count_documents(arena, edges->source, edges->from, origins, count);
    ss_value *rare = ss_new_array(arena, ss_value, count);
    for (size_t s = 0; shards && s < edges->source->shards.count; s++) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            if (shards[s].counts[i] && shards[s].counts[i] <= edges->max_doc_freq)
                rare[kept++] = origins[i];
        plan_edges(reader, s, rare, kept);
    }
    return shards;
}

static bool plan_next_chunk(ss_edge_reader *reader)
{
    const ss_edges *edges = reader->edges;
    bool is_limited = edges->max_doc_freq != SS_ANY_DOC_FREQ;
    size_t count = SS_MIN(reader->origins.count - reader->asked, ss_max_filter_keys(edges->from));
    if (!count)
        return false;
    if (is_limited)
        count = SS_MIN(count, SS_TERMS_AT_ONCE);
    const ss_value *origins = ss_keytable_key(&reader->origins, reader->asked);
    reader->asked += (uint32_t)count;
    ss_arena_reset(&reader->chunk_arena);
    memset(&reader->pending, 0, sizeof reader->pending);
    reader->next_pending = 0;
    /* Only a document with several origins can bring a pair back in another chunk. */
    if (!edges->from->multi_valued)
        ss_keytable_free(&reader->pairs);
    if (is_limited)
        return plan_rare_edges(reader, origins, count);
    plan_edges(reader, edges->source->shards.count, origins, count);
    return true;
}

/* Lists the rows that lead from an origin to a target, and puts the targets' names in `names`. */
static uint32_t list_edges(ss_edge_reader *reader, const ss_batch *batch, ss_value *names)
{
    const ss_value *from = ss_batch_column(batch, reader->from), *to = ss_batch_column(batch, reader->to);
    if (!reader->targets_only)
        ss_keytable_find(&reader->origins, &from, batch->rows, reader->origin);
    uint32_t count = 0;
    for (uint32_t row = 0; row < batch->rows; row++) {
        uint32_t origin = reader->targets_only ? 0 : reader->origin[row];
        if (origin == SS_NO_SUCH_KEY || to[row].type == SS_NULL)
            continue;
        names[count] = ss_node_name(&reader->scratch, &to[row]);
        reader->origin[count] = origin;
        reader->row[count++] = (uint16_t)row;
    }
    return count;
}

/* Keeps those that are new. */
static void collect_edges(ss_edge_reader *reader, const ss_batch *batch)
{
    ss_value keys[SS_BATCH_ROWS];
    uint32_t pairs[SS_BATCH_ROWS];
    const ss_value *column = keys;
    ss_arena_reset(&reader->scratch);
    ss_tick(reader->query, 4 * (size_t)batch->rows);
    uint32_t count = list_edges(reader, batch, keys);
    uint32_t known = reader->targets_only ? reader->targets.count : reader->pairs.count;
    ss_keytable_add(&reader->targets, &column, count, reader->target);
    if (!reader->targets_only) {
        for (uint32_t i = 0; i < count; i++)
            keys[i] = ss_int((int64_t)((uint64_t)reader->origin[i] << 32 | reader->target[i]));
        ss_keytable_add(&reader->pairs, &column, count, pairs);
    }
    reader->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if ((reader->targets_only ? reader->target[i] : pairs[i]) != known)
            continue;
        known++;
        reader->origin[reader->count] = reader->origin[i];
        reader->target[reader->count] = reader->target[i];
        reader->row[reader->count++] = reader->row[i];
    }
}

const ss_batch *ss_edges_next(ss_edge_reader *reader)
{
    ss_query *query = reader->query;
    while (!ss_failed(query)) {
        const ss_batch *batch = reader->documents ? ss_op_next(reader->documents) : NULL;
        if (batch) {
            collect_edges(reader, batch);
            return batch;
        }
        ss_op_free(reader->documents);
        reader->documents = NULL;
        if (reader->next_pending < reader->pending.count) {
            ss_edge_request request = reader->pending.items[reader->next_pending++];
            reader->filter.query = request.filter;
            reader->documents = ss_op_open(query, request.plan);
        } else if (!plan_next_chunk(reader)) {
            break;
        }
    }
    return NULL;
}
