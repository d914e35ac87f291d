/*
 * Narrows its input to the keys of each shard's best buckets, and fails with SS_INEXACT unless the wanted
 * rows come before every group that was left out.
 */
#include "engine/plan/top_groups.h"

#include "engine/core/keytable.h"
#include "engine/core/sort.h"
#include "engine/exec/operator.h"
#include "engine/plan/requests.h"
#include "engine/solr/ask.h"
#include "engine/solr/query/escape.h"
#include "engine/solr/query/literal.h"

#include <math.h>

enum { GROWTH = 40 };

/* Sums are added in another order here than on the shards. */
#define SLACK 1e-9

/* What the shards' lists tell of a group's total. */
typedef struct {
    double seen;   /* on the shards that list it */
    double margin; /* by how much that exceeds what those shards allow a group that they do not list */
} tally;

typedef struct {
    ss_op *op;
    const ss_top_groups *top;
    ss_arena arena;
    ss_keytable keys;
    SS_LIST(tally) tallies;
    ss_value bound; /* of the groups that are left out; null if there are none */
} candidates;

static const ss_value *ask(candidates *c, int64_t asked)
{
    const ss_top_groups *top = c->top;
    bool descending = c->op->plan->order.items[0].descending;
    const char *sort = top->by_key   ? descending ? "index desc" : "index asc"
                       : top->summed ? "total desc"
                                     : "count desc";
    ss_str total = top->summed
                       ? ss_sprintf(&c->arena, ",facet:{total:\"sum(%.*s)\"}", SS_FMT(top->summed->name))
                       : SS_STR("");
    ss_params params = ss_search_params(c->op->query, top->scan);
    ss_params_add(&c->arena, &params, "rows", SS_STR("0"));
    ss_params_add(&c->arena, &params, "json.facet",
                  ss_sprintf(&c->arena, "{best:{type:terms,field:\"%.*s\",limit:%lld,sort:\"%s\"%.*s}}",
                             SS_FMT(top->filter->field->name), (long long)asked, sort, SS_FMT(total)));
    return ss_ask_shards(&c->arena, &top->scan->source->shards, "select", &params);
}

static double total_of(const candidates *c, const ss_value *bucket)
{
    const ss_value *total = ss_get(bucket, c->top->summed ? "total" : "count");
    return ss_is_number(total) ? ss_as_double(total) : NAN;
}

static void add_buckets(candidates *c, const ss_value *buckets, bool is_cut)
{
    const ss_value *last = &buckets->items[buckets->len - 1];
    double unlisted = is_cut && !(total_of(c, last) < 0) ? total_of(c, last) : 0;
    for (uint32_t i = 0; i < buckets->len; i++) {
        uint32_t id = ss_keytable_add_one(&c->keys, ss_get(&buckets->items[i], "val"));
        if (id == c->tallies.count)
            ss_push(&c->arena, &c->tallies, (tally){0});
        c->tallies.items[id].seen += total_of(c, &buckets->items[i]);
        c->tallies.items[id].margin += total_of(c, &buckets->items[i]) - unlisted;
        ss_tick(c->op->query, 4);
    }
    if (!is_cut)
        return;
    if (!c->top->by_key)
        c->bound = ss_double(unlisted + (c->bound.type ? c->bound.number : 0));
    else if (!c->bound.type || ss_key_compare(c->op->plan->order.items, ss_get(last, "val"), &c->bound) < 0)
        c->bound = *ss_get(last, "val");
}

static int by_descending_number(const void *a, const void *b)
{
    ss_value first = ss_double(*(const double *)a), second = ss_double(*(const double *)b);
    return ss_value_compare(&second, &first);
}

/* What enough groups have reached already, unless other shards add negative sums to them. NaN if by key. */
static double reached_total(candidates *c)
{
    if (c->top->by_key || !c->bound.type)
        return NAN;
    double *seen = ss_new_array(&c->arena, double, c->tallies.count);
    for (size_t i = 0; i < c->tallies.count; i++)
        seen[i] = c->tallies.items[i].seen;
    ss_sort_items(c->op->query, seen, c->tallies.count, sizeof *seen, by_descending_number);
    return seen[c->top->wanted - 1];
}

/* A listed group that cannot reach the first rows is left out too, and raises the bound. */
static ss_values promising_keys(candidates *c, double reached)
{
    ss_values keys = {0};
    double unlisted = c->top->by_key ? 0 : c->bound.number;
    for (uint32_t id = 0; id < c->keys.count; id++) {
        double most = unlisted + c->tallies.items[id].margin;
        if (most + fabs(most) * 2 * SLACK < reached)
            c->bound.number = fmax(c->bound.number, most);
        else
            ss_push(&c->arena, &keys, *ss_keytable_key(&c->keys, id));
        ss_tick(c->op->query, 1);
    }
    return keys;
}

/* The documents without a key are a group too, which no bucket lists. */
static ss_str filter_for(candidates *c, ss_values keys)
{
    const ss_field *field = c->top->filter->field;
    ss_buffer gaps = {.query = c->op->query}, either = gaps;
    ss_put_text(&gaps, "+" SS_ALL_DOCUMENTS " -");
    ss_put_presence(&gaps, field);
    ss_put_text(&either, "{!bool cache=false should=");
    ss_put_quoted(&either, ss_keys_filter(&c->arena, field, keys.items, keys.count));
    ss_put_text(&either, " should=");
    ss_put_quoted(&either, ss_buffer_finish(&gaps, &c->arena));
    ss_put_char(&either, '}');
    return ss_buffer_finish(&either, &c->op->query->arena);
}

static bool are_first(const candidates *c, const ss_batch *batch)
{
    const ss_sort_key *order = c->op->plan->order.items;
    if (!c->bound.type)
        return true;
    if (!batch || batch->rows < c->top->wanted)
        return false;
    const ss_value *last = &ss_batch_column(batch, order->name)[c->top->wanted - 1];
    if (c->top->by_key)
        return last->type == c->bound.type && ss_key_compare(order, last, &c->bound) <= 0;
    return ss_is_number(last) && ss_as_double(last) > c->bound.number * (1 + SLACK);
}

static bool read_candidates(candidates *c, double reached, const ss_batch **batch)
{
    ss_op *op = c->op;
    c->top->filter->query = c->bound.type ? filter_for(c, promising_keys(c, reached)) : SS_STR("");
    ss_op_close(op->inputs[0]);
    op->inputs[0] = ss_op_open(op->query, op->plan->inputs.items[0]);
    *batch = op->inputs[0] ? ss_op_next(op->inputs[0]) : NULL;
    return are_first(c, *batch);
}

typedef enum { SETTLED, WORTH_MORE_BUCKETS, HOPELESS } outcome;

/* Leaves the first batch of the narrowed input in *batch. Only the last try is made against the odds. */
static outcome try_with(ss_op *op, int64_t asked, bool is_last, const ss_batch **batch)
{
    candidates c = {.op = op, .top = op->plan->top_groups, .arena = {.query = op->query}};
    ss_keytable_init(&c.keys, op->query, 1);
    const ss_value *answers = ask(&c, asked);
    for (size_t i = 0; answers && i < c.top->scan->source->shards.count; i++) {
        const ss_value *buckets = ss_get(ss_get(ss_get(&answers[i], "facets"), "best"), "buckets");
        if (buckets->type == SS_ARRAY && buckets->len)
            add_buckets(&c, buckets, buckets->len >= asked);
    }
    double reached = reached_total(&c);
    bool is_likely = isnan(reached) || reached > c.bound.number;
    bool is_exact = (is_last || is_likely) && read_candidates(&c, reached, batch);
    ss_keytable_free(&c.keys);
    ss_arena_free(&c.arena);
    if (is_exact)
        return SETTLED;
    /* Where the groups are much alike, more buckets lower the bound too slowly. */
    return !is_last && !ss_failed(op->query) && 2 * reached > c.bound.number ? WORTH_MORE_BUCKETS : HOPELESS;
}

static const ss_batch *next(ss_op *op)
{
    const ss_top_groups *top = op->plan->top_groups;
    const ss_batch *batch;
    if (op->inputs[0])
        return ss_op_next(op->inputs[0]);
    int64_t more = SS_MIN(top->first_asked * GROWTH, top->most_asked);
    outcome result = try_with(op, top->first_asked, top->by_key || more <= 2 * top->first_asked, &batch);
    if (result == WORTH_MORE_BUCKETS)
        result = try_with(op, more, true, &batch);
    if (result == SETTLED)
        return batch;
    return ss_refuse(op->query, SS_INEXACT, SS_NOWHERE, "the shards' best buckets do not settle the order");
}

const ss_op_class ss_top_groups_op = {.size = sizeof(ss_op), .opens_inputs_itself = true, .next = next};
