/* Chooses the cheap way to ask for facets. Costs are per shard, in the time that exporting one row takes. */
#include "engine/plan/rules/estimate.h"
#include "engine/plan/rules/facet_request.h"
#include "engine/solr/query/literal.h"

#include <math.h>

enum {
    /* A bucket that holds another facet, or a range, is a query of its own. */
    OUTER_STRING_COST = 50,
    OUTER_NUMBER_COST = 240,
    RANGE_COST = 400,
    MAX_PAGES = 64,
    /* Solr's usual method for strings clears an array of all terms in each outer bucket. */
    TERMS_PER_ROW_TO_HASH = 4,
};

#define ROW_COST 0.04
#define BUCKET_COST 1.15
#define STREAMED_BUCKET_COST 1.8

static double max_buckets(const ss_query *query)
{
    return fmax(1, (double)query->policy->max_buckets);
}

static double bucket_count(const ss_facet_level *level)
{
    return level->bounds.count ? (double)level->bounds.count - 1
                               : fmax(1, level->profile->shard_distinct + level->profile->has_gaps);
}

static double outer_cost(const ss_facet_level *level)
{
    if (level->bounds.count)
        return RANGE_COST;
    return level->column.field->type == SS_FIELD_STRING ? OUTER_STRING_COST : OUTER_NUMBER_COST;
}

static bool goes_outside(const ss_facet_level *a, const ss_facet_level *b)
{
    if (a->bounds.count || b->bounds.count)
        return a->bounds.count;
    return bucket_count(a) * outer_cost(a) < bucket_count(b) * outer_cost(b);
}

static void nest(ss_facets *facets)
{
    ss_facet_level *levels = facets->levels.items;
    for (size_t i = 1; i < facets->levels.count; i++) {
        for (size_t at = i; at && goes_outside(&levels[at], &levels[at - 1]); at--) {
            ss_facet_level moved = levels[at];
            levels[at] = levels[at - 1];
            levels[at - 1] = moved;
        }
    }
}

/* A range of integers has no more values than it is wide. */
static bool page_by_range(const ss_query *query, ss_facets *facets)
{
    const ss_facet_level *level = facets->levels.items;
    if (!ss_field_is_integer(level->column.field) || !ss_is_number(&level->profile->least))
        return false;
    double pages = ceil((ss_as_double(&level->profile->greatest) - ss_as_double(&level->profile->least)) /
                        max_buckets(query));
    facets->pages = (int64_t)fmin(pages, MAX_PAGES);
    return pages <= MAX_PAGES && !level->column.field->multi_valued;
}

static bool spare_the_heap(const ss_query *query, ss_facets *facets, double *cost)
{
    ss_facet_level *level = facets->levels.items;
    const ss_field *field = level->column.field;
    if (facets->levels.count > 1 || level->bounds.count)
        return false;
    if (field->type != SS_FIELD_STRING || !field->indexed)
        return page_by_range(query, facets);
    level->method = "stream";
    *cost += bucket_count(level) * (STREAMED_BUCKET_COST - BUCKET_COST);
    return true;
}

bool ss_facets_arrange(ss_planner *planner, ss_facets *facets)
{
    const ss_query *query = planner->query;
    const ss_scan *scan = facets->scan;
    if (!facets->levels.count)
        return true;
    nest(facets);
    /* A plain facet costs in proportion to the matches, as an export does, so they need not be counted. */
    bool is_plain = facets->levels.count == 1 && !facets->levels.items[0].bounds.count &&
                    bucket_count(facets->levels.items) <= max_buckets(query);
    double matches = is_plain ? (double)scan->source->estimated_rows : ss_estimate_matches(planner, scan);
    double rows = fmax(1, matches / (double)scan->source->shards.count), buckets = 1, cost = 0;
    SS_EACH (level, facets->levels) {
        bool is_innermost = level == facets->levels.items + facets->levels.count - 1;
        const ss_field *field = level->column.field;
        if (level > facets->levels.items && level->bounds.count)
            return false;
        if (buckets > 1 && field->type == SS_FIELD_STRING && !field->multi_valued &&
            bucket_count(level) > TERMS_PER_ROW_TO_HASH * rows / buckets)
            level->method = "dvhash";
        buckets *= bucket_count(level);
        buckets = level->bounds.count || field->multi_valued ? buckets : fmin(buckets, rows);
        cost += rows * ROW_COST +
                buckets * (is_innermost && !level->bounds.count ? BUCKET_COST : outer_cost(level));
    }
    return (buckets <= max_buckets(query) || spare_the_heap(query, facets, &cost)) && cost < rows;
}

/* -0.0 and 0.0 are two buckets but one key, so what is nested in them does not come in order. */
static ss_order order_of(ss_query *query, const ss_facets *facets)
{
    ss_order order = {0};
    SS_EACH (level, facets->levels) {
        ss_push(&query->arena, &order, (ss_sort_key){.name = level->column.name});
        if (level->column.field->type == SS_FIELD_FLOAT || level->column.field->type == SS_FIELD_DOUBLE)
            break;
    }
    return order;
}

/* The first and the last page are open-ended, so the pages hold every value whatever the profile said. */
static const ss_plan *read_pages(ss_query *query, const ss_facets *facets, const ss_shard *shard)
{
    if (facets->pages < 2)
        return ss_facets_read(query, facets, shard, SS_STR(""));
    const ss_facet_level *level = facets->levels.items;
    double least = ss_as_double(&level->profile->least);
    ss_plans pages = {0};
    for (int64_t page = 0; page < facets->pages; page++) {
        ss_bound low = {page ? ss_double(least + (double)page * max_buckets(query)) : SS_NULL_VALUE, true};
        ss_bound high = {page + 1 < facets->pages ? ss_double(least + (double)(page + 1) * max_buckets(query))
                                                  : SS_NULL_VALUE,
                         false};
        ss_buffer range = {.query = query};
        /* The first page is all that the others are not, and so has the documents without a value. */
        ss_put_text(&range, page ? "" : "+" SS_ALL_DOCUMENTS " -");
        ss_put_range(&range, level->column.field, page ? low : (ss_bound){high.value, true},
                     page ? high : low);
        ss_push(&query->arena, &pages,
                ss_facets_read(query, facets, shard, ss_buffer_finish(&range, &query->arena)));
    }
    return ss_plan_concat(query, pages);
}

/* The facets of the documents whose outermost key is null: the same without that level. */
static ss_facets without_outermost(ss_query *query, const ss_facets *facets)
{
    const ss_facet_level *level = facets->levels.items;
    ss_scan *scan = ss_new(&query->arena, ss_scan);
    ss_buffer filter = {.query = query};
    ss_put_text(&filter, "+" SS_ALL_DOCUMENTS " -");
    if (level->bounds.count)
        ss_put_range(&filter, level->column.field, (ss_bound){level->bounds.items[0], true},
                     (ss_bound){level->bounds.items[level->bounds.count - 1], false});
    else
        ss_put_presence(&filter, level->column.field);
    *scan = *facets->scan;
    scan->search = ss_list_copy(scan->search);
    ss_params_add(&query->arena, &scan->search, "fq", ss_buffer_finish(&filter, &query->arena));
    ss_facets rest = *facets;
    rest.scan = scan;
    rest.levels.items++;
    rest.levels.count--;
    return rest;
}

/* Where the profile shows no gaps, a check of that is cheaper than a bucket for them. */
static void assume_keys(ss_query *query, ss_facets *facets)
{
    SS_EACH (level, facets->levels) {
        const ss_field *field = level->column.field;
        if (!level->profile->has_gaps)
            ss_facets_assume_present(query, facets, field);
        if (level->bounds.count && (level->keeps_outsiders || !level->profile->has_gaps))
            ss_facets_assume_within(query, facets, field, (ss_bound){level->bounds.items[0], true},
                                    (ss_bound){level->bounds.items[level->bounds.count - 1], false});
    }
}

const ss_plan *ss_facets_read_all(ss_query *query, ss_facets *facets)
{
    assume_keys(query, facets);
    const ss_facet_level *outermost = facets->levels.items;
    bool has_rest =
        facets->levels.count && ss_facet_level_omits_gaps(outermost) && outermost->profile->has_gaps;
    ss_facets rest = has_rest ? without_outermost(query, facets) : *facets;
    ss_plans reads = {0};
    SS_EACH (shard, facets->scan->source->shards) {
        ss_push(&query->arena, &reads, read_pages(query, facets, *shard));
        if (has_rest)
            ss_push(&query->arena, &reads, ss_facets_read(query, &rest, *shard, SS_STR("")));
    }
    return ss_plan_merge(query, reads, order_of(query, facets));
}
