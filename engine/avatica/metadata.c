#include "engine/avatica/metadata.h"

#include "engine/avatica/types.h"

enum { NULLABLE = 1, SEARCHABLE = 3 }; /* DatabaseMetaData's constants */

/* `columns` is a list of names. One that starts with # holds numbers, with ? booleans, and any other text. */
static const ss_plan *table_of(ss_query *query, const char *columns, ss_values rows,
                               ss_sql_signature *signature)
{
    for (ss_str rest = ss_str_of(columns), name; ss_str_split(&rest, ' ', &name);) {
        ss_sql_type type = name.data[0] == '#'   ? SS_SQL_BIGINT
                           : name.data[0] == '?' ? SS_SQL_BOOLEAN
                                                 : SS_SQL_VARCHAR;
        name = ss_str_slice(name, type != SS_SQL_VARCHAR, name.len);
        ss_push(&query->arena, &signature->columns,
                (ss_sql_result){.name = ss_intern(query, name), .type = type});
    }
    return ss_plan_values(query, rows);
}

static void add_row(ss_query *query, ss_values *rows, const ss_entry *entries, size_t count)
{
    ss_value row = ss_tuple(entries, count);
    ss_push(&query->arena, rows, ss_value_copy(&query->arena, &row));
}

/* Columns that a row does not name are null. */
#define ADD_ROW(query, rows, ...)                                                                            \
    add_row(query, rows, (ss_entry[]){__VA_ARGS__}, SS_COUNT(((ss_entry[]){__VA_ARGS__})))

static ss_value text(const char *characters)
{
    return ss_string(ss_str_of(characters));
}

static ss_str glob_of(ss_query *query, ss_str pattern)
{
    ss_buffer glob = {.query = query};
    for (size_t i = 0; i < pattern.len; i++) {
        char c = pattern.data[i];
        if (c == '\\' && i + 1 < pattern.len)
            c = pattern.data[++i];
        else if (c == '%' || c == '_')
            c = c == '%' ? '*' : '?';
        ss_put_char(&glob, c);
    }
    return ss_buffer_finish(&glob, &query->arena);
}

static bool wants_schema(ss_query *query, const ss_metadata_filter *filter)
{
    return ss_str_glob(glob_of(query, filter->schema), SS_STR(SS_SQL_SCHEMA));
}

static bool find_tables(ss_query *query, const ss_metadata_filter *filter, ss_strs *tables)
{
    ss_strs all = {0};
    ss_str glob = glob_of(query, filter->table);
    if (filter->other_types_only || !wants_schema(query, filter))
        return true;
    if (!ss_list_collections(query, &all))
        return false;
    SS_EACH (name, all) {
        if (ss_str_glob(glob, *name))
            ss_push(&query->arena, tables, *name);
        ss_tick(query, glob.len);
    }
    return true;
}

const ss_plan *ss_metadata_catalogs(ss_query *query, const ss_metadata_filter *filter,
                                    ss_sql_signature *signature)
{
    (void)filter;
    return table_of(query, "TABLE_CAT", (ss_values){0}, signature);
}

const ss_plan *ss_metadata_schemas(ss_query *query, const ss_metadata_filter *filter,
                                   ss_sql_signature *signature)
{
    ss_values rows = {0};
    if (wants_schema(query, filter))
        ADD_ROW(query, &rows, {SS_STR("TABLE_SCHEM"), text(SS_SQL_SCHEMA)});
    return table_of(query, "TABLE_SCHEM TABLE_CATALOG", rows, signature);
}

const ss_plan *ss_metadata_table_types(ss_query *query, const ss_metadata_filter *filter,
                                       ss_sql_signature *signature)
{
    (void)filter;
    ss_values rows = {0};
    ADD_ROW(query, &rows, {SS_STR("TABLE_TYPE"), text("TABLE")});
    return table_of(query, "TABLE_TYPE", rows, signature);
}

const ss_plan *ss_metadata_tables(ss_query *query, const ss_metadata_filter *filter,
                                  ss_sql_signature *signature)
{
    ss_strs tables = {0};
    ss_values rows = {0};
    if (!find_tables(query, filter, &tables))
        return NULL;
    SS_EACH (table, tables)
        ADD_ROW(query, &rows, {SS_STR("TABLE_SCHEM"), text(SS_SQL_SCHEMA)},
                {SS_STR("TABLE_NAME"), ss_string(*table)}, {SS_STR("TABLE_TYPE"), text("TABLE")});
    return table_of(query,
                    "TABLE_CAT TABLE_SCHEM TABLE_NAME TABLE_TYPE REMARKS TYPE_CAT TYPE_SCHEM TYPE_NAME "
                    "SELF_REFERENCING_COL_NAME REF_GENERATION",
                    rows, signature);
}

/* A table's columns are those of SELECT *, so both always agree. A collection's name holds no quote. */
static bool add_columns(ss_query *query, ss_str table, ss_str glob, ss_values *rows)
{
    ss_sql_signature all = {0};
    if (!ss_sql_describe(query, ss_sprintf(&query->arena, "SELECT * FROM \"%.*s\"", SS_FMT(table)), &all))
        return false;
    SS_EACH (column, all.columns) {
        ss_jdbc_type type = ss_jdbc_type_of(column);
        ss_tick(query, glob.len);
        if (!ss_str_glob(glob, column->name->text))
            continue;
        ADD_ROW(query, rows, {SS_STR("TABLE_SCHEM"), text(SS_SQL_SCHEMA)},
                {SS_STR("TABLE_NAME"), ss_string(table)},
                {SS_STR("COLUMN_NAME"), ss_string(column->name->text)},
                {SS_STR("DATA_TYPE"), ss_int(type.code)}, {SS_STR("TYPE_NAME"), text(type.name)},
                {SS_STR("COLUMN_SIZE"), type.precision ? ss_int(type.precision) : SS_NULL_VALUE},
                {SS_STR("NUM_PREC_RADIX"), ss_int(10)}, {SS_STR("NULLABLE"), ss_int(NULLABLE)},
                {SS_STR("ORDINAL_POSITION"), ss_int(column - all.columns.items + 1)},
                {SS_STR("IS_NULLABLE"), text("YES")}, {SS_STR("IS_AUTOINCREMENT"), text("NO")},
                {SS_STR("IS_GENERATEDCOLUMN"), text("NO")});
    }
    return true;
}

const ss_plan *ss_metadata_columns(ss_query *query, const ss_metadata_filter *filter,
                                   ss_sql_signature *signature)
{
    ss_strs tables = {0};
    ss_values rows = {0};
    ss_str glob = glob_of(query, filter->column);
    if (!find_tables(query, filter, &tables))
        return NULL;
    SS_EACH (table, tables)
        if (!add_columns(query, *table, glob, &rows))
            return NULL;
    return table_of(
        query,
        "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME #DATA_TYPE TYPE_NAME #COLUMN_SIZE #BUFFER_LENGTH "
        "#DECIMAL_DIGITS #NUM_PREC_RADIX #NULLABLE REMARKS COLUMN_DEF #SQL_DATA_TYPE #SQL_DATETIME_SUB "
        "#CHAR_OCTET_LENGTH #ORDINAL_POSITION IS_NULLABLE SCOPE_CATALOG SCOPE_SCHEMA SCOPE_TABLE "
        "#SOURCE_DATA_TYPE IS_AUTOINCREMENT IS_GENERATEDCOLUMN",
        rows, signature);
}

const ss_plan *ss_metadata_types(ss_query *query, const ss_metadata_filter *filter,
                                 ss_sql_signature *signature)
{
    static const struct {
        ss_sql_result column;
        const char *literal_prefix;
    } by_code[] = {
        {{.type = SS_SQL_BIGINT}, NULL},
        {{.type = SS_SQL_DOUBLE}, NULL},
        {{.type = SS_SQL_VARCHAR}, "'"},
        {{.type = SS_SQL_BOOLEAN}, NULL},
        {{.type = SS_SQL_DATE}, "DATE '"},
        {{.type = SS_SQL_TIMESTAMP}, "TIMESTAMP '"},
        {{.many = true}, NULL},
    };
    (void)filter;
    ss_values rows = {0};
    for (size_t i = 0; i < SS_COUNT(by_code); i++) {
        ss_jdbc_type type = ss_jdbc_type_of(&by_code[i].column);
        const char *prefix = by_code[i].literal_prefix;
        ADD_ROW(query, &rows, {SS_STR("TYPE_NAME"), text(type.name)},
                {SS_STR("DATA_TYPE"), ss_int(type.code)}, {SS_STR("PRECISION"), ss_int(type.precision)},
                {SS_STR("LITERAL_PREFIX"), prefix ? text(prefix) : SS_NULL_VALUE},
                {SS_STR("LITERAL_SUFFIX"), prefix ? text("'") : SS_NULL_VALUE},
                {SS_STR("NULLABLE"), ss_int(NULLABLE)},
                {SS_STR("CASE_SENSITIVE"), ss_bool(by_code[i].column.type == SS_SQL_VARCHAR)},
                {SS_STR("SEARCHABLE"), ss_int(SEARCHABLE)}, {SS_STR("NUM_PREC_RADIX"), ss_int(10)});
    }
    return table_of(
        query,
        "TYPE_NAME #DATA_TYPE #PRECISION LITERAL_PREFIX LITERAL_SUFFIX CREATE_PARAMS #NULLABLE "
        "?CASE_SENSITIVE #SEARCHABLE ?UNSIGNED_ATTRIBUTE ?FIXED_PREC_SCALE ?AUTO_INCREMENT LOCAL_TYPE_NAME "
        "#MINIMUM_SCALE #MAXIMUM_SCALE #SQL_DATA_TYPE #SQL_DATETIME_SUB #NUM_PREC_RADIX",
        rows, signature);
}
