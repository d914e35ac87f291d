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
    ss_keytable_init(&reader->origins, query, 1);
    ss_keytable_init(&reader->targets, query, 1);
    ss_keytable_init(&reader->pairs, query, 1);
    return reader;
}

void ss_edges_close(ss_edge_reader *reader)
{
    if (!reader)
        return;
    ss_op_close(reader->documents);
    ss_keytable_free(&reader->origins);
    ss_keytable_free(&reader->targets);
    ss_keytable_free(&reader->pairs);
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

/* The planner may leave this to the shards. */
static const ss_plan *distinct_targets(const ss_edge_reader *reader, const ss_plan *edges)
{
    ss_aggregation by_target = {.dialect = SS_DIALECT_SQL};
    ss_push(&reader->query->arena, &by_target.keys, reader->to);
    return ss_plan_aggregate(reader->query, edges, &by_target);
}

static void plan_edges(ss_edge_reader *reader, const ss_source *source, const ss_value *origins, size_t count)
{
    ss_query *query = reader->query;
    const ss_edges *edges = reader->edges;
    ss_str filter = ss_keys_filter(&reader->chunk_arena, edges->from, origins, count);
    if (!filter.len)
        return;
    ss_scan scan = {source, ss_list_copy(edges->search), ss_list_copy(reader->columns), .limit = SS_NO_LIMIT};
    ss_params_add(&query->arena, &scan.search, "fq", filter);
    const ss_field *version = ss_source_find_field(query, source, SS_STR("_version_"));
    if (version && reader->columns.count)
        ss_push(&query->arena, &scan.keys, (ss_scan_key){.by.field = version});

    ss_scan_column from = {reader->from, .field = edges->from}, to = {reader->to, .field = edges->to};
    ss_push(&query->arena, &scan.columns, to);
    if (!reader->targets_only)
        ss_push(&query->arena, &scan.columns, from);
    const ss_plan *plan = one_value_a_row(query, ss_plan_scan(query, &scan), &to);
    if (!reader->targets_only)
        plan = one_value_a_row(query, plan, &from);
    else if (count >= ORIGINS_WORTH_A_FACET)
        plan = distinct_targets(reader, plan);
    ss_push(&reader->chunk_arena, &reader->pending, plan);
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
        ss_source *part = ss_new(&reader->query->arena, ss_source);
        *part = *edges->source;
        part->shards = (ss_shards){&edges->source->shards.items[s], 1, 0};
        plan_edges(reader, part, rare, kept);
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
    reader->pending = (ss_plans){0};
    reader->next_pending = 0;
    /* Only a document with several origins can bring a pair back in another chunk. */
    if (!edges->from->multi_valued)
        ss_keytable_free(&reader->pairs);
    if (is_limited)
        return plan_rare_edges(reader, origins, count);
    plan_edges(reader, edges->source, origins, count);
    return true;
}

static void collect_edges(ss_edge_reader *reader, const ss_batch *batch)
{
    const ss_value *from = ss_batch_column(batch, reader->from), *to = ss_batch_column(batch, reader->to);
    ss_arena_reset(&reader->scratch);
    ss_tick(reader->query, 4 * (size_t)batch->rows);
    reader->count = 0;
    for (uint32_t row = 0; row < batch->rows; row++) {
        uint32_t origin = reader->targets_only ? 0 : ss_keytable_find_one(&reader->origins, &from[row]);
        if (origin == SS_NO_SUCH_KEY || to[row].type == SS_NULL)
            continue;
        ss_keytable *distinct = reader->targets_only ? &reader->targets : &reader->pairs;
        uint32_t known = distinct->count;
        ss_value name = ss_node_name(&reader->scratch, &to[row]);
        uint32_t target = ss_keytable_add_one(&reader->targets, &name);
        if (!reader->targets_only) {
            ss_value pair = ss_int((int64_t)((uint64_t)origin << 32 | target));
            (void)ss_keytable_add_one(&reader->pairs, &pair);
        }
        if (distinct->count == known)
            continue;
        reader->origin[reader->count] = origin;
        reader->target[reader->count] = target;
        reader->row[reader->count++] = (uint16_t)row;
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
        if (reader->next_pending < reader->pending.count)
            reader->documents =
                ss_op_open(query, ss_plan_finish(query, reader->pending.items[reader->next_pending++]));
        else if (!plan_next_chunk(reader))
            break;
    }
    return NULL;
}
