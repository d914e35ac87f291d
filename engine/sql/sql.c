/* Takes a statement through its stages, and names the columns of its result. */
#include "engine/sql/sql.h"

#include "engine/core/keytable.h"
#include "engine/core/number.h"
#include "engine/plan/explain.h"
#include "engine/sql/bind/bind.h"
#include "engine/sql/lower/lower.h"

/* As in Solr, a second `id` is `id0`, and a third `id1`. */
static const ss_name *unique_name(ss_query *query, ss_keytable *taken, ss_str wanted)
{
    ss_value name = ss_string(wanted);
    for (uint32_t count = taken->count, suffix = 0; ss_keytable_add_one(taken, &name) < count; suffix++) {
        ss_buffer longer = {.query = query};
        ss_put(&longer, wanted);
        ss_put_format(&longer, "%u", suffix);
        name = ss_string(ss_buffer_finish(&longer, &query->arena));
    }
    return ss_intern(query, ss_as_str(&name));
}

static void describe_outputs(ss_query *query, sql_outputs outputs, ss_sql_signature *signature)
{
    ss_keytable taken;
    ss_keytable_init(&taken, query, 1);
    for (size_t i = 0; i < outputs.count; i++) {
        const sql_column *column = outputs.items[i].value->column;
        ss_sql_result result = {unique_name(query, &taken, sql_output_name(query, outputs, i)), column->type,
                                .many = column->many};
        if (column->table) {
            result.table = column->table->source->name;
            result.field = column->name->text;
        }
        ss_push(&query->arena, &signature->columns, result);
    }
    ss_keytable_free(&taken);
}

/* What ss_plan_steps() may give, with the parameters of a request as one text. */
static void describe_explanation(ss_query *query, ss_sql_signature *signature)
{
    ss_str names = SS_STR("step parent operator detail order collection shard handler params");
    for (ss_str name; ss_str_split(&names, ' ', &name);)
        ss_push(&query->arena, &signature->columns,
                (ss_sql_result){ss_intern(query, name),
                                ss_str_among(name, "step parent") ? SS_SQL_BIGINT : SS_SQL_VARCHAR,
                                .many = false});
}

static ss_value params_text(ss_query *query, const ss_value *params)
{
    ss_buffer text = {.query = query};
    ss_entries entries = ss_entries_of(params);
    SS_EACH (entry, entries) {
        for (uint32_t i = 0; i < entry->value.len; i++) {
            ss_put_format(&text, "%s%.*s=", text.len ? " & " : "", SS_FMT(entry->name));
            ss_put_value(&text, &entry->value.items[i]);
        }
    }
    return ss_string(ss_buffer_finish(&text, &query->arena));
}

static const ss_plan *explained(ss_query *query, const ss_plan *plan, const ss_sql_signature *signature)
{
    if (!(plan = ss_plan_finish(query, plan)))
        return NULL;
    ss_values steps = ss_plan_steps(query, plan);
    SS_EACH (step, steps) {
        ss_entries row = {0};
        SS_EACH (column, signature->columns) {
            const ss_value *value = ss_get_str(step, column->name->text);
            ss_push(
                &query->arena, &row,
                (ss_entry){column->name->text, value->type == SS_TUPLE ? params_text(query, value) : *value});
        }
        *step = ss_tuple(row.items, row.count);
    }
    return ss_plan_values(query, steps);
}

static ss_names result_names(ss_query *query, const ss_sql_signature *signature)
{
    ss_names names = {0};
    SS_EACH (column, signature->columns)
        ss_push(&query->arena, &names, column->name);
    return names;
}

/* Neither changes an answer, only where it is computed. */
static bool read_workers(ss_query *query, sql_lowering *lowering)
{
    const ss_str *mode = ss_params_get(&query->params, "aggregationMode");
    const ss_str *count = ss_params_get(&query->params, "numWorkers");
    const ss_str *collection = ss_params_get(&query->params, "workerCollection");
    if (mode && !ss_str_is_nocase(*mode, "facet") && !ss_str_is_nocase(*mode, "map_reduce"))
        return ss_fail(query, "aggregationMode must be facet or map_reduce, found \"%.*s\"", SS_BRIEF(*mode));
    if (count && (!ss_parse_int(*count, &lowering->workers) || lowering->workers < 1))
        return ss_fail(query, "numWorkers must be a whole number, 1 or more, found \"%.*s\"",
                       SS_BRIEF(*count));
    if (!mode || ss_str_is_nocase(*mode, "facet") || !(query->policy->allow & SS_ALLOW_WORKERS))
        lowering->workers = 1;
    if (collection)
        lowering->worker_collection = *collection;
    return true;
}

/* `parameters` is NULL while they have no values. */
static bool bind(ss_query *query, ss_str text, const ss_values *parameters, sql_statement *statement,
                 sql_result *result, ss_sql_signature *signature)
{
    *signature = (ss_sql_signature){0};
    if (!sql_parse(query, text, statement))
        return false;
    size_t count = statement->parameters.count;
    if (parameters && parameters->count < count)
        return ss_fail_at(query, statement->parameters.items[parameters->count],
                          "this parameter (?) has no value");
    if (parameters && parameters->count > count)
        return ss_fail(query, "found %zu values for the statement's %zu parameters", parameters->count,
                       count);
    sql_binder binder = {query, parameters,
                         .parameter_types = ss_new_array(&query->arena, ss_sql_type, count)};
    if (!sql_bind_query(&(sql_scope){.binder = &binder}, statement->query, result))
        return false;
    signature->parameters.items = binder.parameter_types;
    signature->parameters.count = count;
    describe_outputs(query, result->outputs, signature);
    return true;
}

static void describe_instead_if_explained(ss_query *query, const sql_statement *statement,
                                          ss_sql_signature *signature)
{
    if (statement->explain) {
        signature->columns.count = 0;
        describe_explanation(query, signature);
    }
}

bool ss_sql_describe(ss_query *query, ss_str text, ss_sql_signature *signature)
{
    sql_statement statement;
    sql_result result;
    if (!bind(query, text, NULL, &statement, &result, signature))
        return false;
    describe_instead_if_explained(query, &statement, signature);
    return true;
}

const ss_plan *ss_sql_plan_with(ss_query *query, ss_str text, const ss_values *parameters,
                                ss_sql_signature *signature)
{
    sql_lowering lowering = {.query = query};
    sql_statement statement;
    sql_result result;
    if (!read_workers(query, &lowering) || !bind(query, text, parameters, &statement, &result, signature))
        return NULL;
    sql_definitions outputs = {0};
    for (size_t i = 0; i < result.outputs.count; i++) {
        sql_column *named = ss_new(&query->arena, sql_column);
        named->name = signature->columns.items[i].name;
        ss_push(&query->arena, &outputs, (sql_definition){named, result.outputs.items[i].value});
    }
    const ss_plan *plan = sql_lower_exactly(&lowering, result.relation, outputs, (sql_demand){0});
    describe_instead_if_explained(query, &statement, signature);
    return statement.explain ? explained(query, plan, signature) : plan;
}

const ss_plan *ss_sql_plan(ss_query *query, ss_str text)
{
    ss_sql_signature signature;
    return ss_sql_plan_with(query, text, &(ss_values){0}, &signature);
}

/* Solr's JDBC driver finds a column's label under its field. Two columns must never share that key. */
static ss_value metadata_tuple(ss_query *query, const ss_sql_signature *signature)
{
    ss_arena *arena = &query->arena;
    ss_values fields = {0};
    ss_entries aliases = {0}, tuple = {0};
    ss_keytable taken;
    ss_keytable_init(&taken, query, 1);
    SS_EACH (column, signature->columns) {
        ss_value field = ss_string(column->field);
        bool is_free = field.len && ss_keytable_find_one(&taken, &field) == SS_NO_SUCH_KEY;
        ss_str key = unique_name(query, &taken, is_free ? column->field : column->name->text)->text;
        ss_push(arena, &fields, ss_string(key));
        ss_push(arena, &aliases, (ss_entry){key, ss_string(column->name->text)});
    }
    ss_keytable_free(&taken);
    ss_entries_add(arena, &tuple, "isMetadata", ss_bool(true));
    ss_entries_add(arena, &tuple, "fields", ss_array(fields.items, fields.count));
    ss_entries_add(arena, &tuple, "aliases", ss_tuple(aliases.items, aliases.count));
    return ss_tuple(tuple.items, tuple.count);
}

bool ss_sql_statement(ss_query *query, ss_str text, ss_statement *statement)
{
    ss_sql_signature signature;
    bool with_metadata = false;
    if (!ss_params_flag(query, &query->params, "includeMetadata", &with_metadata) ||
        !(statement->plan = ss_sql_plan_with(query, text, &(ss_values){0}, &signature)))
        return false;
    statement->writes_nulls = true;
    statement->columns = result_names(query, &signature);
    if (with_metadata) {
        ss_values first = {0};
        ss_plans parts = {0};
        ss_push(&query->arena, &first, metadata_tuple(query, &signature));
        ss_push(&query->arena, &parts, ss_plan_values(query, first));
        ss_push(&query->arena, &parts, statement->plan);
        statement->plan = ss_plan_concat(query, parts);
    }
    return true;
}
