/* A union: each branch is asked for the same, in its own terms. */
#include "engine/sql/lower/lower.h"

typedef struct {
    ss_query *query;
    const sql_relation *united;
    const sql_branch *branch;
} translation;

static const sql_expr *value_in_branch(const translation *t, const sql_column *column)
{
    ss_tick(t->query, 1 + t->united->columns.count / 32);
    SS_EACH (own, t->united->columns)
        if (*own == column)
            return t->branch->values.items[own - t->united->columns.items];
    return sql_search_on(t->query, column, value_in_branch(t, sql_subject(column)));
}

static const sql_expr *translate(void *context, const sql_expr *expr)
{
    const translation *t = context;
    return expr->column ? value_in_branch(t, expr->column)
                        : sql_rewrite_args(t->query, expr, translate, context);
}

static const ss_plan *lower_branch(sql_lowering *lowering, translation *t, sql_demand demand)
{
    sql_definitions outputs = {0};
    SS_EACH (column, demand.columns)
        ss_push(&t->query->arena, &outputs, (sql_definition){*column, value_in_branch(t, *column)});
    if (ss_failed(t->query) || !sql_rewrite_all(t->query, &demand.conditions, translate, t))
        return NULL;
    return sql_lower_exactly(lowering, t->branch->relation, outputs, demand);
}

/* False unless each branch is one row of constants, as in VALUES. */
static bool constant_rows(ss_query *query, const sql_relation *united, sql_columns columns, ss_values *rows)
{
    SS_EACH (branch, united->branches) {
        ss_value *row = ss_new_array(&query->arena, ss_value, columns.count);
        translation t = {query, united, branch};
        for (size_t i = 0; i < columns.count; i++) {
            const sql_expr *value = value_in_branch(&t, columns.items[i]);
            if (!value || value->kind != SQL_CONSTANT)
                return false;
            row[i] = value->value;
        }
        const sql_relation *source = branch->relation;
        if ((source->kind == SQL_PROJECT ? source->input : source)->kind != SQL_UNIT)
            return false;
        ss_push(&query->arena, rows, ss_array(row, columns.count));
        ss_tick(query, 2);
    }
    return true;
}

const ss_plan *sql_plan_rows(ss_query *query, sql_columns columns, ss_values rows)
{
    ss_projection renaming = {0};
    for (size_t i = 0; i < columns.count; i++) {
        const ss_name *place = ss_intern(query, ss_sprintf(&query->arena, "#%zu", i + 1));
        ss_push(&query->arena, &renaming.outputs,
                (ss_output){columns.items[i]->name, ss_scalar_column(query, place)});
    }
    ss_values tuples = {0};
    SS_EACH (row, rows) {
        ss_entry *entries = ss_new_array(&query->arena, ss_entry, columns.count);
        for (size_t i = 0; i < columns.count; i++)
            entries[i] = (ss_entry){renaming.outputs.items[i].value->column->text, row->items[i]};
        ss_push(&query->arena, &tuples, ss_tuple(entries, columns.count));
        ss_tick(query, 1 + columns.count);
    }
    const ss_plan *values = ss_plan_values(query, tuples);
    return columns.count ? ss_plan_project(query, values, &renaming) : values;
}

const ss_plan *sql_lower_union(sql_lowering *lowering, const sql_relation *united, sql_demand demand)
{
    ss_query *query = lowering->query;
    sql_columns columns = sql_with_reads(query, demand.columns, demand.conditions);
    ss_values rows = {0};
    if (constant_rows(query, united, columns, &rows))
        return sql_plan_filter(query, sql_plan_rows(query, columns, rows), demand.conditions);
    ss_plans branches = {0};
    SS_EACH (branch, united->branches)
        ss_push(&query->arena, &branches,
                lower_branch(lowering, &(translation){query, united, branch}, demand));
    return branches.count == 1 ? branches.items[0] : ss_plan_concat(query, branches);
}
