/*
 * The scan of one table. A condition becomes a filter query where that is exact. A search that is not a whole
 * condition becomes a column, which the shard fills by testing each document against the query.
 */
#include "engine/solr/query/literal.h"
#include "engine/solr/query/search.h"
#include "engine/sql/lower/lower.h"

enum {
    MAX_SCANS = 1000,
    FEW_KEYS = 16, /* a longer IN goes as a list of keys, which costs the shard less than clauses */
};

typedef struct {
    ss_query *query;
    sql_query_writer writer;
    ss_scan scan;
    ss_buffer scored; /* the clauses of q, if the score is wanted */
    ss_projection projection;
    bool computes;
} scanner;

static bool has_search(ss_query *query, const sql_expr *condition)
{
    sql_columns reads = {0};
    sql_add_reads(query, condition, &reads);
    SS_EACH (column, reads)
        if ((*column)->search)
            return true;
    return false;
}

static bool add_keys_filter(scanner *s, const sql_expr *condition)
{
    if (!sql_is_call(condition, "IN"))
        return false;
    const sql_column *column = condition->args.items[0]->column;
    const ss_value *keys = &condition->args.items[1]->value;
    if (!column || !sql_is_filterable(column->field) || keys->len <= FEW_KEYS ||
        keys->len > ss_max_filter_keys(column->field))
        return false;
    ss_str filter = ss_keys_filter(&s->query->arena, column->field, keys->items, keys->len);
    ss_params_add(&s->query->arena, &s->scan.search, "fq", filter.len ? filter : SS_STR(SS_NO_DOCUMENTS));
    return true;
}

/* False if the condition must be tested here. As in Solr, every condition that goes adds to the score. */
static bool send(scanner *s, const sql_expr *condition)
{
    if (!s->query->optimize && !s->writer.scores && !has_search(s->query, condition))
        return false;
    if (add_keys_filter(s, condition))
        return true;
    if (!sql_can_write(&s->writer, condition))
        return false;
    ss_str clause = sql_write_condition(&s->writer, condition, true);
    if (s->writer.scores) {
        ss_put_text(&s->scored, s->scored.len ? " +" : "+");
        ss_put(&s->scored, clause);
    } else {
        ss_params_add(&s->query->arena, &s->scan.search, "fq", ss_uncached_filter(s->query, clause));
    }
    return true;
}

/* A column that says whether the search has this truth for each document. */
static const sql_expr *add_test(scanner *s, const sql_expr *search, bool truth)
{
    ss_arena *arena = &s->query->arena;
    const char *parameter = ss_sprintf(arena, "search%zu", s->scan.columns.count).data;
    ss_str clause = sql_write_condition(&s->writer, search, truth);
    const sql_column *test = sql_column_new(s->query, ss_str_of(parameter), SS_SQL_BOOLEAN, false);
    ss_params_add(arena, &s->scan.search, parameter, clause);
    ss_push(arena, &s->scan.columns,
            (ss_scan_column){test->name, NULL, ss_sprintf(arena, "exists(query($%s))", parameter)});
    if (s->writer.scores && truth) {
        ss_put_text(&s->scored, s->scored.len ? " " : "+" SS_ALL_DOCUMENTS "^=0 ");
        ss_put_text(&s->scored, "+(" SS_ALL_DOCUMENTS "^=0 OR ");
        ss_put(&s->scored, clause);
        ss_put_char(&s->scored, ')');
    }
    return sql_read(s->query, test, search->at);
}

static bool add_column(scanner *s, const sql_column *column)
{
    ss_query *query = s->query;
    const sql_expr *value = sql_read(query, column, column->at);
    if (column->search) {
        sql_exprs choices =
            SQL_ARGS(query, add_test(s, value, true), sql_constant(query, ss_bool(true), value->at),
                     add_test(s, value, false), sql_constant(query, ss_bool(false), value->at),
                     sql_constant(query, SS_NULL_VALUE, value->at));
        value = sql_typed_call(query, "CASE", choices, SS_SQL_BOOLEAN, value->at);
        s->computes = true;
    } else if (column->field && !sql_is_readable(column->field)) {
        return ss_fail_at(query, column->at,
                          "\"%.*s\" can only be searched: it is not stored, and has no docValues",
                          SS_BRIEF(column->field->name));
    } else {
        ss_push(&query->arena, &s->scan.columns,
                (ss_scan_column){column->name, column->field, column->field ? SS_STR("") : SS_STR("score")});
    }
    ss_push(&query->arena, &s->projection.outputs, (ss_output){column->name, sql_scalar(query, value)});
    return !ss_failed(query);
}

const ss_plan *sql_lower_scan(sql_lowering *lowering, const sql_table *table, sql_demand demand)
{
    ss_query *query = lowering->query;
    if (++lowering->scans > MAX_SCANS)
        return ss_refuse(query, SS_TOO_LARGE, table->at, "a statement may read tables at most %d times",
                         MAX_SCANS);
    sql_columns columns = sql_with_reads(query, demand.columns, demand.conditions);
    scanner s = {
        .query = query,
        .writer = {query, table, .scores = sql_columns_contain(query, &columns, table->score)},
        .scan = {.source = table->source, .limit = SS_NO_LIMIT},
        .scored = {.query = query},
    };
    sql_exprs local = {0};
    SS_EACH (condition, demand.conditions)
        if (!send(&s, *condition))
            ss_push(&query->arena, &local, *condition);
    columns = sql_with_reads(query, demand.columns, local);
    SS_EACH (column, columns)
        if (!add_column(&s, *column))
            return NULL;
    SS_EACH (column, demand.columns)
        s.scan.as_stored |= demand.limited && (*column)->many;
    if (s.scored.len)
        ss_params_add(&query->arena, &s.scan.search, "q", ss_buffer_finish(&s.scored, &query->arena));
    ss_plan *scan = ss_plan_scan(query, &s.scan);
    scan->position = table->at;
    if (ss_failed(query))
        return NULL;
    return sql_plan_filter(query, s.computes ? ss_plan_project(query, scan, &s.projection) : scan, local);
}
