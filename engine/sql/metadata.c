/* metadata.TABLES and metadata.COLUMNS, with the columns of JDBC's getTables() and getColumns(). */
#include "engine/sql/table.h"

enum { TABLE_NAME = 2, NAMING_COLUMNS = 3, JDBC_ARRAY = 2003 };

typedef struct {
    const char *name;
    const char *columns;
    const char *integers; /* those of them that are no text */
} system_table;

static const system_table tables_table = {
    "TABLES",
    "tableCat tableSchem tableName tableType remarks typeCat typeSchem typeName selfReferencingColName "
    "refGeneration",
    "",
};

static const system_table columns_table = {
    "COLUMNS",
    "tableCat tableSchem tableName columnName dataType typeName columnSize bufferLength decimalDigits "
    "numPrecRadix nullable remarks columnDef sqlDataType sqlDatetimeSub charOctetLength ordinalPosition "
    "isNullable scopeCatalog scopeSchema scopeTable sourceDataType isAutoincrement isGeneratedcolumn",
    "dataType columnSize bufferLength decimalDigits numPrecRadix nullable sqlDataType sqlDatetimeSub "
    "charOctetLength ordinalPosition sourceDataType",
};

static const system_table *const system_tables[] = {&columns_table, &tables_table};

static sql_columns columns_of(ss_query *query, const system_table *table)
{
    sql_columns columns = {0};
    for (ss_str rest = ss_str_of(table->columns), name; ss_str_split(&rest, ' ', &name);)
        ss_push(&query->arena, &columns,
                sql_column_new(query, name,
                               ss_str_among(name, table->integers) ? SS_SQL_BIGINT : SS_SQL_VARCHAR, false));
    return columns;
}

const sql_relation *sql_metadata_relation(ss_query *query, ss_str name, ss_position at)
{
    ss_nearest nearest = {.wrong = name};
    for (size_t i = 0; i < SS_COUNT(system_tables); i++) {
        ss_nearest_offer(&nearest, ss_str_of(system_tables[i]->name));
        if (ss_str_is_nocase(name, system_tables[i]->name)) {
            sql_relation *relation = sql_relation_new(query, SQL_METADATA, NULL);
            relation->columns = columns_of(query, system_tables[i]);
            relation->lists_columns = system_tables[i] == &columns_table;
            return relation;
        }
    }
    return ss_fail_at(query, at, "unknown table \"metadata.%.*s\"%s", SS_BRIEF(name),
                      ss_nearest_hint(query, &nearest));
}

typedef struct {
    ss_query *query;
    const sql_relation *relation;
    sql_exprs conditions;
    ss_values *rows;
    ss_value naming[NAMING_COLUMNS]; /* of the table at hand */
} lister;

static ss_value text(const char *string)
{
    return ss_string(ss_str_of(string));
}

/* The columns without an entry are null. */
static void add_row(const lister *l, const ss_entry *entries, size_t count)
{
    sql_columns columns = l->relation->columns;
    ss_value *row = ss_new_array(&l->query->arena, ss_value, columns.count), given = ss_tuple(entries, count);
    for (size_t i = 0; i < columns.count; i++)
        row[i] = i < NAMING_COLUMNS ? l->naming[i] : *ss_get_str(&given, columns.items[i]->name->text);
    ss_push(&l->query->arena, l->rows, ss_array(row, columns.count));
    ss_tick(l->query, 4 * columns.count);
}

static void add_column(const lister *l, size_t index, ss_str name, ss_sql_type type, bool many)
{
    ss_entry entries[] = {
        {SS_STR("columnName"), ss_string(name)},
        {SS_STR("dataType"), ss_int(many ? JDBC_ARRAY : ss_sql_jdbc_type(type))},
        {SS_STR("typeName"),
         ss_string(ss_sprintf(&l->query->arena, "%s%s", ss_sql_type_name(type), many ? " ARRAY" : ""))},
        {SS_STR("columnSize"), ss_int(-1)},
        {SS_STR("numPrecRadix"), ss_int(10)},
        {SS_STR("nullable"), ss_int(1)},
        {SS_STR("charOctetLength"), ss_int(-1)},
        {SS_STR("ordinalPosition"), ss_int((int64_t)index + 1)},
        {SS_STR("isNullable"), text("YES")},
        {SS_STR("isAutoincrement"), text("")},
        {SS_STR("isGeneratedcolumn"), text("")},
    };
    add_row(l, entries, SS_COUNT(entries));
}

static const sql_expr *with_names(void *context, const sql_expr *expr)
{
    const lister *l = context;
    for (size_t i = 0; i < NAMING_COLUMNS; i++)
        if (expr->column == l->relation->columns.items[i])
            return sql_constant(l->query, l->naming[i], expr->at);
    return sql_rewrite_args(l->query, expr, with_names, context);
}

/* Asking Solr for a table's fields takes time, and fails if that table is down. */
static bool is_wanted(lister *l)
{
    SS_EACH (condition, l->conditions) {
        const sql_expr *test = with_names(l, *condition);
        ss_value truth;
        if (!sql_expr_has(l->query, test, SQL_COLUMN) &&
            !(ss_evaluate_once(sql_scalar(l->query, test), &l->query->arena, &truth) && ss_is_true(&truth)))
            return false;
    }
    return true;
}

/* `system` is NULL for a collection. */
static bool add_table(lister *l, ss_str name, const system_table *system)
{
    l->naming[TABLE_NAME - 1] = text(system ? "metadata" : SS_SQL_SCHEMA);
    l->naming[TABLE_NAME] = ss_string(name);
    if (!l->relation->lists_columns) {
        add_row(l, &(ss_entry){SS_STR("tableType"), text(system ? "SYSTEM TABLE" : "TABLE")}, 1);
        return true;
    }
    if (!is_wanted(l))
        return !ss_failed(l->query);
    if (system) {
        sql_columns columns = columns_of(l->query, system);
        for (size_t i = 0; i < columns.count; i++)
            add_column(l, i, columns.items[i]->name->text, columns.items[i]->type, false);
        return true;
    }
    const ss_source *source = ss_open_source(l->query, name, SS_NOWHERE);
    ss_fields fields;
    if (!source || !sql_star_fields(l->query, source, &fields))
        return false;
    for (size_t i = 0; i < fields.count; i++)
        add_column(l, i, fields.items[i]->name, sql_field_type(fields.items[i]),
                   sql_field_is_array(fields.items[i]));
    return true;
}

bool sql_metadata_rows(ss_query *query, const sql_relation *relation, sql_exprs conditions, ss_values *rows)
{
    lister l = {.query = query, .relation = relation, .conditions = conditions, .rows = rows};
    ss_strs names;
    if (!ss_list_collections(query, &names))
        return false;
    SS_EACH (name, names)
        if (!add_table(&l, *name, NULL))
            return false;
    for (size_t i = 0; i < SS_COUNT(system_tables); i++)
        if (!add_table(&l, ss_str_of(system_tables[i]->name), system_tables[i]))
            return false;
    return true;
}
