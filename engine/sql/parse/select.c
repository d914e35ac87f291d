/* One SELECT, from its list of columns to its WINDOW clause. */
#include "engine/sql/parse/parser.h"

/* Each set reads the input once more. */
enum { MAX_GROUPING_SETS = 256 };

static sql_from *new_from(sql_parser *parser, sql_from_kind kind)
{
    sql_from *from = ss_new(parser->arena, sql_from);
    from->kind = kind;
    from->at = parser->token->at;
    return from;
}

static bool parse_table_name(sql_parser *parser, ss_strs *path)
{
    do {
        ss_str part;
        if (!sql_parse_name(parser, &part))
            return false;
        ss_push(parser->arena, path, part);
    } while (sql_accept(parser, "."));
    return true;
}

static const sql_from *parse_table(sql_parser *parser)
{
    bool is_query = sql_sees_subquery(parser);
    if (!is_query && sql_accept(parser, "(")) {
        const sql_from *joined = sql_parse_from(parser);
        return joined && sql_expect(parser, ")") ? joined : NULL;
    }
    sql_from *from = new_from(parser, is_query ? SQL_FROM_QUERY : SQL_FROM_TABLE);
    if (is_query ? !(from->query = sql_parse_subquery(parser)) : !parse_table_name(parser, &from->path))
        return NULL;
    if (!sql_parse_alias(parser, &from->alias))
        return NULL;
    if (is_query && from->alias.len && sql_sees(parser, "(") &&
        !sql_parse_names(parser, &from->column_aliases))
        return NULL;
    return from;
}

static bool parse_join_condition(sql_parser *parser, sql_from *join)
{
    if (sql_accept(parser, "USING"))
        return sql_parse_names(parser, &join->using);
    if (!sql_accept(parser, "ON"))
        return sql_unexpected(parser, "ON or USING");
    return (join->on = sql_parse_expression(parser));
}

static const sql_from *parse_joins(sql_parser *parser)
{
    for (const sql_from *left = parse_table(parser); left;) {
        const sql_token *start = parser->token;
        sql_from *join = new_from(parser, SQL_FROM_JOIN);
        bool cross = sql_accept(parser, "CROSS");
        join->natural = !cross && sql_accept(parser, "NATURAL");
        if (!cross && !sql_accept(parser, "INNER")) {
            bool full = sql_accept(parser, "FULL");
            join->keeps_left = full || sql_accept(parser, "LEFT");
            join->keeps_right = full || (!join->keeps_left && sql_accept(parser, "RIGHT"));
            if (join->keeps_left || join->keeps_right)
                sql_accept(parser, "OUTER");
        }
        if (parser->token == start && !sql_sees(parser, "JOIN"))
            return left;
        if (!sql_expect(parser, "JOIN") || !(join->right = parse_table(parser)) ||
            (!cross && !join->natural && !parse_join_condition(parser, join)))
            return NULL;
        join->left = left;
        left = join;
    }
    return NULL;
}

const sql_from *sql_parse_from(sql_parser *parser)
{
    ss_check_stack(parser->query);
    const sql_from *left = parse_joins(parser);
    while (left && sql_accept(parser, ",")) {
        sql_from *join = new_from(parser, SQL_FROM_JOIN);
        join->left = left;
        join->right = parse_joins(parser);
        left = join->right ? join : NULL;
    }
    return left;
}

static bool add_set(sql_parser *parser, sql_grouping_sets *sets, sql_nodes first, sql_nodes second)
{
    if (sets->count == MAX_GROUPING_SETS)
        return ss_fail_at(parser->query, parser->token->at, "GROUP BY may have at most %d grouping sets",
                          MAX_GROUPING_SETS);
    sql_nodes set = ss_list_copy(first);
    SS_EACH (key, second)
        ss_push(parser->arena, &set, *key);
    ss_tick(parser->query, set.count);
    ss_push(parser->arena, sets, set);
    return true;
}

/* Every union of a set of `sets` with one of `others`. */
static bool combine(sql_parser *parser, sql_grouping_sets *sets, sql_grouping_sets others)
{
    sql_grouping_sets combined = {0};
    SS_EACH (set, *sets)
        SS_EACH (other, others)
            if (!add_set(parser, &combined, *set, *other))
                return false;
    *sets = combined;
    return true;
}

/* One key, or any number of them in parentheses. */
static bool parse_keys(sql_parser *parser, sql_nodes *keys)
{
    if (sql_accept(parser, "( )"))
        return true;
    if (!sql_parse_argument(parser, keys))
        return false;
    if (keys->items[0]->kind == SQL_NODE_LIST)
        *keys = keys->items[0]->args;
    return true;
}

static bool parse_rollup(sql_parser *parser, bool cube, sql_grouping_sets *sets)
{
    sql_nodes none = {0};
    add_set(parser, sets, none, none);
    do {
        sql_nodes keys = {0};
        if (!parse_keys(parser, &keys))
            return false;
        if (cube ? !combine(parser, sets, (sql_grouping_sets){(sql_nodes[]){keys, none}, 2, 0})
                 : !add_set(parser, sets, sets->items[sets->count - 1], keys))
            return false;
    } while (sql_accept(parser, ","));
    return sql_expect(parser, ")");
}

static bool parse_grouping_element(sql_parser *parser, sql_grouping_sets *sets)
{
    ss_check_stack(parser->query);
    bool cube = sql_accept(parser, "CUBE (");
    if (cube || sql_accept(parser, "ROLLUP ("))
        return parse_rollup(parser, cube, sets);
    sql_nodes keys = {0};
    if (!sql_accept(parser, "GROUPING SETS ("))
        return parse_keys(parser, &keys) && add_set(parser, sets, keys, (sql_nodes){0});
    do {
        sql_grouping_sets inner = {0};
        if (!parse_grouping_element(parser, &inner))
            return false;
        SS_EACH (set, inner)
            if (!add_set(parser, sets, *set, keys))
                return false;
    } while (sql_accept(parser, ","));
    return sql_expect(parser, ")");
}

static bool parse_group_by(sql_parser *parser, sql_grouping_sets *sets)
{
    ss_push(parser->arena, sets, (sql_nodes){0});
    do {
        sql_grouping_sets element = {0};
        if (!parse_grouping_element(parser, &element) || !combine(parser, sets, element))
            return false;
    } while (sql_accept(parser, ","));
    return true;
}

static bool parse_windows(sql_parser *parser, sql_select *select)
{
    do {
        ss_str name;
        sql_over *over =
            sql_parse_name(parser, &name) && sql_expect(parser, "AS") ? sql_parse_over(parser) : NULL;
        if (!over)
            return false;
        over->name = name;
        ss_push(parser->arena, &select->windows, over);
    } while (sql_accept(parser, ","));
    return true;
}

bool sql_parse_select(sql_parser *parser, sql_select *select)
{
    select->distinct = !sql_accept(parser, "ALL") && sql_accept(parser, "DISTINCT");
    do {
        sql_select_item item = {.value = sql_parse_expression(parser)};
        if (!item.value || (item.value->kind != SQL_NODE_STAR && !sql_parse_alias(parser, &item.alias)))
            return false;
        ss_push(parser->arena, &select->items, item);
    } while (sql_accept(parser, ","));
    return (!sql_accept(parser, "FROM") || (select->from = sql_parse_from(parser))) &&
           (!sql_accept(parser, "WHERE") || (select->where = sql_parse_expression(parser))) &&
           (!sql_accept(parser, "GROUP") ||
            (sql_expect(parser, "BY") && parse_group_by(parser, &select->groups))) &&
           (!sql_accept(parser, "HAVING") || (select->having = sql_parse_expression(parser))) &&
           (!sql_accept(parser, "WINDOW") || parse_windows(parser, select));
}
