#include "engine/avatica/avatica.h"

#include "engine/avatica/json.h"
#include "engine/avatica/metadata.h"
#include "engine/avatica/result.h"
#include "engine/avatica/types.h"
#include "engine/core/services.h"
#include "engine/format/format.h"

#include <inttypes.h>
#include <unistd.h>

enum { DEFAULT_FRAME_ROWS = 1000, MAX_NAME = 1024 };

/* The driver reads no error that comes with another. */
enum { ERROR_STATUS = 500 };

typedef struct exchange exchange;

typedef struct {
    const char *request;
    const char *response;
    bool (*answer)(exchange *x); /* writes the members that follow "response"; NULL if there are none */
    ss_metadata_table *table;
} operation;

struct exchange {
    ss_query *query;
    const operation *operation;
    const ss_value *request;
    ss_statement_handle handle;
    ss_buffer *out;
};

/* NULL if it is missing or of another type. */
static const ss_value *member(ss_query *query, const ss_value *object, const char *name, ss_type type)
{
    static const char *const kinds[] = {
        [SS_INT] = "an integer", [SS_STRING] = "a string", [SS_ARRAY] = "an array", [SS_TUPLE] = "an object"};
    const ss_value *value = ss_get(object, name);
    if (value->type != type)
        return ss_fail(query, "the request's \"%s\" must be %s, found %s", name, kinds[type],
                       ss_value_describe(query, value));
    return value;
}

static bool read_name(ss_query *query, const ss_value *object, const char *name, ss_str *text)
{
    const ss_value *value = member(query, object, name, SS_STRING);
    if (!value)
        return false;
    *text = ss_as_str(value);
    return text->len <= MAX_NAME ||
           ss_fail(query, "the request's \"%s\" is longer than %d bytes", name, MAX_NAME);
}

/* Leaves *limit alone if the member is absent, 0 or negative, which all mean that the client sets none. */
static bool read_limit(exchange *x, const char *name, int64_t *limit)
{
    if (ss_get(x->request, name)->type == SS_NULL)
        return true;
    const ss_value *value = member(x->query, x->request, name, SS_INT);
    if (value && value->integer > 0)
        *limit = value->integer;
    return value;
}

static bool read_statement_id(exchange *x, const ss_value *object, const char *name)
{
    const ss_value *id = member(x->query, object, name, SS_INT);
    if (id && (id->integer < INT32_MIN || id->integer > INT32_MAX))
        return ss_fail(x->query, "the request's \"%s\" must fit in 32 bits", name);
    x->handle.statement = id ? (int32_t)id->integer : 0;
    return id;
}

static bool new_statement_id(exchange *x)
{
    uint32_t bits;
    if (getentropy(&bits, sizeof bits) != 0)
        return ss_fail(x->query, "the gateway has no source of randomness");
    x->handle.statement = (int32_t)(bits % INT32_MAX) + 1;
    return true;
}

static void put_handle(exchange *x, const char *id_name)
{
    ss_value connection = ss_string(x->handle.connection);
    ss_put_text(x->out, "\"connectionId\":");
    ss_put_json(x->out, &connection);
    ss_put_format(x->out, ",\"%s\":%d", id_name, x->handle.statement);
}

static void put_frame(ss_buffer *out, const ss_frame *frame)
{
    ss_put_format(out, "{\"offset\":%" PRIu64 ",\"done\":%s,\"rows\":[", frame->offset,
                  frame->is_last ? "true" : "false");
    ss_put(out, ss_buffer_str(&frame->rows));
    ss_put_text(out, "]}");
}

typedef struct {
    const ss_sql_signature *signature;
    const ss_value **columns;
    ss_buffer row;
    ss_result_writer *writer;
} row_sink;

static bool take_rows(void *context, const ss_batch *batch)
{
    row_sink *sink = context;
    const ss_sql_result *columns = sink->signature->columns.items;
    size_t width = sink->signature->columns.count;
    for (size_t i = 0; i < width; i++)
        sink->columns[i] = ss_batch_column(batch, columns[i].name);
    for (uint32_t row = 0; row < batch->rows; row++) {
        sink->row.len = 0;
        for (size_t i = 0; i < width; i++) {
            ss_put_char(&sink->row, i ? ',' : '[');
            ss_put_avatica_value(&sink->row, &columns[i], &sink->columns[i][row]);
        }
        ss_put_char(&sink->row, ']');
        ss_tick(sink->row.query, width + sink->row.len / 32);
        if (!ss_result_add(sink->writer, ss_buffer_str(&sink->row)))
            return false;
    }
    return true;
}

/* Runs the plan, and writes the members of a result set. */
static bool put_result(exchange *x, const ss_plan *plan, const ss_sql_signature *signature, ss_str sql,
                       int64_t frame_rows)
{
    ss_query *query = x->query;
    row_sink sink = {
        .signature = signature,
        .columns = ss_new_array(&query->arena, const ss_value *, signature->columns.count),
        .row.query = query,
        .writer = ss_result_begin(query, x->handle, (uint64_t)frame_rows),
    };
    const ss_frame *first =
        plan && query->services->run(query, plan, take_rows, &sink) ? ss_result_end(sink.writer) : NULL;
    if (!first)
        return false;
    put_handle(x, "statementId");
    ss_put_format(x->out, ",\"ownStatement\":%s,\"updateCount\":-1,\"signature\":",
                  x->operation->table ? "true" : "false");
    ss_put_avatica_signature(x->out, signature, sql);
    ss_put_text(x->out, ",\"firstFrame\":");
    put_frame(x->out, first);
    return true;
}

static bool run_statement(exchange *x, ss_str sql, const ss_values *parameters, int64_t max_rows,
                          int64_t frame_rows)
{
    ss_sql_signature signature = {0};
    ss_result_drop(x->query, x->handle);
    const ss_plan *plan = ss_sql_plan_with(x->query, sql, parameters, &signature);
    if (max_rows != SS_NO_LIMIT)
        plan = ss_plan_limit(x->query, plan, 0, max_rows);
    ss_put_text(x->out, ",\"missingStatement\":false,\"results\":[{\"response\":\"resultSet\",");
    if (!put_result(x, plan, &signature, sql, frame_rows))
        return false;
    ss_put_text(x->out, "}]");
    return true;
}

/* The protocol's reference and the Java driver have different names for the limits, here and in execute(). */
static bool prepare_and_execute(exchange *x)
{
    int64_t max_rows = SS_NO_LIMIT, frame_rows = DEFAULT_FRAME_ROWS;
    const ss_value *sql = member(x->query, x->request, "sql", SS_STRING);
    return sql && read_statement_id(x, x->request, "statementId") &&
           read_limit(x, "maxRowCount", &max_rows) && read_limit(x, "maxRowsTotal", &max_rows) &&
           read_limit(x, "maxRowsInFirstFrame", &frame_rows) &&
           run_statement(x, ss_as_str(sql), &(ss_values){0}, max_rows, frame_rows);
}

static bool refuse_update(exchange *x)
{
    return ss_fail(x->query, "the gateway runs only queries: use executeQuery, not an update or a batch");
}

static bool execute(exchange *x)
{
    ss_query *query = x->query;
    const ss_value *handle = ss_get(x->request, "statementHandle"), *signature = ss_get(handle, "signature");
    if (signature->type == SS_NULL)
        return ss_fail(query,
                       "the gateway runs only queries, whose \"statementHandle\" has the \"signature\" "
                       "that prepare gave");

    int64_t frame_rows = DEFAULT_FRAME_ROWS;
    ss_values parameters = {0};
    const ss_value *sql = member(query, signature, "sql", SS_STRING);
    const ss_value *values = member(query, x->request, "parameterValues", SS_ARRAY);
    return sql && values && read_statement_id(x, handle, "id") && read_limit(x, "maxRowCount", &frame_rows) &&
           read_limit(x, "firstFrameMaxSize", &frame_rows) &&
           ss_read_avatica_parameters(query, values, &parameters) &&
           run_statement(x, ss_as_str(sql), &parameters, SS_NO_LIMIT, frame_rows);
}

static bool prepare(exchange *x)
{
    ss_sql_signature signature = {0};
    const ss_value *sql = member(x->query, x->request, "sql", SS_STRING);
    if (!sql || !ss_sql_describe(x->query, ss_as_str(sql), &signature) || !new_statement_id(x))
        return false;
    ss_put_text(x->out, ",\"statement\":{");
    put_handle(x, "id");
    ss_put_text(x->out, ",\"signature\":");
    ss_put_avatica_signature(x->out, &signature, ss_as_str(sql));
    ss_put_char(x->out, '}');
    return true;
}

/* A result that is gone is an error. Told "missingStatement", the driver would ask again for ever. */
static bool fetch(exchange *x)
{
    int64_t frame_rows = DEFAULT_FRAME_ROWS;
    if (!read_statement_id(x, x->request, "statementId") || !read_limit(x, "fetchMaxRowCount", &frame_rows))
        return false;
    const ss_value *offset = member(x->query, x->request, "offset", SS_INT);
    if (!offset || offset->integer < 0)
        return ss_fail(x->query, "the request's \"offset\" must not be negative");
    const ss_frame *frame =
        ss_result_fetch(x->query, x->handle, (uint64_t)offset->integer, (uint64_t)frame_rows);
    if (!frame)
        return false;
    ss_put_text(x->out, ",\"missingStatement\":false,\"missingResults\":false,\"frame\":");
    put_frame(x->out, frame);
    return true;
}

static bool create_statement(exchange *x)
{
    if (!new_statement_id(x))
        return false;
    ss_put_char(x->out, ',');
    put_handle(x, "statementId");
    return true;
}

static bool close_statement(exchange *x)
{
    if (!read_statement_id(x, x->request, "statementId"))
        return false;
    ss_result_drop(x->query, x->handle);
    return true;
}

static bool close_connection(exchange *x)
{
    ss_result_drop_all(x->query, x->handle.connection);
    return true;
}

/* No property changes an answer, so each is as the client has set it. */
static bool sync_connection(exchange *x)
{
    const ss_value *wanted = ss_get(x->request, "connProps");
    const ss_entry defaults[] = {
        {SS_STR("connProps"), ss_string(SS_STR("connPropsImpl"))},
        {SS_STR("autoCommit"), ss_bool(true)},
        {SS_STR("readOnly"), ss_bool(true)},
        {SS_STR("transactionIsolation"), ss_int(0)},
        {SS_STR("catalog"), SS_NULL_VALUE},
        {SS_STR("schema"), ss_string(SS_STR(SS_SQL_SCHEMA))},
    };
    ss_put_text(x->out, ",\"connProps\":{\"dirty\":false");
    for (size_t i = 0; i < SS_COUNT(defaults); i++) {
        const ss_value *value = ss_get_str(wanted, defaults[i].name);
        ss_put_format(x->out, ",\"%.*s\":", SS_FMT(defaults[i].name));
        ss_put_json(x->out, value->type == SS_NULL ? &defaults[i].value : value);
    }
    ss_put_char(x->out, '}');
    return true;
}

static bool database_properties(exchange *x)
{
    ss_put_text(x->out, ",\"map\":{\"GET_DATABASE_PRODUCT_NAME\":\"solrstream\"}");
    return true;
}

static bool read_pattern(exchange *x, const char *name, ss_str *pattern)
{
    *pattern = SS_STR("%");
    return ss_get(x->request, name)->type == SS_NULL || read_name(x->query, x->request, name, pattern);
}

static bool describe_database(exchange *x)
{
    const ss_value *types = ss_get(x->request, "typeList");
    ss_metadata_filter filter = {.other_types_only = types->type == SS_ARRAY};
    ss_value table = ss_string(SS_STR("TABLE"));
    for (uint32_t i = 0; filter.other_types_only && i < types->len; i++) {
        filter.other_types_only = !ss_value_equal(&types->items[i], &table);
        ss_tick(x->query, 1);
    }
    if (!read_pattern(x, "schemaPattern", &filter.schema) ||
        !read_pattern(x, "tableNamePattern", &filter.table) ||
        !read_pattern(x, "columnNamePattern", &filter.column) || !new_statement_id(x))
        return false;

    ss_sql_signature signature = {0};
    const ss_plan *plan = x->operation->table(x->query, &filter, &signature);
    ss_put_char(x->out, ',');
    return put_result(x, plan, &signature, SS_STR(""), INT64_MAX);
}

static const operation operations[] = {
    {"openConnection", "openConnection", .answer = NULL},
    {"connectionSync", "connectionSync", .answer = sync_connection},
    {"closeConnection", "closeConnection", .answer = close_connection},
    {"commit", "commit", .answer = NULL},
    {"rollback", "rollback", .answer = NULL},
    {"createStatement", "createStatement", .answer = create_statement},
    {"closeStatement", "closeStatement", .answer = close_statement},
    {"prepare", "prepare", .answer = prepare},
    {"execute", "executeResults", .answer = execute},
    {"prepareAndExecute", "executeResults", .answer = prepare_and_execute},
    {"fetch", "fetch", .answer = fetch},
    {"executeBatch", "executeBatch", .answer = refuse_update},
    {"prepareAndExecuteBatch", "executeBatch", .answer = refuse_update},
    {"databaseProperties", "databaseProperties", .answer = database_properties},
    {"getCatalogs", "resultSet", describe_database, ss_metadata_catalogs},
    {"getSchemas", "resultSet", describe_database, ss_metadata_schemas},
    {"getTableTypes", "resultSet", describe_database, ss_metadata_table_types},
    {"getTables", "resultSet", describe_database, ss_metadata_tables},
    {"getColumns", "resultSet", describe_database, ss_metadata_columns},
    {"getTypeInfo", "resultSet", describe_database, ss_metadata_types},
};

static const operation *find_operation(ss_query *query, const ss_value *request)
{
    const ss_value *name = member(query, request, "request", SS_STRING);
    if (!name)
        return NULL;
    for (size_t i = 0; i < SS_COUNT(operations); i++)
        if (ss_str_is(ss_as_str(name), operations[i].request))
            return &operations[i];

    ss_nearest nearest = {.wrong = ss_as_str(name)};
    for (size_t i = 0; i < SS_COUNT(operations); i++)
        ss_nearest_offer(&nearest, ss_str_of(operations[i].request));
    return ss_fail(query, "unknown request \"%.*s\"%s", SS_BRIEF(nearest.wrong),
                   ss_nearest_hint(query, &nearest));
}

static bool is_protobuf(ss_str request)
{
    return request.len > 2 &&
           ss_str_starts(ss_str_slice(request, 2, request.len), "org.apache.calcite.avatica");
}

bool ss_avatica_answer(ss_query *query, ss_str request, ss_buffer *out)
{
    ss_value message;
    if (is_protobuf(request))
        return ss_fail(query, "the gateway does not speak protobuf: connect with serialization=json");
    if (!ss_read_json(query, request, &message))
        return false;

    exchange x = {
        .query = query, .operation = find_operation(query, &message), .request = &message, .out = out};
    if (!x.operation)
        return false;
    const ss_value *holder = x.operation->answer == execute ? ss_get(&message, "statementHandle") : &message;
    if (!read_name(query, holder, "connectionId", &x.handle.connection))
        return false;

    ss_put_format(out, "{\"response\":\"%s\"", x.operation->response);
    if (x.operation->answer && !x.operation->answer(&x))
        return false;
    ss_put_char(out, '}');
    return !ss_failed(query);
}

void ss_avatica_end(ss_query *query, ss_buffer *out)
{
    if (!ss_failed(query))
        return;
    query->error.status = ERROR_STATUS;
    out->len = 0;
    ss_value message = ss_string(ss_str_of(query->error.message));
    ss_put_text(out, "{\"response\":\"error\",\"errorCode\":-1,\"sqlState\":\"HY000\",\"severity\":\"ERROR\","
                     "\"exceptions\":[],\"errorMessage\":");
    ss_put_json(out, &message);
    ss_put_char(out, '}');
}
