#include "engine/plan/requests.h"

#include "engine/solr/query/literal.h"
#include "engine/solr/query/search.h"

enum {
    /* How many values the batches of all shards may hold together. */
    VALUES_IN_FLIGHT = 256 * 1024,
    LEAST_BATCH_ROWS = 32,
};

typedef struct {
    ss_query *query;
    ss_scan scan;          /* with a column for each key that is compared here */
    ss_order order;        /* by those columns */
    ss_order promised;     /* the part of it that the scan's own columns show */
    int64_t rows;          /* offset and limit together, or SS_NO_LIMIT */
    bool is_hopeful;       /* see ss_plan_hopeful_requests() */
    ss_document_read read; /* what the requests have in common */
} reading;

static bool is_score(const ss_scan_column *column)
{
    return !column->field && ss_str_is(column->function, "score");
}

static ss_str operand_for(ss_query *query, const ss_field *field)
{
    return ss_field_has_simple_name(field) ? field->name
                                           : ss_sprintf(&query->arena, "field('%.*s')", SS_FMT(field->name));
}

bool ss_scan_can_be_narrowed(const ss_scan *scan)
{
    static const char *const choosers[] = {"knn", "collapse", "vectorSimilarity"};
    SS_EACH (param, scan->search) {
        const ss_str *text = &param->value;
        for (size_t i = 0; text->len && i < SS_COUNT(choosers); i++)
            if (memmem(text->data, text->len, "{!", 2) &&
                memmem(text->data, text->len, choosers[i], strlen(choosers[i])))
                return false;
    }
    return true;
}

ss_params ss_search_params(ss_query *query, const ss_scan *scan)
{
    ss_arena *arena = &query->arena;
    ss_params params = ss_list_copy(scan->search);
    if (!ss_params_get(&params, "q"))
        ss_params_add(arena, &params, "q", SS_STR(SS_ALL_DOCUMENTS));
    return params;
}

ss_params ss_shard_params(ss_query *query, const ss_scan *scan)
{
    ss_params params = ss_search_params(query, scan);
    ss_params_add(&query->arena, &params, "distrib", SS_STR("false"));
    return params;
}

bool ss_scan_is_exportable(const ss_scan *scan)
{
    SS_EACH (column, scan->columns)
        if (!column->field || !ss_field_is_columnar(column->field) ||
            (scan->as_stored && column->field->multi_valued))
            return false;
    SS_EACH (key, scan->keys)
        if (!ss_field_is_key(key->by.field))
            return false;
    return !scan->as_stored || !scan->patterns.count;
}

/* Only Solr knows the order of text, of several values, and of what functions give for missing ones. */
static bool only_solr_can_compare(const ss_scan_key *key)
{
    const ss_field *field = key->by.field;
    if (!field)
        return !is_score(&key->by) && !key->always_present;
    return field->multi_valued || field->type == SS_FIELD_OTHER || field->type == SS_FIELD_VECTOR ||
           (field->doc_values ? field->type == SS_FIELD_TEXT : !field->stored);
}

static const ss_name *column_for(reading *r, const ss_scan_column *wanted)
{
    SS_EACH (column, r->scan.columns)
        if (ss_scan_column_equal(column, wanted))
            return column->name;
    /* The scan's order names a key that a pattern delivers. */
    bool is_promised = r->order.count < r->promised.count;
    const ss_name *name =
        is_promised ? r->promised.items[r->order.count].name
                    : ss_hidden_name(r->query, wanted->field ? wanted->field->name : wanted->function);
    ss_push(&r->query->arena, &r->scan.columns, (ss_scan_column){name, wanted->field, wanted->function});
    return name;
}

static void add_key_columns(reading *r)
{
    SS_EACH (key, r->scan.keys) {
        ss_push(&r->query->arena, &r->order,
                (ss_sort_key){column_for(r, &key->by), key->descending, ss_scan_key_nulls(&r->scan, key)});
        ss_tick(r->query, r->scan.columns.count);
    }
}

static void put_item(ss_buffer *list, ss_str item)
{
    ss_put_text(list, list->len ? "," : "");
    ss_put(list, item);
}

/* Sets the columns of the answer, and asks for them. Solr wants at least one: `filler`. */
static void ask_for_columns(reading *r, ss_str filler)
{
    ss_arena *arena = &r->query->arena;
    ss_buffer list = {.query = r->query};
    SS_EACH (column, r->scan.columns) {
        bool is_plain = column->field || is_score(column);
        ss_str key = column->field ? column->field->name : column->function;
        if (!is_plain)
            key = ss_sprintf(arena, "_computed%zu", r->read.columns.count);
        put_item(&list, is_plain ? key : ss_sprintf(arena, "%s:%.*s", key.data, SS_FMT(column->function)));
        ss_push(arena, &r->read.columns, (ss_answer_column){key, column->name});
    }
    SS_EACH (pattern, r->scan.patterns)
        put_item(&list, *pattern);
    if (!list.len)
        ss_put(&list, filler);
    ss_params_add(arena, &r->read.params, "fl", ss_buffer_finish(&list, arena));
    r->read.patterns = r->scan.patterns;
    size_t batch_rows = VALUES_IN_FLIGHT / (r->scan.source->shards.count * (r->scan.columns.count + 1));
    r->read.batch_rows =
        (uint32_t)SS_MIN(SS_MAX(batch_rows, (size_t)LEAST_BATCH_ROWS), (size_t)SS_BATCH_ROWS);
}

static void put_sort_key(ss_buffer *sort, ss_str by, bool descending)
{
    put_item(sort, by);
    ss_put_text(sort, descending ? " desc" : " asc");
}

/* The field that a shard sorts by fastest. NULL if it has none to sort by. */
static const ss_field *cheapest_key(const reading *r)
{
    const ss_field *version = ss_source_find_field(r->query, r->scan.source, SS_STR("_version_"));
    if (ss_field_is_key(version))
        return version;
    if (ss_field_is_key(r->scan.source->unique_key))
        return r->scan.source->unique_key;
    SS_EACH (column, r->scan.columns)
        if (ss_field_is_key(column->field))
            return column->field;
    return NULL;
}

static ss_plan *one_read(const reading *r, const ss_shard *shard, ss_str filter, ss_order order)
{
    ss_plan *plan = ss_plan_new(r->query, SS_PLAN_DOCUMENTS, NULL);
    plan->documents = r->read;
    plan->documents.shard = shard;
    plan->documents.key_filters = r->scan.key_filters;
    plan->documents.may_be_large =
        r->read.method != SS_READ_PAGE && r->scan.source->estimated_rows > SS_SMALL_SOURCE;
    plan->documents.params = ss_list_copy(r->read.params);
    if (filter.len)
        ss_params_add(&r->query->arena, &plan->documents.params, "fq", filter);
    plan->order = order;
    return plan;
}

static const ss_plan *all_shards(const reading *r, ss_str filter, ss_order order)
{
    ss_plans reads = {0};
    SS_EACH (shard, r->scan.source->shards)
        ss_push(&r->query->arena, &reads, one_read(r, *shard, filter, order));
    return reads.count == 1 ? reads.items[0] : ss_plan_merge(r->query, reads, order);
}

/* /export puts a missing number or date where 0 belongs, and any other missing value first. */
static bool export_misplaces_gaps(const ss_scan *scan, const ss_scan_key *key)
{
    const ss_field *field = key->by.field;
    bool as_zero = ss_field_is_number(field) || field->type == SS_FIELD_DATE;
    return !field->required && ss_scan_key_nulls(scan, key) != (as_zero ? SS_NULLS_AS_ZERO : SS_NULLS_LEAST);
}

/* A shard puts -0.0 before 0.0, which here are equal and so leave the order to the next key. */
static bool shard_parts_zeros(const ss_scan *scan, const ss_scan_key *key)
{
    const ss_field *field = key->by.field;
    return ss_field_is_number(field) && !ss_field_is_integer(field) &&
           key < scan->keys.items + scan->keys.count - 1;
}

/* The documents that no such doubt touches come sorted; the others are a stream of their own. */
static const ss_plan *export_in_order(const reading *r)
{
    ss_query *query = r->query;
    ss_buffer clauses = {.query = query};
    size_t doubtful = 0;
    SS_EACH (key, r->scan.keys) {
        bool parts_zeros = shard_parts_zeros(&r->scan, key);
        if (parts_zeros || export_misplaces_gaps(&r->scan, key)) {
            ss_put_text(&clauses, doubtful++ ? " +" : "+");
            ss_put_presence(&clauses, key->by.field);
        }
        if (parts_zeros) {
            doubtful++;
            ss_put_text(&clauses, " -");
            ss_put_term(&clauses, key->by.field, &(ss_value){.type = SS_DOUBLE});
        }
    }
    ss_str complete = ss_buffer_finish(&clauses, &query->arena);
    if (!doubtful)
        return all_shards(r, SS_STR(""), r->order);
    if (r->scan.source->estimated_rows <= SS_SMALL_SOURCE || !ss_scan_can_be_narrowed(&r->scan))
        return ss_plan_sort(query, all_shards(r, SS_STR(""), (ss_order){0}), r->order);
    ss_str incomplete = ss_sprintf(&query->arena, "+" SS_ALL_DOCUMENTS " -(%s)", complete.data);
    ss_plans parts = {0};
    ss_push(&query->arena, &parts, all_shards(r, complete, r->order));
    ss_push(&query->arena, &parts,
            doubtful == 1 ? all_shards(r, incomplete, r->order)
                          : ss_plan_sort(query, all_shards(r, incomplete, (ss_order){0}), r->order));
    return ss_plan_merge(query, parts, r->order);
}

static const ss_plan *by_export(reading *r)
{
    ss_buffer sort = {.query = r->query};
    SS_EACH (key, r->scan.keys)
        put_sort_key(&sort, key->by.field->name, key->descending);
    if (!sort.len)
        put_sort_key(&sort, cheapest_key(r)->name, false);
    r->read.method = SS_READ_EXPORT;
    r->read.params = ss_search_for_export(r->query, r->read.params);
    ask_for_columns(r, cheapest_key(r)->name);
    ss_params_add(&r->query->arena, &r->read.params, "sort", ss_buffer_finish(&sort, &r->query->arena));
    return export_in_order(r);
}

static ss_str presence_of(ss_query *query, const ss_field *field)
{
    if (field->multi_valued)
        return ss_sprintf(&query->arena, "exists(field('%.*s',min))", SS_FMT(field->name));
    return ss_sprintf(&query->arena, "exists(%.*s)", SS_FMT(operand_for(query, field)));
}

bool ss_key_has_gaps_last(const ss_scan *scan, const ss_scan_key *key)
{
    const ss_field *field = key->by.field;
    return ss_field_is_key(field) && (ss_field_is_number(field) || field->type == SS_FIELD_DATE) &&
           ss_scan_key_nulls(scan, key) == (key->descending ? SS_NULLS_LEAST : SS_NULLS_GREATEST);
}

/* /select leaves the place of missing values to the schema, unless it first sorts by their presence. */
static void put_select_key(reading *r, ss_buffer *sort, const ss_scan_key *key)
{
    const ss_field *field = key->by.field;
    ss_nulls wanted = ss_scan_key_nulls(&r->scan, key);
    ss_str by = field ? field->name : key->by.function;
    bool misplaces_gaps = wanted != ss_scan_key_nulls(&(ss_scan){.ranked = true}, key);
    if (r->is_hopeful && ss_key_has_gaps_last(&r->scan, key)) {
        ss_push(&r->query->arena, &r->read.doubtful, r->order.items[key - r->scan.keys.items].name);
        misplaces_gaps = false;
    } else if (field && ss_field_is_key(field) && !r->scan.ranked && shard_parts_zeros(&r->scan, key)) {
        /* Both zeros are false, and so is a missing value. Arithmetic would round to 32 bits. */
        ss_str operand = operand_for(r->query, field);
        by = ss_sprintf(&r->query->arena, "if(%.*s,%.*s,0)", SS_FMT(operand), SS_FMT(operand));
        misplaces_gaps = !field->required && wanted != SS_NULLS_AS_ZERO;
    }
    if (field && field->doc_values && misplaces_gaps)
        put_sort_key(sort, presence_of(r->query, field), key->descending == (wanted == SS_NULLS_LEAST));
    put_sort_key(sort, by, key->descending);
}

static bool sorts_by(const ss_scan *scan, const ss_field *field)
{
    SS_EACH (key, scan->keys)
        if (key->by.field && ss_str_equal(key->by.field->name, field->name))
            return true;
    return false;
}

static bool ask_select(reading *r)
{
    ss_arena *arena = &r->query->arena;
    const ss_field *unique_key = r->scan.source->unique_key;
    bool is_one_page = r->rows != SS_NO_LIMIT && r->rows <= SS_PAGE_ROWS;
    if (!is_one_page && !unique_key)
        return ss_fail(r->query,
                       "%.*s has no unique key, so only its fields with docValues can be read in full",
                       SS_BRIEF(r->scan.source->name));
    ss_buffer sort = {.query = r->query};
    SS_EACH (key, r->scan.keys)
        put_select_key(r, &sort, key);
    if (!is_one_page && !sort.len && cheapest_key(r) && cheapest_key(r) != unique_key)
        put_sort_key(&sort, cheapest_key(r)->name, false);
    if (!is_one_page && !sorts_by(&r->scan, unique_key))
        put_sort_key(&sort, unique_key->name, false);
    r->read.method = is_one_page ? SS_READ_PAGE : SS_READ_CURSOR;
    r->read.rows = is_one_page ? r->rows : SS_PAGE_ROWS;
    ask_for_columns(r, unique_key ? unique_key->name : SS_STR("score"));
    ss_params_add(arena, &r->read.params, "rows", ss_sprintf(arena, "%lld", (long long)r->read.rows));
    ss_params_add(arena, &r->read.params, "sort",
                  sort.len ? ss_buffer_finish(&sort, arena) : SS_STR("_docid_ asc"));
    return true;
}

/* One request that Solr fans out and merges itself. */
static const ss_plan *by_distributed_select(reading *r)
{
    const ss_source *source = r->scan.source;
    /* drill() and random() read one shard of a collection, which must not ask the others. */
    r->read.params = (source->shards.count == 1 ? ss_shard_params : ss_search_params)(r->query, &r->scan);
    ss_buffer names = {.query = r->query};
    SS_EACH (member, source->members)
        put_item(&names, member->first_shard->collection);
    ss_str collections = ss_buffer_finish(&names, &r->query->arena);
    if (source->members.count > 1 && !source->is_cloud)
        return ss_fail(r->query, "several cores can be sorted together only by plain fields with one value");
    if (source->members.count > 1)
        ss_params_add(&r->query->arena, &r->read.params, "collection", collections);
    ss_params_add(&r->query->arena, &r->read.params, "shards.tolerant", SS_STR("false"));
    return ask_select(r) ? one_read(r, source->shards.items[0], SS_STR(""), r->promised) : NULL;
}

bool ss_page_would_differ(const ss_scan *scan)
{
    SS_EACH (column, scan->columns)
        if (column->field && column->field->multi_valued)
            return !scan->as_stored;
    return scan->patterns.count && !scan->as_stored;
}

static const ss_plan *shard_by_shard(reading *r)
{
    bool is_few = r->rows != SS_NO_LIMIT && r->rows <= SS_PAGE_ROWS && !ss_page_would_differ(&r->scan);
    r->read.params = ss_shard_params(r->query, &r->scan);
    if (!is_few && ss_scan_is_exportable(&r->scan) && cheapest_key(r))
        return by_export(r);
    return ask_select(r) ? all_shards(r, SS_STR(""), r->order) : NULL;
}

static ss_plan *sorted_here(reading *r)
{
    ss_order order = r->order;
    r->scan.keys.count = r->order.count = 0;
    r->rows = SS_NO_LIMIT;
    return ss_plan_sort(r->query, shard_by_shard(r), order);
}

static const ss_plan *all_rows(reading *r)
{
    bool shards_can_sort = true;
    SS_EACH (key, r->scan.keys) {
        if (only_solr_can_compare(key))
            return by_distributed_select(r);
        shards_can_sort &= !key->by.field || ss_field_is_key(key->by.field);
    }
    add_key_columns(r);
    return shards_can_sort ? shard_by_shard(r) : sorted_here(r);
}

static reading begin_reading(ss_query *query, const ss_plan *plan)
{
    const ss_scan *scan = &plan->scan;
    reading r = {.query = query, .scan = *scan, .promised = plan->order};
    r.scan.columns = ss_list_copy(scan->columns);
    r.scan.keys = ss_list_copy(scan->keys);
    if (scan->limit == SS_NO_LIMIT || __builtin_add_overflow(scan->offset, scan->limit, &r.rows))
        r.rows = SS_NO_LIMIT;
    if (scan->ranked && !scan->keys.count)
        ss_push(&query->arena, &r.scan.keys,
                (ss_scan_key){.by = {.function = SS_STR("score")}, .descending = true});
    return r;
}

ss_plan *ss_plan_unsorted_requests(ss_query *query, const ss_plan *plan)
{
    reading r = begin_reading(query, plan);
    add_key_columns(&r);
    return sorted_here(&r);
}

const ss_plan *ss_plan_hopeful_requests(ss_query *query, const ss_plan *plan)
{
    reading r = begin_reading(query, plan);
    r.is_hopeful = true;
    add_key_columns(&r);
    r.read.params = ss_shard_params(query, &r.scan);
    /* A sort, unlike a merge, has seen every row before it gives one. */
    const ss_plan *pages = ask_select(&r) ? all_shards(&r, SS_STR(""), (ss_order){0}) : NULL;
    return ss_plan_limit(query, ss_plan_sort(query, pages, r.order), r.scan.offset, r.scan.limit);
}

const ss_plan *ss_plan_requests(ss_query *query, const ss_plan *plan)
{
    const ss_scan *scan = &plan->scan;
    reading r = begin_reading(query, plan);
    const ss_plan *rows = all_rows(&r);
    if (rows && (scan->offset || scan->limit != SS_NO_LIMIT))
        rows = ss_plan_limit(query, rows, scan->offset, scan->limit);
    return rows;
}
