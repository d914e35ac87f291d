#include "engine/avatica/types.h"

#include "engine/core/date.h"
#include "engine/format/format.h"

/* Dates beyond about 270,000 years are no one's data, and arithmetic on them could overflow. */
#define MAX_DAYS INT64_C(100000000)

static const struct {
    const char *representation; /* in JSON; timestamps and dates travel as milliseconds and days */
    const char *java_class;
    int precision;
} types[] = {
    [SS_SQL_BOOLEAN] = {"BOOLEAN", "java.lang.Boolean", 1}, [SS_SQL_BIGINT] = {"LONG", "java.lang.Long", 19},
    [SS_SQL_DOUBLE] = {"DOUBLE", "java.lang.Double", 17},   [SS_SQL_DATE] = {"INTEGER", "java.sql.Date", 10},
    [SS_SQL_TIMESTAMP] = {"LONG", "java.sql.Timestamp", 3}, /* the driver prints this many decimals */
    [SS_SQL_VARCHAR] = {"STRING", "java.lang.String", 0},
};

static ss_sql_type known(ss_sql_type type)
{
    return type == SS_SQL_UNKNOWN ? SS_SQL_VARCHAR : type;
}

static const char *truth(bool flag)
{
    return flag ? "true" : "false";
}

static bool is_signed(ss_sql_type type)
{
    return type == SS_SQL_BIGINT || type == SS_SQL_DOUBLE;
}

ss_jdbc_type ss_jdbc_type_of(const ss_sql_result *column)
{
    ss_sql_type type = known(column->type);
    if (column->many)
        return (ss_jdbc_type){"ARRAY", SS_JDBC_ARRAY, 0};
    return (ss_jdbc_type){ss_sql_type_name(type), ss_sql_jdbc_type(type), types[type].precision};
}

static void put_text_member(ss_buffer *out, const char *name, ss_str text)
{
    ss_value value = ss_string(text);
    ss_put_format(out, ",\"%s\":", name);
    ss_put_json(out, &value);
}

static void put_type(ss_buffer *out, ss_sql_type type, bool many)
{
    if (many)
        ss_put_format(out,
                      "{\"type\":\"array\",\"id\":%d,\"name\":\"%s ARRAY\",\"rep\":\"ARRAY\",\"component\":",
                      SS_JDBC_ARRAY, ss_sql_type_name(type));
    ss_put_format(out, "{\"type\":\"scalar\",\"id\":%d,\"name\":\"%s\",\"rep\":\"%s\"}%s",
                  ss_sql_jdbc_type(type), ss_sql_type_name(type), types[type].representation,
                  many ? "}" : "");
}

static void put_column(ss_buffer *out, const ss_sql_result *column, size_t ordinal)
{
    ss_sql_type type = known(column->type);
    ss_put_format(
        out,
        "{\"ordinal\":%zu,\"nullable\":1,\"caseSensitive\":true,\"searchable\":true,\"readOnly\":true,"
        "\"signed\":%s,\"displaySize\":-1,\"precision\":%d,\"scale\":0,\"catalogName\":\"\","
        "\"schemaName\":\"\",\"columnClassName\":\"%s\"",
        ordinal, truth(is_signed(type)), ss_jdbc_type_of(column).precision,
        column->many ? "java.sql.Array" : types[type].java_class);
    put_text_member(out, "label", column->name->text);
    put_text_member(out, "columnName", column->field.len ? column->field : column->name->text);
    put_text_member(out, "tableName", column->table);
    ss_put_text(out, ",\"type\":");
    put_type(out, type, column->many);
    ss_put_char(out, '}');
}

static void put_parameter(ss_buffer *out, ss_sql_type type, size_t number)
{
    ss_put_format(out,
                  "{\"name\":\"?%zu\",\"signed\":%s,\"precision\":%d,\"scale\":0,\"parameterType\":%d,"
                  "\"typeName\":\"%s\",\"className\":\"%s\"}",
                  number, truth(is_signed(type)), types[type].precision, ss_sql_jdbc_type(type),
                  ss_sql_type_name(type), types[type].java_class);
}

void ss_put_avatica_signature(ss_buffer *out, const ss_sql_signature *signature, ss_str sql)
{
    ss_put_text(out, "{\"statementType\":\"SELECT\",\"cursorFactory\":{\"style\":\"LIST\"}");
    put_text_member(out, "sql", sql);
    ss_put_text(out, ",\"columns\":[");
    for (size_t i = 0; i < signature->columns.count; i++) {
        ss_put_text(out, i ? "," : "");
        put_column(out, &signature->columns.items[i], i);
        ss_tick(out->query, 32);
    }
    ss_put_text(out, "],\"parameters\":[");
    for (size_t i = 0; i < signature->parameters.count; i++) {
        ss_put_text(out, i ? "," : "");
        put_parameter(out, known(signature->parameters.items[i]), i + 1);
        ss_tick(out->query, 16);
    }
    ss_put_text(out, "]}");
}

static void put_scalar(ss_buffer *out, ss_sql_type type, ss_value value)
{
    if (value.type == SS_DATE && type == SS_SQL_TIMESTAMP)
        value = ss_int(value.integer);
    else if (value.type == SS_DATE && type == SS_SQL_DATE)
        value = ss_int(ss_floor_div(value.integer, SS_MS_PER_DAY));
    ss_put_json(out, &value);
}

void ss_put_avatica_value(ss_buffer *out, const ss_sql_result *column, const ss_value *value)
{
    if (!column->many || value->type == SS_NULL) {
        put_scalar(out, column->type, *value);
        return;
    }
    ss_value list = ss_is_list(value) ? *value : ss_array(value, 1);
    ss_put_char(out, '[');
    for (uint32_t i = 0; i < list.len; i++) {
        if (i)
            ss_put_char(out, ',');
        put_scalar(out, column->type, ss_item(&list, i));
        ss_tick(out->query, 1);
    }
    ss_put_char(out, ']');
}

static bool is_within(const ss_value *value, int64_t limit)
{
    return value->type == SS_INT && value->integer >= -limit && value->integer <= limit;
}

/* False if `value` is not of that type, or SQL has no such type. */
static bool convert(ss_str type, ss_value *value)
{
    if (ss_str_starts(type, "PRIMITIVE_"))
        type = ss_str_slice(type, strlen("PRIMITIVE_"), type.len);

    if (ss_str_among(type, "STRING CHARACTER CHAR"))
        return value->type == SS_STRING;
    if (ss_str_is(type, "BOOLEAN"))
        return value->type == SS_BOOL;
    if (ss_str_among(type, "BYTE SHORT INTEGER INT LONG"))
        return value->type == SS_INT;
    if (ss_str_is(type, "NUMBER"))
        return ss_is_number(value);

    if (ss_str_among(type, "FLOAT DOUBLE") && ss_is_number(value))
        *value = ss_double(ss_as_double(value));
    else if (ss_str_among(type, "JAVA_SQL_TIMESTAMP JAVA_UTIL_DATE") &&
             is_within(value, MAX_DAYS * SS_MS_PER_DAY))
        *value = ss_date(value->integer);
    else if (ss_str_is(type, "JAVA_SQL_DATE") && is_within(value, MAX_DAYS))
        *value =
            (ss_value){.type = SS_DATE, .flags = SS_DATE_ONLY, .integer = value->integer * SS_MS_PER_DAY};
    else
        return false;
    return true;
}

bool ss_read_avatica_parameters(ss_query *query, const ss_value *typed_values, ss_values *values)
{
    for (uint32_t i = 0; i < typed_values->len; i++) {
        const ss_value *typed = &typed_values->items[i], *type = ss_get(typed, "type");
        ss_value value = *ss_get(typed, "value");
        if (typed->type == SS_NULL)
            return ss_fail(query, "parameter %u is not set", i + 1);
        if (type->type != SS_STRING)
            return ss_fail(query, "parameter %u must be an object with a \"type\" and a \"value\"", i + 1);
        if (value.type != SS_NULL && !convert(ss_as_str(type), &value))
            return ss_fail(query, "parameter %u: %s cannot be bound as %.*s", i + 1,
                           ss_value_describe(query, &value), SS_BRIEF(ss_as_str(type)));
        ss_push(&query->arena, values, value);
        ss_tick(query, 16);
    }
    return true;
}
