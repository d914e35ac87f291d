/* FROM: tables, named queries, subqueries and joins. */
#include "engine/sql/bind/bind.h"

enum { MAX_JOINED = 64 };

typedef struct {
    const sql_relation *relation;
    sql_range *range;
} source;

static bool rename_outputs(ss_query *query, sql_outputs outputs, ss_strs names, ss_position at)
{
    if (names.count && names.count != outputs.count)
        return ss_fail_at(query, at, "found %zu names for %zu columns", names.count, outputs.count);
    for (size_t i = 0; i < outputs.count; i++)
        outputs.items[i].name = names.count ? names.items[i] : sql_output_name(query, outputs, i);
    return true;
}

static bool bind_derived(const sql_scope *scope, const sql_query *syntax, ss_strs names, source *out)
{
    sql_result result;
    if (!sql_bind_query(scope, syntax, &result))
        return false;
    out->relation = result.relation;
    out->range->outputs = result.outputs;
    return rename_outputs(scope->binder->query, result.outputs, names, syntax->at);
}

static const sql_scope *find_named_query(const sql_scope *scope, ss_str name)
{
    for (; scope; scope = scope->outer) {
        ss_tick(scope->binder->query, 1);
        if (scope->with && ss_str_equal_nocase(scope->with->name, name))
            break;
    }
    return scope;
}

static bool bind_metadata(ss_query *query, const sql_from *from, source *out)
{
    if (!(out->relation = sql_metadata_relation(query, from->path.items[from->path.count - 1], from->at)))
        return false;
    SS_EACH (column, out->relation->columns)
        ss_push(&query->arena, &out->range->outputs,
                (sql_output){(*column)->name->text, sql_read(query, *column, from->at)});
    return true;
}

/* Solr names its schema after its ZooKeeper, which differs from place to place: any name will do. */
static bool bind_table(const sql_scope *scope, const sql_from *from, source *out)
{
    ss_query *query = scope->binder->query;
    size_t parts = from->path.count;
    ss_str name = from->path.items[parts - 1];
    out->range->name = from->alias.len ? from->alias : name;
    const sql_scope *named = parts == 1 ? find_named_query(scope, name) : NULL;
    if (named)
        return bind_derived(named->outer, named->with->query, named->with->columns, out);
    if (parts > 1 && ss_str_is_nocase(from->path.items[parts - 2], "metadata"))
        return bind_metadata(query, from, out);
    sql_relation *scan = sql_relation_new(query, SQL_SCAN, NULL);
    out->relation = scan;
    scan->table = out->range->table = sql_open_table(query, name, from->at);
    return scan->table;
}

static bool check_names_differ(ss_query *query, const sql_range *left, const sql_range *right, ss_position at)
{
    const sql_range *twin = right->name.len ? sql_find_range(left, right->name) : NULL;
    if (twin && ss_str_equal(twin->name, right->name))
        return ss_fail_at(query, at, "FROM has \"%.*s\" twice; give one of them an alias",
                          SS_BRIEF(right->name));
    return !right->left || (check_names_differ(query, left, right->left, at) &&
                            check_names_differ(query, left, right->right, at));
}

static bool shared_names(ss_query *query, const sql_range *range, ss_position at, ss_strs *names)
{
    sql_outputs left = {0}, right = {0};
    if (!sql_add_range_outputs(query, range->left, at, &left) ||
        !sql_add_range_outputs(query, range->right, at, &right))
        return false;
    SS_EACH (output, left)
        if (sql_find_output(query, right, output->name, at))
            ss_push(&query->arena, names, output->name);
    return !ss_failed(query);
}

/* Adds an equality for each shared column, and the column itself to the range. */
static bool bind_using(const sql_scope *scope, const sql_from *from, sql_range *range, sql_exprs *conditions)
{
    ss_query *query = scope->binder->query;
    ss_strs names = from->using;
    if (from->natural && !shared_names(query, range, from->at, &names))
        return false;
    SS_EACH (name, names) {
        sql_node node = {.kind = SQL_NODE_NAME, .at = from->at, .path = {name, 1, 0}};
        sql_exprs sides =
            SQL_ARGS(query, sql_bind(&(sql_scope){.binder = scope->binder, .range = range->left}, &node),
                     sql_bind(&(sql_scope){.binder = scope->binder, .range = range->right}, &node));
        const sql_expr *equality = sql_predicate(query, "=", sides, from->at);
        const sql_expr *merged = from->keeps_left && from->keeps_right
                                     ? sql_call(query, "COALESCE", sides, from->at)
                                     : sides.items[from->keeps_right];
        if (!equality || !merged)
            return false;
        ss_push(&query->arena, conditions, equality);
        ss_push(&query->arena, &range->outputs, (sql_output){*name, merged});
    }
    return true;
}

static bool reads_from(ss_query *query, const sql_expr *expr, const sql_relation *side)
{
    sql_columns reads = {0};
    ss_check_stack(query);
    sql_add_reads(query, expr, &reads);
    if (expr->kind == SQL_SUBQUERY)
        sql_add_outer_columns(query, expr->subquery->relation, &reads);
    SS_EACH (column, reads)
        if (sql_provides(query, side, *column))
            return true;
    SS_EACH (arg, expr->args)
        if (sql_expr_has(query, *arg, SQL_SUBQUERY) && reads_from(query, *arg, side))
            return true;
    return false;
}

typedef struct {
    sql_stage left, right;
} join_sides;

/* Attaches each subquery that reads just one side to that side. */
static const sql_expr *attach_to_a_side(void *context, const sql_expr *expr)
{
    join_sides *sides = context;
    ss_query *query = sides->left.query;
    if (expr->kind == SQL_SUBQUERY && !reads_from(query, expr, sides->left.relation))
        return sql_attach_subqueries(&sides->right, expr);
    if (expr->kind == SQL_SUBQUERY && !reads_from(query, expr, sides->right.relation))
        return sql_attach_subqueries(&sides->left, expr);
    return sql_rewrite_args(query, expr, attach_to_a_side, sides);
}

static const sql_relation *outer_join(ss_query *query, ss_join_type type, const sql_relation *left,
                                      const sql_relation *right, const sql_expr *on)
{
    join_sides sides = {{.query = query, .relation = left}, {.query = query, .relation = right}};
    if (!on || !(on = attach_to_a_side(&sides, on)))
        return NULL;
    left = sql_stage_finish(&sides.left);
    right = sql_stage_finish(&sides.right);
    if (!sql_expr_has(query, on, SQL_SUBQUERY))
        return sql_join(query, type, left, right, SQL_ARGS(query, on));
    if (type == SS_JOIN_FULL)
        return ss_fail_at(query, on->at, "a subquery in the ON of a FULL JOIN may read only one side");
    return sql_apply(query, SS_JOIN_LEFT, left, sql_where(query, right, on), (sql_exprs){0});
}

static const sql_relation *join(const sql_scope *scope, const sql_from *from, const sql_relation *left,
                                const sql_relation *right, sql_range *range)
{
    ss_query *query = scope->binder->query;
    sql_scope inner = {.binder = scope->binder, .outer = scope->outer, .range = range, .clause = "ON"};
    sql_exprs conditions = {0};
    if (from->on)
        ss_push(&query->arena, &conditions, sql_bind_condition(&inner, from->on));
    else if (!bind_using(scope, from, range, &conditions))
        return NULL;
    if (!conditions.count)
        ss_push(&query->arena, &conditions, sql_constant(query, ss_bool(true), from->at));
    const sql_expr *on = sql_call(query, "AND", conditions, from->at);
    if (!from->keeps_left && !from->keeps_right)
        return sql_where(query, sql_join(query, SS_JOIN_INNER, left, right, (sql_exprs){0}), on);
    if (!from->keeps_left)
        return outer_join(query, SS_JOIN_LEFT, right, left, on);
    return outer_join(query, from->keeps_right ? SS_JOIN_FULL : SS_JOIN_LEFT, left, right, on);
}

static bool bind(const sql_scope *scope, const sql_from *from, size_t *joins, source *out)
{
    ss_query *query = scope->binder->query;
    *out = (source){.range = ss_new(&query->arena, sql_range)};
    out->range->name = from->alias;
    if (from->kind == SQL_FROM_TABLE)
        return bind_table(scope, from, out);
    if (from->kind == SQL_FROM_QUERY)
        return bind_derived(scope->outer, from->query, from->column_aliases, out);
    if (++*joins >= MAX_JOINED)
        return ss_fail_at(query, from->at, "FROM may join at most %d tables", MAX_JOINED);
    source left, right;
    if (!bind(scope, from->left, joins, &left) || !bind(scope, from->right, joins, &right) ||
        !check_names_differ(query, left.range, right.range, from->at))
        return false;
    out->range->left = left.range;
    out->range->right = right.range;
    out->relation = join(scope, from, left.relation, right.relation, out->range);
    return out->relation;
}

const sql_relation *sql_bind_from(sql_scope *scope, const sql_from *from)
{
    source whole;
    size_t joins = 0;
    if (!bind(scope, from, &joins, &whole))
        return NULL;
    scope->range = whole.range;
    return whole.relation;
}
