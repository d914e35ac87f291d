/*
 * What a name means. Each query is tried from the innermost outwards: its columns as spelled, its columns in
 * any case, then its aliases. `score` and `_query_` come last of all.
 */
#include "engine/sql/bind/bind.h"

typedef enum { AS_SPELLED, IN_ANY_CASE, OF_A_SEARCH, OF_ANY_TABLE } matching;

typedef struct {
    ss_query *query;
    ss_str name;
    ss_position at;
    matching how;
    const sql_expr *found;
} lookup;

static bool matches(const lookup *search, ss_str name)
{
    ss_tick(search->query, 1);
    return search->how == AS_SPELLED ? ss_str_equal(search->name, name)
                                     : search->how == IN_ANY_CASE && ss_str_equal_nocase(search->name, name);
}

static void offer(lookup *search, const sql_expr *value)
{
    if (search->found && !sql_expr_equal(search->query, search->found, value))
        ss_fail_at(search->query, search->at,
                   "the column \"%.*s\" is ambiguous; put its table's name before it",
                   SS_BRIEF(search->name));
    search->found = value->column ? sql_read(search->query, value->column, search->at) : value;
}

static void offer_field(lookup *search, sql_table *table, const ss_field *field)
{
    if (field)
        offer(search,
              sql_read(search->query, sql_field_column(search->query, table, field, search->at), search->at));
}

static void look_in_table(lookup *search, sql_table *table)
{
    ss_query *query = search->query;
    if (search->how == AS_SPELLED) {
        offer_field(search, table, ss_source_find_field(query, table->source, search->name));
    } else if (search->how == IN_ANY_CASE) {
        SS_EACH (field, table->declared)
            if (matches(search, (*field)->name))
                offer_field(search, table, *field);
    } else if (ss_str_is_nocase(search->name, "score") &&
               (table->is_searched || search->how == OF_ANY_TABLE)) {
        offer(search, sql_read(query, sql_score_column(query, table), search->at));
    } else if (ss_str_is(search->name, "_query_")) {
        offer_field(search, table, &sql_query_field);
    }
}

static bool look_in_outputs(lookup *search, sql_outputs outputs)
{
    bool found = false;
    for (size_t i = 0; i < outputs.count; i++) {
        if (matches(search, outputs.items[i].name)) {
            offer(search, outputs.items[i].value);
            found = true;
        }
    }
    return found;
}

static void look_in_range(lookup *search, const sql_range *range)
{
    ss_check_stack(search->query);
    if (!range || look_in_outputs(search, range->outputs))
        return;
    if (range->table)
        look_in_table(search, range->table);
    look_in_range(search, range->left);
    look_in_range(search, range->right);
}

/* Tries the way `first` and the one after it. */
static const sql_expr *find(ss_query *query, const sql_range *range, ss_str name, ss_position at,
                            matching first)
{
    lookup search = {query, name, at, first, NULL};
    for (; !search.found && search.how <= first + 1; search.how++)
        look_in_range(&search, range);
    return ss_failed(query) ? NULL : search.found;
}

const sql_expr *sql_find_in_range(ss_query *query, const sql_range *range, ss_str name, ss_position at)
{
    return find(query, range, name, at, AS_SPELLED);
}

const sql_expr *sql_find_output(ss_query *query, sql_outputs outputs, ss_str name, ss_position at)
{
    return sql_find_in_range(query, &(sql_range){.outputs = outputs}, name, at);
}

static const sql_range *find_range(const sql_range *range, ss_str name, bool any_case)
{
    if (!range || (any_case ? ss_str_equal_nocase(range->name, name) : ss_str_equal(range->name, name)))
        return range;
    const sql_range *found = find_range(range->left, name, any_case);
    return found ? found : find_range(range->right, name, any_case);
}

const sql_range *sql_find_range(const sql_range *range, ss_str name)
{
    const sql_range *found = find_range(range, name, false);
    return found ? found : find_range(range, name, true);
}

static void offer_range_names(ss_nearest *nearest, const sql_range *range)
{
    for (; range; range = range->left) {
        if (range->name.len)
            ss_nearest_offer(nearest, range->name);
        offer_range_names(nearest, range->right);
    }
}

static const sql_range *named_range(const sql_scope *scope, ss_str name, ss_position at)
{
    ss_query *query = scope->binder->query;
    ss_nearest nearest = {.wrong = name};
    for (const sql_scope *level = scope; level; level = level->outer) {
        const sql_range *range = sql_find_range(level->range, name);
        ss_tick(query, 8);
        if (range)
            return range;
    }
    for (; scope; scope = scope->outer)
        offer_range_names(&nearest, scope->range);
    return ss_fail_at(query, at, "unknown table \"%.*s\"%s", SS_BRIEF(name),
                      ss_nearest_hint(query, &nearest));
}

static bool is_key(ss_query *query, const sql_exprs *keys, const sql_expr *expr)
{
    SS_EACH (key, *keys)
        if (sql_expr_equal(query, *key, expr))
            return true;
    return false;
}

static const sql_expr *find_in_scopes(const sql_scope *scope, ss_str name, ss_position at)
{
    ss_query *query = scope->binder->query;
    const sql_expr *found = sql_find_in_range(query, scope->range, name, at);
    if (!found || (scope->group_keys && !is_key(query, scope->group_keys, found))) {
        const sql_expr *alias = sql_find_output(query, scope->aliases, name, at);
        found = alias ? alias : found;
    }
    for (const sql_scope *outer = scope->outer; outer && !found; outer = outer->outer)
        found = sql_find_in_range(query, outer->range, name, at);
    for (; scope && !found; scope = scope->outer)
        found = find(query, scope->range, name, at, OF_A_SEARCH);
    return ss_failed(query) ? NULL : found;
}

static void offer_outputs(ss_query *query, ss_nearest *nearest, sql_outputs outputs)
{
    SS_EACH (output, outputs) {
        if (output->name.len)
            ss_nearest_offer(nearest, output->name);
        ss_tick(query, 64);
    }
}

/* The field may have been added a moment ago, so this looks at each schema again. */
static void review(ss_query *query, const sql_range *range, ss_nearest *nearest)
{
    for (; range && !ss_failed(query); range = range->left) {
        if (range->table && ss_refresh_schemas(query, range->table->source)) {
            range->table->declared = ss_source_fields(query, range->table->source);
            SS_EACH (field, range->table->declared) {
                ss_nearest_offer(nearest, (*field)->name);
                ss_tick(query, 64);
            }
        }
        offer_outputs(query, nearest, range->outputs);
        review(query, range->right, nearest);
    }
}

const sql_expr *sql_resolve(const sql_scope *scope, const sql_node *node)
{
    ss_query *query = scope->binder->query;
    ss_str name = node->path.items[node->path.count - 1];
    sql_scope qualified = {.binder = scope->binder};
    if (node->path.count > 1) {
        if (!(qualified.range = named_range(scope, node->path.items[node->path.count - 2], node->at)))
            return NULL;
        scope = &qualified;
    }
    const sql_expr *found = find_in_scopes(scope, name, node->at);
    if (found || ss_failed(query))
        return found;
    ss_nearest nearest = {.wrong = name};
    for (const sql_scope *level = scope; level; level = level->outer)
        review(query, level->range, &nearest);
    offer_outputs(query, &nearest, scope->aliases);
    found = find_in_scopes(scope, name, node->at);
    return found ? found
                 : ss_fail_at(query, node->at, "unknown column \"%.*s\"%s", SS_BRIEF(name),
                              ss_nearest_hint(query, &nearest));
}

static bool add_fields(ss_query *query, sql_table *table, ss_position at, sql_outputs *outputs)
{
    ss_fields fields;
    if (!sql_star_fields(query, table->source, &fields))
        return false;
    SS_EACH (field, fields)
        ss_push(
            &query->arena, outputs,
            (sql_output){(*field)->name, sql_read(query, sql_field_column(query, table, *field, at), at)});
    if (table->is_searched && !ss_source_find_field(query, table->source, SS_STR("score")))
        ss_push(&query->arena, outputs,
                (sql_output){SS_STR("score"), sql_read(query, sql_score_column(query, table), at)});
    return true;
}

bool sql_add_range_outputs(ss_query *query, const sql_range *range, ss_position at, sql_outputs *outputs)
{
    if (range->table)
        return add_fields(query, range->table, at, outputs);
    SS_EACH (output, range->outputs)
        ss_push(&query->arena, outputs, *output);
    sql_outputs sides = {0};
    if (range->left && !(sql_add_range_outputs(query, range->left, at, &sides) &&
                         sql_add_range_outputs(query, range->right, at, &sides)))
        return false;
    SS_EACH (output, sides)
        if (!sql_find_output(query, range->outputs, output->name, at))
            ss_push(&query->arena, outputs, *output);
    ss_tick(query, outputs->count);
    return !ss_failed(query);
}

bool sql_expand_star(const sql_scope *scope, const sql_node *star, sql_outputs *outputs)
{
    ss_query *query = scope->binder->query;
    const sql_range *range = scope->range;
    if (star->path.count && !(range = named_range(scope, star->path.items[star->path.count - 1], star->at)))
        return false;
    if (!range)
        return ss_fail_at(query, star->at, "* needs a FROM");
    return sql_add_range_outputs(query, range, star->at, outputs);
}

ss_str sql_output_name(ss_query *query, sql_outputs outputs, size_t index)
{
    ss_str name = outputs.items[index].name;
    return name.len ? name : ss_sprintf(&query->arena, "EXPR$%zu", index);
}
