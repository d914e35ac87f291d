/*
 * Calls. Those with keywords among their arguments become plain ones:
 *
 *     SUBSTRING(s FROM 2 FOR 3)  ->  SUBSTRING(s, 2, 3)
 *     FLOOR(t TO DAY)            ->  DATE_TRUNC('DAY', t)
 */
#include "engine/core/number.h"
#include "engine/sql/parse/parser.h"

static bool parse_count(sql_parser *parser, int64_t *count)
{
    if (parser->token->kind != SQL_TOKEN_NUMBER || !ss_parse_int(parser->token->text, count))
        return sql_unexpected(parser, "a whole number");
    parser->token++;
    return true;
}

/* Of VARCHAR(length) and DECIMAL(precision, scale), keeps what changes a value. */
static bool parse_type_size(sql_parser *parser, sql_node *cast, bool has_scale)
{
    int64_t size = 0, scale = 0;
    if (!sql_accept(parser, "("))
        return true;
    if (!parse_count(parser, &size) || (has_scale && sql_accept(parser, ",") && !parse_count(parser, &scale)))
        return false;
    if (has_scale || cast->type == SS_SQL_VARCHAR)
        cast->value = ss_int(has_scale ? scale : size);
    return sql_expect(parser, ")");
}

bool sql_parse_type(sql_parser *parser, sql_node *cast)
{
    static const struct {
        const char *spelling;
        ss_sql_type type;
        bool has_scale;
    } types[] = {
        {"BOOLEAN", SS_SQL_BOOLEAN, false},
        {"BIGINT", SS_SQL_BIGINT, false},
        {"INTEGER", SS_SQL_BIGINT, false},
        {"INT", SS_SQL_BIGINT, false},
        {"SMALLINT", SS_SQL_BIGINT, false},
        {"TINYINT", SS_SQL_BIGINT, false},
        {"DOUBLE PRECISION", SS_SQL_DOUBLE, false},
        {"DOUBLE", SS_SQL_DOUBLE, false},
        {"FLOAT", SS_SQL_DOUBLE, false},
        {"REAL", SS_SQL_DOUBLE, false},
        {"DECIMAL", SS_SQL_DOUBLE, true},
        {"NUMERIC", SS_SQL_DOUBLE, true},
        {"DATE", SS_SQL_DATE, false},
        {"TIMESTAMP", SS_SQL_TIMESTAMP, false},
        {"VARCHAR", SS_SQL_VARCHAR, false},
        {"CHARACTER VARYING", SS_SQL_VARCHAR, false},
        {"CHARACTER", SS_SQL_VARCHAR, false},
        {"CHAR", SS_SQL_VARCHAR, false},
        {"TEXT", SS_SQL_VARCHAR, false},
    };
    for (size_t i = 0; i < SS_COUNT(types); i++) {
        if (sql_accept(parser, types[i].spelling)) {
            cast->type = types[i].type;
            if (!parse_type_size(parser, cast, types[i].has_scale))
                return false;
            if (cast->type == SS_SQL_TIMESTAMP && !sql_accept(parser, "WITH TIME ZONE"))
                sql_accept(parser, "WITHOUT TIME ZONE");
            return true;
        }
    }
    return sql_unexpected(parser, "BOOLEAN, BIGINT, INTEGER, DOUBLE, DECIMAL, DATE, TIMESTAMP or VARCHAR");
}

static bool parse_cast(sql_parser *parser, sql_node *call)
{
    call->kind = SQL_NODE_CAST;
    return sql_parse_argument(parser, &call->args) && sql_expect(parser, "AS") &&
           sql_parse_type(parser, call);
}

static bool parse_date(sql_parser *parser, sql_node *call)
{
    call->kind = SQL_NODE_CAST;
    call->type = SS_SQL_DATE;
    return sql_parse_argument(parser, &call->args);
}

static bool parse_unit(sql_parser *parser, sql_node *call)
{
    const sql_token *token = parser->token;
    if (token->kind != SQL_TOKEN_WORD && token->kind != SQL_TOKEN_STRING)
        return sql_unexpected(parser, "a unit of time");
    parser->token++;
    /* As JDBC and ODBC spell it. */
    size_t prefix = ss_str_starts(token->text, "SQL_TSI_") ? strlen("SQL_TSI_") : 0;
    ss_str unit = {token->text.data + prefix, token->text.len - prefix};
    ss_push(parser->arena, &call->args, sql_node_literal(parser, ss_string(unit), token->at));
    return true;
}

static bool parse_extract(sql_parser *parser, sql_node *call)
{
    return parse_unit(parser, call) && (sql_accept(parser, ",") || sql_expect(parser, "FROM")) &&
           sql_parse_argument(parser, &call->args);
}

static bool parse_unit_first(sql_parser *parser, sql_node *call)
{
    return parse_unit(parser, call) && sql_expect(parser, ",") && sql_parse_expressions(parser, &call->args);
}

static void swap_arguments(sql_node *call)
{
    const sql_node *first = call->args.items[0];
    call->args.items[0] = call->args.items[1];
    call->args.items[1] = first;
}

static bool parse_floor(sql_parser *parser, sql_node *call)
{
    if (!sql_parse_argument(parser, &call->args))
        return false;
    if (!sql_accept(parser, "TO"))
        return true;
    if (!parse_unit(parser, call))
        return false;
    call->name = ss_str_is(call->name, "FLOOR") ? SS_STR("DATE_TRUNC") : SS_STR("CEIL TO");
    swap_arguments(call);
    return true;
}

static bool parse_substring(sql_parser *parser, sql_node *call)
{
    if (!sql_parse_expressions(parser, &call->args))
        return false;
    if (call->args.count > 1 || !sql_accept(parser, "FROM"))
        return true;
    return sql_parse_argument(parser, &call->args) &&
           (!sql_accept(parser, "FOR") || sql_parse_argument(parser, &call->args));
}

static bool parse_position(sql_parser *parser, sql_node *call)
{
    const sql_node *part = sql_descend(parser) ? sql_parse_operand(parser) : NULL;
    parser->depth--;
    if (!part)
        return false;
    ss_push(parser->arena, &call->args, part);
    return (sql_accept(parser, ",") || sql_expect(parser, "IN")) && sql_parse_argument(parser, &call->args);
}

/* TRIM([BOTH | LEADING | TRAILING] [characters] FROM text) */
static bool parse_trim(sql_parser *parser, sql_node *call)
{
    if (sql_accept(parser, "LEADING"))
        call->name = SS_STR("LTRIM");
    else if (sql_accept(parser, "TRAILING"))
        call->name = SS_STR("RTRIM");
    else
        sql_accept(parser, "BOTH");
    sql_accept(parser, "FROM");
    if (!sql_parse_expressions(parser, &call->args))
        return false;
    if (call->args.count > 1 || !sql_accept(parser, "FROM"))
        return true;
    if (!sql_parse_argument(parser, &call->args))
        return false;
    swap_arguments(call);
    return true;
}

static bool parse_arguments(sql_parser *parser, sql_node *call, sql_modifiers *modifiers)
{
    static const struct {
        const char *names;
        bool (*parse)(sql_parser *parser, sql_node *call);
    } forms[] = {
        {"CAST", parse_cast},
        {"DATE", parse_date},
        {"EXTRACT", parse_extract},
        {"FLOOR CEIL CEILING", parse_floor},
        {"TIMESTAMPADD TIMESTAMPDIFF", parse_unit_first},
        {"SUBSTRING", parse_substring},
        {"POSITION", parse_position},
        {"TRIM", parse_trim},
    };
    for (size_t i = 0; i < SS_COUNT(forms); i++)
        if (ss_str_among(call->name, forms[i].names))
            return forms[i].parse(parser, call);
    modifiers->distinct = !sql_accept(parser, "ALL") && sql_accept(parser, "DISTINCT");
    return sql_sees(parser, ")") || sql_parse_expressions(parser, &call->args);
}

static bool parse_bound(sql_parser *parser, const ss_frame *frame, int64_t *bound)
{
    *bound = 0;
    if (sql_accept(parser, "CURRENT ROW"))
        return true;
    if (sql_accept(parser, "UNBOUNDED"))
        *bound = SS_UNBOUNDED;
    else if (frame->with_peers)
        return sql_unexpected(parser,
                              "UNBOUNDED or CURRENT ROW, since only a frame of ROWS takes a distance");
    else if (!parse_count(parser, bound))
        return false;
    *bound = SS_MIN(*bound, SS_UNBOUNDED);
    if (!sql_accept(parser, "PRECEDING"))
        return sql_accept(parser, "FOLLOWING") || sql_unexpected(parser, "PRECEDING or FOLLOWING");
    *bound = -*bound;
    return true;
}

static bool parse_frame(sql_parser *parser, ss_frame *frame)
{
    ss_position at = parser->token->at;
    frame->with_peers = sql_token_is(parser->token++, "RANGE");
    bool both = sql_accept(parser, "BETWEEN");
    if (!parse_bound(parser, frame, &frame->start) ||
        (both && !(sql_expect(parser, "AND") && parse_bound(parser, frame, &frame->end))))
        return false;
    if (frame->start > frame->end || frame->start == SS_UNBOUNDED || frame->end == -SS_UNBOUNDED)
        return ss_fail_at(parser->query, at, "this frame ends before it begins");
    return true;
}

static bool sees_frame(const sql_parser *parser)
{
    return sql_sees(parser, "ROWS") || sql_sees(parser, "RANGE");
}

sql_over *sql_parse_over(sql_parser *parser)
{
    sql_over *over = ss_new(parser->arena, sql_over);
    over->at = parser->token->at;
    if (!sql_accept(parser, "("))
        return sql_parse_name(parser, &over->base) ? over : NULL;
    if (sql_sees_name(parser) && !sql_sees(parser, "PARTITION BY") && !sees_frame(parser))
        over->base = parser->token++->text;
    if (sql_accept(parser, "PARTITION BY") && !sql_parse_expressions(parser, &over->partition))
        return NULL;
    if (sql_accept(parser, "ORDER BY") && !sql_parse_sort_items(parser, &over->order))
        return NULL;
    over->has_frame = sees_frame(parser);
    return (!over->has_frame || parse_frame(parser, &over->frame)) && sql_expect(parser, ")") ? over : NULL;
}

static bool parse_modifiers(sql_parser *parser, sql_modifiers *modifiers)
{
    if (sql_accept(parser, "WITHIN GROUP") &&
        !(sql_expect(parser, "( ORDER BY") && sql_parse_sort_items(parser, &modifiers->within_group) &&
          sql_expect(parser, ")")))
        return false;
    if (sql_accept(parser, "FILTER (") &&
        !(sql_expect(parser, "WHERE") && (modifiers->filter = sql_parse_expression(parser)) &&
          sql_expect(parser, ")")))
        return false;
    return !sql_accept(parser, "OVER") || (modifiers->over = sql_parse_over(parser));
}

static ss_str in_capitals(ss_arena *arena, ss_str word)
{
    char *capitals = ss_new_array(arena, char, word.len + 1);
    for (size_t i = 0; i < word.len; i++)
        capitals[i] = word.data[i] >= 'a' && word.data[i] <= 'z' ? word.data[i] - 'a' + 'A' : word.data[i];
    return (ss_str){capitals, word.len};
}

static ss_str standard_name(ss_str name)
{
    static const struct {
        const char *others, *name;
    } synonyms[] = {
        {"IFNULL NVL", "COALESCE"},
        {"SUBSTR", "SUBSTRING"},
        {"POW", "POWER"},
        {"DATE_PART", "EXTRACT"},
    };
    for (size_t i = 0; i < SS_COUNT(synonyms); i++)
        if (ss_str_among(name, synonyms[i].others))
            return ss_str_of(synonyms[i].name);
    return name;
}

const sql_node *sql_parse_call(sql_parser *parser)
{
    sql_node *call = sql_node_new(parser, SQL_NODE_CALL, parser->token->at);
    sql_modifiers *modifiers = ss_new(parser->arena, sql_modifiers);
    call->name = standard_name(in_capitals(parser->arena, parser->token->text));
    parser->token += 2;
    if (!parse_arguments(parser, call, modifiers) || !sql_expect(parser, ")") ||
        (call->kind == SQL_NODE_CALL && !parse_modifiers(parser, modifiers)))
        return NULL;
    if (modifiers->distinct || modifiers->filter || modifiers->within_group.count || modifiers->over)
        call->modifiers = modifiers;
    return call;
}
