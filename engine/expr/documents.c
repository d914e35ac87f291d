/* The sources whose tuples are documents. */
#include "engine/core/services.h"
#include "engine/expr/bind.h"
#include "engine/plan/requests.h"
#include "engine/solr/query/fields.h"

enum { SEARCH_ROWS = 10, RANDOM_ROWS = 500 };

/* aliases="pages=length, author=writer" */
static bool take_aliases(ss_binding *call, ss_scan *scan)
{
    ss_names from = {0}, to = {0};
    if (!ss_take_pairs(call, "aliases", SS_OPTIONAL, &from, &to))
        return false;
    bool *renamed = ss_new_array(call->arena, bool, scan->columns.count);
    for (size_t i = 0; i < from.count; i++) {
        size_t at = 0;
        while (at < scan->columns.count && (renamed[at] || scan->columns.items[at].name != from.items[i]))
            at++;
        if (at == scan->columns.count)
            return ss_bind_fail(call, NULL, "aliases renames \"%.*s\", which fl does not name",
                                SS_BRIEF(from.items[i]->text));
        scan->columns.items[at].name = to.items[i];
        renamed[at] = true;
        ss_tick(call->query, 1 + at / 8);
    }
    return true;
}

/* Takes partitionKeys, which only parallel() acts on, and then the search. */
static bool take_share_of_search(ss_binding *call, ss_scan *scan)
{
    ss_names keys = {0};
    if (!ss_take_names(call, "partitionKeys", SS_OPTIONAL, &keys))
        return false;
    if (keys.count == 1 && ss_str_is(keys.items[0]->text, "none"))
        keys.count = 0;
    SS_EACH (key, keys) {
        const ss_field *field =
            ss_source_field(call->query, scan->source, (*key)->text, call->node->position);
        if (!field)
            return false;
        ss_push(call->arena, &scan->partition_keys, field);
    }
    return ss_take_search(call, scan->source, &scan->search);
}

static bool take_handler(ss_binding *call, bool *exports)
{
    const ss_node *qt = ss_take_named(call, "qt", SS_OPTIONAL);
    if (!qt)
        return !ss_failed(call->query);
    *exports |= ss_str_is(qt->text, "/export");
    if (ss_str_among(qt->text, "/export /select"))
        return true;
    return ss_refuse(call->query, SS_FORBIDDEN, qt->position, "qt must be /select or /export, found \"%.*s\"",
                     SS_BRIEF(ss_node_text(qt)));
}

/* Solr's /export gives every match whatever rows and batchSize say, and expressions in use count on that. */
static bool take_export(ss_binding *call, ss_scan *scan)
{
    int64_t unused;
    if (call->scope.workers > 1 && !ss_take_named(call, "partitionKeys", SS_REQUIRED))
        return false;
    return ss_take_fl(call, SS_REQUIRED, scan) && ss_take_sort(call, SS_REQUIRED, scan) &&
           ss_take_int(call, "rows", SS_OPTIONAL, -1, &unused) &&
           ss_take_int(call, "batchSize", SS_OPTIONAL, 1, &unused) && take_aliases(call, scan);
}

static bool take_stored_fields(ss_binding *call, ss_scan *scan)
{
    scan->as_stored = true;
    if (!ss_take_fl(call, SS_OPTIONAL, scan))
        return false;
    if (!scan->columns.count && !scan->patterns.count)
        ss_push(call->arena, &scan->patterns, SS_STR("*"));
    return true;
}

static bool take_page(ss_binding *call, ss_scan *scan)
{
    if (call->scope.outermost)
        scan->limit = SEARCH_ROWS;
    if (!take_stored_fields(call, scan) || !ss_take_sort(call, SS_OPTIONAL, scan) ||
        !ss_take_int(call, "rows", SS_OPTIONAL, 0, &scan->limit) ||
        !ss_take_int(call, "start", SS_OPTIONAL, 0, &scan->offset))
        return false;
    scan->ranked = scan->limit != SS_NO_LIMIT;
    return take_aliases(call, scan);
}

static const ss_plan *bind_documents(ss_binding *call, bool exports)
{
    ss_scan scan = {.source = ss_take_source(call), .limit = SS_NO_LIMIT};
    if (!scan.source || !take_handler(call, &exports) ||
        !(exports ? take_export(call, &scan) : take_page(call, &scan)) || !take_share_of_search(call, &scan))
        return NULL;
    /* With no sort the best matches come first, also when all are read. */
    if (!scan.ranked && !scan.keys.count && ss_params_get(&scan.search, "q"))
        ss_push(call->arena, &scan.keys,
                (ss_scan_key){.by = {.function = SS_STR("score")}, .descending = true});
    return ss_plan_scan(call->query, &scan);
}

static const ss_plan *bind_search(ss_binding *call)
{
    return bind_documents(call, false);
}

static const ss_plan *bind_export(ss_binding *call)
{
    return bind_documents(call, true);
}

/* random() numbers its tuples in the field x, for plots, if fl is absent, is * or names x. */
static bool take_random_fields(ss_binding *call, ss_scan *scan, bool *numbered)
{
    const ss_node *fl = ss_take_named(call, "fl", SS_OPTIONAL);
    ss_strs items = {0};
    if (ss_failed(call->query) || (fl && !ss_split_list(call, fl, &items)))
        return false;
    bool has_x = ss_source_find_field(call->query, scan->source, SS_STR("x"));
    *numbered = !fl && !has_x;
    scan->as_stored = true;
    if (!fl)
        ss_push(call->arena, &scan->patterns, SS_STR("*"));
    SS_EACH (item, items) {
        bool is_number = !has_x && ss_str_is(*item, "x");
        *numbered |= is_number || (!has_x && items.count == 1 && ss_str_is(*item, "*"));
        if (!is_number &&
            !ss_check_field_list(call->query, scan->source, (ss_placed_text){*item, fl->position},
                                 &scan->columns, &scan->patterns))
            return false;
    }
    return true;
}

static bool draw_number(ss_call *call, const ss_value *args, ss_value *result)
{
    (void)args;
    *result = ss_int((int64_t)ss_draw(call->query));
    return true;
}

static const ss_source *only_shard(ss_binding *call, const ss_source *source, const ss_shard **shard)
{
    ss_source *part = ss_new(call->arena, ss_source);
    *part = *source;
    part->shards = (ss_shards){shard, 1, 0};
    return part;
}

static ss_str draw_random_field(ss_binding *call)
{
    return ss_sprintf(call->arena, "random_%u", (unsigned)(ss_draw(call->query) >> 33));
}

/* Each shard gets a seed of its own: with one seed, shards that were loaded alike draw the same lots. */
static const ss_plan *sample_on_shards(ss_binding *call, const ss_scan *scan, ss_order by_lot, int64_t rows)
{
    ss_plans parts = {0};
    SS_EACH (shard, scan->source->shards) {
        ss_scan part = *scan;
        ss_scan_column lot = {.name = by_lot.items[0].name,
                              .function = ss_sprintf(call->arena, "field(%s)", draw_random_field(call).data)};
        part.source = only_shard(call, scan->source, shard);
        part.columns = ss_list_copy(scan->columns);
        part.ranked = true;
        part.limit = rows;
        ss_push(call->arena, &part.columns, lot);
        ss_push(call->arena, &part.keys, (ss_scan_key){.by = lot, .always_present = true});
        ss_push(call->arena, &parts, ss_plan_scan(call->query, &part));
    }
    return ss_plan_merge(call->query, parts, by_lot);
}

/* The shards draw the lots if the schema has the usual random_* field. Otherwise they are drawn here. */
static const ss_plan *plan_sample(ss_binding *call, const ss_scan *scan, int64_t rows)
{
    static const ss_function draw = {.doc = {"draw", "draw()"}, .flags = SS_VOLATILE, .row = draw_number};
    ss_query *query = call->query;
    const ss_name *lot = ss_hidden_name(query, SS_STR("lot"));
    ss_order by_lot = {0};
    ss_push(call->arena, &by_lot, (ss_sort_key){.name = lot});
    const ss_field *field = ss_source_find_field(query, scan->source, draw_random_field(call));
    if (field && field->type == SS_FIELD_OTHER && !field->uneven)
        return ss_plan_limit(query, sample_on_shards(call, scan, by_lot, rows), 0, rows);
    const ss_plan *all =
        ss_with_column(call, ss_plan_scan(query, scan), lot, ss_call_function(call, &draw, 0, NULL));
    return ss_plan_limit(query, ss_plan_sort(query, all, by_lot), 0, rows);
}

static const ss_plan *bind_random(ss_binding *call)
{
    ss_scan scan = {.source = ss_take_source(call), .limit = SS_NO_LIMIT};
    int64_t rows = RANDOM_ROWS;
    bool numbered;
    ss_str overridden;
    if (!scan.source || !take_random_fields(call, &scan, &numbered) ||
        !ss_take_int(call, "rows", SS_OPTIONAL, 0, &rows) ||
        !ss_take_text(call, "sort", SS_OPTIONAL, &overridden) || !take_share_of_search(call, &scan))
        return NULL;
    const ss_plan *sample = plan_sample(call, &scan, rows);
    if (!numbered)
        return sample;
    return ss_with_column(call, sample, ss_intern_text(call->query, "x"),
                          ss_call_evaluator(call, "recNum", 0, NULL));
}

/* The stream runs once over each shard's export, and the results are merged by what they keep of its order.
 */
static const ss_plan *bind_drill(ss_binding *call)
{
    ss_query *query = call->query;
    const ss_source *source = ss_take_source(call);
    ss_scan scan = {.source = source, .limit = SS_NO_LIMIT};
    if (!source || !take_export(call, &scan) || !take_share_of_search(call, &scan))
        return NULL;
    const ss_node *stream = ss_take_stream_node(call);
    if (!stream)
        return ss_take_stream(call);
    SS_EACH (key, scan.keys)
        if (!ss_field_is_key(key->by.field))
            return ss_bind_fail(call, NULL, "sort must name fields that have docValues and one value each");
    ss_plans parts = {0};
    SS_EACH (shard, source->shards) {
        scan.source = only_shard(call, source, shard);
        ss_scope scope = ss_inner_scope(call);
        scope.input = ss_plan_scan(query, &scan);
        const ss_plan *plan = ss_bind_stream(query, stream, scope);
        if (!plan)
            return NULL;
        ss_push(call->arena, &parts, plan);
    }
    return ss_plan_merge(query, parts, parts.count ? parts.items[0]->order : (ss_order){0});
}

static const ss_plan *bind_input(ss_binding *call)
{
    return call->scope.input ? call->scope.input : ss_bind_fail(call, NULL, "it belongs inside drill()");
}

/* The planner decides how to aggregate, so the parameters that tell Solr how are only checked. */
static const ss_plan *bind_sql(ss_binding *call)
{
    ss_str statement, mode = SS_STR("facet");
    int64_t workers;
    bool metadata = false;
    if (!ss_take_source(call) || !ss_take_text(call, "stmt", SS_REQUIRED, &statement) ||
        !ss_take_text(call, "aggregationMode", SS_OPTIONAL, &mode) ||
        !ss_take_int(call, "numWorkers", SS_OPTIONAL, 1, &workers) ||
        !ss_take_flag(call, "includeMetadata", &metadata))
        return NULL;
    if (!ss_str_among(mode, "facet map_reduce"))
        return ss_bind_fail(call, NULL, "aggregationMode must be facet or map_reduce, found \"%.*s\"",
                            SS_BRIEF(mode));
    if (metadata)
        return ss_bind_fail(call, NULL, "includeMetadata=true works only on /sql");
    return call->query->services->plan_sql(call->query, statement);
}

#define BY_STARS                                                                                             \
    "rollup(drill(reviews, q=\"stars:5\", fl=\"stars\", sort=\"stars asc\", "                                \
    "rollup(input(), over=\"stars\", count(*))), over=\"stars\", sum(count(*)))"

static const ss_stream_function functions[] = {
    {{"search", "search(collection, q=, fq=, fl=, sort=, rows=, start=, qt=)",
      "The best matches of a search. Without rows, 10 if it is the whole expression and all if it is nested.",
      "search(books, q=\"genre:poetry\", fl=\"id,pages\", sort=\"pages desc\", rows=2)",
      "[{\"pages\": 898, \"id\": \"b031\"}, {\"pages\": 886, \"id\": \"b276\"}]"},
     bind_search},
    {{"export", "export(collection, q=, fq=, fl=, sort=, aliases=, partitionKeys=)",
      "Every match of a search, in order.",
      "export(books, q=\"id:(b001 b002)\", fl=\"id,pages\", sort=\"id asc\")",
      "[{\"id\": \"b001\", \"pages\": 641}, {\"id\": \"b002\", \"pages\": 798}]"},
     bind_export},
    {{"shuffle", "shuffle(collection, q=, fq=, fl=, sort=, aliases=, partitionKeys=)",
      "Another name for export.",
      "shuffle(books, q=\"id:(b001 b002)\", fl=\"id\", sort=\"id desc\", partitionKeys=\"id\")",
      "[{\"id\": \"b002\"}, {\"id\": \"b001\"}]"},
     bind_export},
    {{"random", "random(collection, q=, fq=, fl=, rows=500)",
      "A random sample of the matches. The field x numbers them, if fl names it or is absent.",
      "random(books, q=\"genre:poetry\", fl=\"x,id\", rows=2)", NULL},
     bind_random},
    {{"drill", "drill(collection, q=, fq=, fl=, sort=, stream)",
      "Runs a stream over each shard's export, and merges the results.", BY_STARS,
      "[{\"sum(count(*))\": 486, \"stars\": 5}]"},
     bind_drill},
    {{"input", "input()", "Inside drill, the export of one shard.", BY_STARS,
      "[{\"sum(count(*))\": 486, \"stars\": 5}]"},
     bind_input},
    {{"sql", "sql(collection, stmt=)", "The rows of an SQL statement.",
      "sql(books, stmt=\"SELECT id, pages FROM books ORDER BY id LIMIT 2\")",
      "[{\"id\": \"b000\", \"pages\": 428}, {\"id\": \"b001\", \"pages\": 641}]"},
     bind_sql},
};

const ss_stream_family ss_document_streams = {SS_SOURCES, functions, SS_COUNT(functions)};
