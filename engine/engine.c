/* A session: takes a request through a front end, the planner and the operators to its answer. */
#include "engine/engine.h"

#include "engine/avatica/avatica.h"
#include "engine/core/services.h"
#include "engine/exec/operator.h"
#include "engine/exec/response.h"
#include "engine/expr/explain.h"
#include "engine/expr/expr.h"
#include "engine/plan/explain.h"
#include "engine/solr/analysis.h"
#include "engine/solr/fetch.h"
#include "engine/solr/query/search.h"
#include "engine/sql/sql.h"

#include <stdlib.h>

struct ss_session {
    ss_query query;
    ss_request request;
    ss_response response;
    bool is_ending;
};

typedef struct {
    const char *name;
    const char *parameter; /* that holds the query's text */
    bool (*read)(ss_query *query, ss_str text, ss_statement *statement);
} handler;

static const handler handlers[] = {
    {"stream", "expr", ss_expr_statement},
    {"graph", "expr", ss_expr_statement},
    {"sql", "stmt", ss_sql_statement},
};

static bool run_plan(ss_query *query, const ss_plan *plan, ss_batch_consumer *consume, void *context)
{
    ss_op *op = ss_op_open(query, ss_plan_finish(query, plan));
    for (const ss_batch *batch; op && (batch = ss_op_next(op)) && consume(context, batch);)
        ;
    ss_op_close(op);
    return !ss_failed(query);
}

static const ss_services services = {
    .plan_expression = ss_expr_plan, .plan_sql = ss_sql_plan, .run = run_plan, .analyze = ss_analyze};

static const handler *find_handler(ss_query *query, ss_str name)
{
    ss_nearest nearest = {.wrong = name};
    for (const handler *each = handlers; each < handlers + SS_COUNT(handlers); each++) {
        if (ss_str_is(name, each->name))
            return each;
        ss_nearest_offer(&nearest, ss_str_of(each->name));
    }
    return ss_refuse(query, SS_NOT_FOUND, SS_NOWHERE, "unknown handler \"%.*s\"%s", SS_BRIEF(name),
                     ss_nearest_hint(query, &nearest));
}

/* Other parameters are ignored, as clients expect. These would have sent Solr somewhere else. */
static bool check_destinations(ss_query *query)
{
    SS_EACH (param, query->params) {
        if (ss_str_is(param->name, "collection") && !ss_str_equal(param->value, query->collection))
            return ss_fail(query,
                           "the parameter \"collection\" is not allowed: name the collection in the path");
        if (!ss_check_names_no_host(query,
                                    &(ss_source_param){.name = param->name, .value = {.text = param->value}}))
            return false;
    }
    return true;
}

/* Solr's clients send /graph a wt of their own, which it ignores. A plan is no graph. */
static const ss_format *choose_format(ss_query *query, ss_str handler_name)
{
    const ss_str *wt = ss_params_get(&query->params, "wt"),
                 *explain = ss_params_get(&query->params, "explain");
    if (ss_str_is(handler_name, "graph") && !(explain && ss_str_among(*explain, "plan analyze")))
        return &ss_graphml_format;
    return wt && !ss_str_is(handler_name, "avatica") ? ss_find_format(query, *wt) : &ss_json_format;
}

static bool is_avatica(const ss_session *session)
{
    return ss_str_is(session->request.handler, "avatica");
}

static bool read_form(ss_query *query, const ss_request *request)
{
    if (request->body.len && !request->body_is_form)
        return ss_refuse(
            query, SS_UNSUPPORTED_TYPE, SS_NOWHERE,
            "the request body must be a form, with Content-Type application/x-www-form-urlencoded");
    return ss_params_decode(&query->arena, &query->params, request->body);
}

static bool check_path(ss_query *query, const ss_request *request)
{
    return !request->collection.len || request->collection_is_optional ||
           ss_check_collection(query, request->collection, SS_NOWHERE);
}

static bool read_request(ss_session *session)
{
    ss_query *query = &session->query;
    const ss_request *request = &session->request;
    ss_response *response = &session->response;
    if (request->refusal_status)
        return ss_refuse(query, request->refusal_status, SS_NOWHERE, "%.*s", SS_FMT(request->refusal));
    if (!ss_params_decode(&query->arena, &query->params, request->arguments) ||
        (!is_avatica(session) && !read_form(query, request)))
        return false;
    const ss_format *format = choose_format(query, request->handler);
    if (!format)
        return false;
    response->format = format;
    return ss_params_flag(query, &query->params, "indent", &response->writer.indent) &&
           ss_params_flag(query, &query->params, "optimize", &query->optimize) && ss_query_read_seed(query) &&
           check_destinations(query);
}

/* Runs the plan for its trace, and drops its rows. */
static const ss_plan *analyze(ss_query *query, const ss_plan *plan)
{
    const ss_trace *trace = query->trace;
    for (ss_op *op = ss_op_open(query, plan); op && ss_op_next(op);)
        ;
    query->trace = NULL;
    return ss_failed(query) ? NULL : ss_plan_analysis(query, trace);
}

static const ss_plan *plan_request(ss_session *session, const handler *chosen)
{
    ss_query *query = &session->query;
    const ss_str *text = ss_params_get(&query->params, chosen->parameter);
    if (!text)
        return ss_fail(query, "the parameter \"%s\" is missing", chosen->parameter);
    const ss_str *explain = ss_params_get(&query->params, "explain");
    if (explain && ss_str_is(*explain, "analyze"))
        query->trace = ss_new(&query->arena, ss_trace);
    ss_statement statement = {0};
    if (!chosen->read(query, *text, &statement))
        return NULL;
    const ss_plan *plan = ss_plan_finish(query, statement.plan);
    if (query->trace)
        return analyze(query, plan);
    if (plan && explain && ss_str_is(*explain, "plan"))
        return ss_plan_explain(query, plan);
    session->response.writer.writes_nulls = statement.writes_nulls;
    session->response.writer.columns = statement.columns;
    session->response.writer.explanation = statement.explanation;
    return plan;
}

static void answer_action(ss_session *session, ss_str action)
{
    ss_query *query = &session->query;
    if (!ss_str_is_nocase(action, "plugins")) {
        ss_fail(query, "action=\"%.*s\" is not available here; the only action is plugins", SS_BRIEF(action));
        return;
    }
    ss_value document = ss_tuple(&(ss_entry){SS_STR("plugins"), ss_list_plugins(query)}, 1);
    ss_response_write_document(&session->response, &document);
}

static void answer(void *argument)
{
    ss_session *session = argument;
    ss_query *query = &session->query;
    const ss_request *request = &session->request;
    const handler *chosen = read_request(session) ? find_handler(query, request->handler) : NULL;
    if (!chosen || !check_path(query, request))
        return;
    const ss_str *action = ss_params_get(&query->params, "action");
    if (action && ss_str_is(request->handler, "stream"))
        answer_action(session, *action);
    else
        ss_response_write(&session->response, plan_request(session, chosen));
}

static void answer_avatica(void *argument)
{
    ss_session *session = argument;
    if (read_request(session) && check_path(&session->query, &session->request))
        ss_avatica_answer(&session->query, session->request.body, &session->response.writer.out);
}

static void end_answer(void *argument)
{
    ss_session *session = argument;
    ss_fetch_close_all(&session->query);
    if (is_avatica(session)) {
        ss_avatica_end(&session->query, &session->response.writer.out);
        session->response.is_document = true;
    }
    ss_response_end(&session->response);
}

/* The end runs on a fresh stack and with no budget, so that it can be written whatever stopped the query. */
static void begin_ending(ss_session *session)
{
    session->is_ending = true;
    session->query.heap.limit = SIZE_MAX;
    ss_task_start(session->query.task, end_answer, session);
}

ss_session *ss_session_create(ss_catalog *catalog, const ss_library *library, const ss_policy *policy,
                              const ss_request *request, ss_host *host)
{
    ss_session *session = calloc(1, sizeof *session);
    if (!session || !ss_query_init(&session->query, policy, host)) {
        free(session);
        return NULL;
    }
    ss_query *query = &session->query;
    query->catalog = catalog;
    query->library = library;
    query->services = &services;
    query->collection = request->collection;
    query->is_post = request->is_post;
    session->request = *request;
    session->response =
        (ss_response){.query = query, .format = &ss_json_format, .writer = {.out = {.query = query}}};
    ss_task_start(query->task, is_avatica(session) ? answer_avatica : answer, session);
    return session;
}

ss_run_state ss_session_run(ss_session *session)
{
    ss_task_state state = ss_task_run(session->query.task);
    if (state == SS_TASK_FINISHED && !session->is_ending) {
        begin_ending(session);
        state = ss_task_run(session->query.task);
    }
    if (state != SS_TASK_FINISHED)
        return state == SS_TASK_WAITING ? SS_RUN_WAITING : SS_RUN_YIELDED;
    return session->response.is_complete ? SS_RUN_DONE : SS_RUN_BROKEN;
}

void ss_session_expire(ss_session *session)
{
    if (session->is_ending)
        return;
    ss_query *query = &session->query;
    if (query->error.status == SS_INEXACT)
        ss_forget_error(query);
    ss_fail(query, "the query took longer than its %llu ms (solrstream_timeout)",
            (unsigned long long)query->policy->timeout_ms);
    begin_ending(session);
}

void ss_session_destroy(ss_session *session)
{
    ss_query_destroy(&session->query);
    free(session);
}
