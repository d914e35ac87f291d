/* Binding a call: finding its function, handing out its operands, and refusing what is left over. */
#include "engine/expr/bind.h"

#include "engine/expr/variables.h"

bool ss_record_bind_error(const ss_binding *call, const ss_node *at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ss_str message = ss_vsprintf(call->arena, format, arguments);
    va_end(arguments);
    return ss_record_error(call->query, SS_BAD_QUERY, (at ? at : call->node)->position, "%.*s: %s",
                           SS_BRIEF(call->node->text), message.data);
}

ss_str ss_node_text(const ss_node *node)
{
    return node->kind == SS_NODE_CALL ? node->written : node->text;
}

bool ss_node_is_call(const ss_node *node, const char *function)
{
    return node->kind == SS_NODE_CALL && ss_str_is(node->text, function);
}

ss_scope ss_inner_scope(const ss_binding *call)
{
    ss_scope scope = call->scope;
    scope.outermost = false;
    return scope;
}

ss_binding ss_binding_begin(ss_query *query, const ss_node *node, ss_scope scope)
{
    return (ss_binding){
        .query = query,
        .arena = &query->arena,
        .node = node,
        .scope = scope,
        .taken = ss_new_array(&query->arena, bool, node->args.count),
    };
}

static bool is_unknown_call(ss_query *query, const ss_node *node)
{
    return node->kind == SS_NODE_CALL && !ss_find_stream_function(node->text, NULL) &&
           !ss_node_is_evaluator(query, node);
}

static bool reject_argument(ss_binding *call, const ss_node *node)
{
    if (node->name.len) {
        ss_source_param param = {.name = node->name, .value = {node->text, node->position}};
        if (!ss_check_names_no_host(call->query, &param))
            return false;
        ss_nearest nearest = {.wrong = node->name};
        SS_EACH (known, call->asked)
            ss_nearest_offer(&nearest, *known);
        return ss_bind_fail(call, node, "unknown parameter \"%.*s\"%s", SS_BRIEF(node->name),
                            ss_nearest_hint(call->query, &nearest));
    }
    if (is_unknown_call(call->query, node))
        return ss_reject_call(call->query, node, "an argument");
    const ss_stream_function *function = ss_find_stream_function(call->node->text, NULL);
    return ss_bind_fail(call, node, "unexpected argument \"%.*s%s%.*s\"; the form is %s",
                        SS_BRIEF(ss_node_text(node)), node->alias.len ? " as " : "", SS_BRIEF(node->alias),
                        function ? function->doc.signature : "another");
}

bool ss_binding_end(ss_binding *call)
{
    for (size_t i = 0; i < call->node->args.count; i++)
        if (!call->taken[i])
            return reject_argument(call, call->node->args.items[i]);
    return !ss_failed(call->query);
}

const ss_plan *ss_bind_stream(ss_query *query, const ss_node *node, ss_scope scope)
{
    if (!node || ss_failed(query))
        return NULL;
    ss_check_stack(query);
    ss_tick(query, 64);
    const ss_plan *plan;
    if (ss_node_is_stream(node)) {
        ss_binding call = ss_binding_begin(query, node, scope);
        plan = ss_find_stream_function(node->text, NULL)->bind(&call);
        if (!plan || !ss_binding_end(&call))
            return NULL;
    } else {
        plan = ss_node_is_evaluator(query, node) ? ss_bind_lone_evaluator(query, node)
                                                 : ss_reject_call(query, node, "a stream");
    }
    if (!plan || plan->position.line)
        return plan;
    ss_plan *placed = ss_plan_copy(query, plan);
    placed->position = node->position;
    return placed;
}

typedef bool node_test(ss_query *query, const ss_node *node, const void *argument);

/* Takes the first free operand from `from` on that passes `test`, and leaves `from` at it. */
static const ss_node *take_from(ss_binding *call, size_t *from, node_test *test, const void *argument)
{
    const ss_nodes *args = &call->node->args;
    while (call->next_operand < args->count &&
           (call->taken[call->next_operand] || args->items[call->next_operand]->name.len))
        call->next_operand++;
    for (*from = SS_MAX(*from, call->next_operand); *from < args->count; ++*from) {
        const ss_node *node = args->items[*from];
        ss_tick(call->query, node->kind == SS_NODE_CALL ? 16 : 1);
        if (call->taken[*from] || node->name.len)
            continue;
        if (!test || (!node->alias.len && test(call->query, node, argument))) {
            call->taken[*from] = true;
            return node;
        }
    }
    return NULL;
}

static const ss_node *take_first(ss_binding *call, node_test *test, const void *argument)
{
    size_t from = 0;
    return take_from(call, &from, test, argument);
}

static bool is_word(ss_query *query, const ss_node *node, const void *argument)
{
    (void)query, (void)argument;
    return node->kind != SS_NODE_CALL;
}

static bool is_call_of(ss_query *query, const ss_node *node, const void *function)
{
    (void)query;
    return ss_node_is_call(node, function);
}

/* An unknown function counts, so that binding it names the mistake. */
static bool is_stream(ss_query *query, const ss_node *node, const void *argument)
{
    (void)argument;
    return ss_node_is_stream(node) || is_unknown_call(query, node);
}

static bool is_metric(ss_query *query, const ss_node *node, const void *argument)
{
    (void)query, (void)argument;
    return ss_node_has_role(node, SS_METRICS);
}

static bool is_evaluator(ss_query *query, const ss_node *node, const void *argument)
{
    (void)argument;
    return ss_node_is_evaluator(query, node) || is_unknown_call(query, node);
}

static void *lacks(ss_binding *call, const char *what)
{
    const ss_stream_function *function = ss_find_stream_function(call->node->text, NULL);
    return ss_bind_fail(call, NULL, "expected %s; the form is %s", what,
                        function ? function->doc.signature : "another");
}

const ss_node *ss_take_operand(ss_binding *call)
{
    return take_first(call, NULL, NULL);
}

const ss_node *ss_take_word(ss_binding *call, const char *what)
{
    const ss_node *node = take_first(call, is_word, NULL);
    return node ? node : lacks(call, what);
}

const ss_node *ss_take_call(ss_binding *call, const char *function)
{
    return take_first(call, is_call_of, function);
}

const ss_node *ss_take_stream_node(ss_binding *call)
{
    return take_first(call, is_stream, NULL);
}

const ss_plan *ss_take_stream(ss_binding *call)
{
    const ss_node *node = ss_take_stream_node(call);
    return node ? ss_bind_stream(call->query, node, ss_inner_scope(call)) : lacks(call, "a stream");
}

const ss_plan *ss_take_named_stream(ss_binding *call, const char *name)
{
    const ss_node *node = ss_take_named(call, name, SS_REQUIRED);
    if (node && node->kind != SS_NODE_CALL)
        return ss_bind_fail(call, node, "%s must be a stream, found \"%.*s\"", name, SS_BRIEF(node->text));
    return ss_bind_stream(call->query, node, ss_inner_scope(call));
}

bool ss_take_streams(ss_binding *call, size_t least, ss_plans *plans)
{
    size_t from = 0, count = 0;
    for (const ss_node *node; (node = take_from(call, &from, is_stream, NULL)); count++) {
        const ss_plan *plan = ss_bind_stream(call->query, node, ss_inner_scope(call));
        if (!plan)
            return false;
        ss_push(call->arena, plans, plan);
    }
    return count >= least ||
           lacks(call, least == 1 ? "a stream" : ss_sprintf(call->arena, "%zu streams", least).data);
}

bool ss_take_metrics(ss_binding *call, ss_metrics *metrics)
{
    size_t from = 0;
    for (const ss_node *node; (node = take_from(call, &from, is_metric, NULL));) {
        ss_metric metric;
        if (!ss_bind_metric(call->query, node, &metric))
            return false;
        if (metrics->count == SS_MAX_COLUMNS)
            return ss_bind_fail(call, node, "a stream may have at most %d fields", SS_MAX_COLUMNS);
        bool repeated = false;
        SS_EACH (earlier, *metrics)
            repeated |= earlier->name == metric.name;
        ss_tick(call->query, metrics->count / 8);
        if (!repeated)
            ss_push(call->arena, metrics, metric);
    }
    return true;
}

const ss_scalar *ss_take_scalar(ss_binding *call)
{
    const ss_node *node = take_first(call, is_evaluator, NULL);
    return node ? ss_bind_scalar(call->query, node) : lacks(call, "an evaluator");
}
