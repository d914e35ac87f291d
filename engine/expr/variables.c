/* let() and the functions that fill and replay its variables. Variables are global to the request. */
#include "engine/expr/variables.h"

#include "engine/expr/usage.h"
#include "engine/plan/variables.h"

/* Until the plan runs, a variable is null. That it is bound at all tells it from a string or a field. */
static void assign(ss_binding *call, ss_variables *variables, const ss_name *name, const ss_scalar *value)
{
    static const ss_value null;
    if (!name->variable)
        ss_bind_variable(name, &null);
    ss_push(call->arena, &variables->assignments, (ss_output){name, value});
}

const ss_scalar *ss_hold_stream(ss_binding *call, ss_variables *variables, const ss_name *name,
                                const ss_node *stream)
{
    const ss_plan *plan = ss_bind_stream(call->query, stream, ss_inner_scope(call));
    if (!plan)
        return NULL;
    ss_push(call->arena, &variables->streams, plan);
    assign(call, variables, name, NULL);
    return ss_scalar_column(call->query, name);
}

/* size is how much room Solr reserves. */
static bool add_memset(ss_binding *let, const ss_node *node, ss_variables *variables)
{
    ss_query *query = let->query;
    ss_binding call = ss_binding_begin(query, node, let->scope);
    ss_names columns = {0}, names = {0};
    int64_t size;
    if (!ss_take_names(&call, "cols", SS_REQUIRED, &columns) ||
        !ss_take_names(&call, "vars", SS_REQUIRED, &names) ||
        !ss_take_int(&call, "size", SS_OPTIONAL, -1, &size))
        return false;
    if (columns.count != names.count)
        return ss_bind_fail(&call, NULL, "cols has %zu names, but vars has %zu", columns.count, names.count);
    const ss_node *stream = ss_take_stream_node(&call);
    if (!stream)
        return ss_take_stream(&call);
    const ss_scalar *rows = ss_hold_stream(&call, variables, ss_hidden_name(query, node->text), stream);
    for (size_t i = 0; i < names.count; i++) {
        const ss_scalar *args[] = {rows, ss_scalar_constant(query, ss_string(columns.items[i]->text))};
        assign(&call, variables, names.items[i], ss_call_evaluator(&call, "col", SS_COUNT(args), args));
    }
    return ss_binding_end(&call);
}

static bool add_variable(ss_binding *call, const ss_name *name, const ss_node *node, ss_variables *variables)
{
    ss_query *query = call->query;
    const ss_scalar *value;
    if (ss_node_is_stream(node))
        return ss_hold_stream(call, variables, name, node);
    if (ss_node_is_call(node, "memset"))
        value = add_memset(call, node, variables) ? ss_scalar_constant(query, ss_string(name->text)) : NULL;
    else if (node->kind == SS_NODE_CALL)
        value = ss_bind_scalar(query, node);
    else
        value = ss_scalar_constant(query, ss_literal(node->text));
    if (value)
        assign(call, variables, name, value);
    return value;
}

/* The variables that make the answer: all with echo=true, those that echo lists, or else the last. */
static bool pick_echoed(ss_binding *call, const ss_node *echo, const ss_names *own, ss_names *echoed)
{
    ss_value flag = echo ? ss_literal(echo->text) : ss_bool(false);
    if (flag.type == SS_BOOL) {
        size_t count = flag.integer ? own->count : 1;
        *echoed = (ss_names){own->items + own->count - count, count, 0};
        return true;
    }
    if (!ss_take_names(call, "echo", SS_REQUIRED, echoed))
        return false;
    SS_EACH (name, *echoed)
        if (!(*name)->variable)
            return ss_bind_fail(call, echo, "echo lists \"%.*s\", which is no variable",
                                SS_BRIEF((*name)->text));
    return true;
}

static const ss_plan *bind_answer(ss_binding *call, const ss_names *own)
{
    const ss_node *echo = ss_take_named(call, "echo", SS_OPTIONAL), *body = ss_take_operand(call);
    if (body && body->alias.len)
        return ss_bind_fail(call, body, "a stream cannot be renamed");
    if (body)
        return ss_bind_stream(call->query, body, ss_inner_scope(call));
    if (!own->count)
        return ss_bind_fail(call, NULL, "expected a variable or a stream");
    ss_names echoed = {0}, seen = {0};
    ss_outputs outputs = {0};
    if (!pick_echoed(call, echo, own, &echoed))
        return NULL;
    SS_EACH (name, echoed) {
        ss_tick(call->query, seen.count / 16);
        if (ss_names_contain(&seen, *name))
            continue;
        ss_push(call->arena, &seen, *name);
        ss_push(call->arena, &outputs, (ss_output){*name, ss_scalar_column(call->query, *name)});
    }
    return ss_plan_tuple(call->query, outputs, SS_SPREAD_TUPLES);
}

static const ss_plan *bind_let(ss_binding *call)
{
    ss_variables variables = {0};
    ss_names own = {0};
    for (size_t i = 0; i < call->node->args.count; i++) {
        const ss_node *node = call->node->args.items[i];
        if (!node->name.len || ss_str_is(node->name, "echo"))
            continue;
        call->taken[i] = true;
        ss_push(call->arena, &own, ss_intern(call->query, node->name));
        if (!add_variable(call, own.items[own.count - 1], node, &variables))
            return NULL;
    }
    const ss_plan *answer = bind_answer(call, &own);
    if (answer && variables.streams.count && call->scope.outermost && call->query->optimize)
        ss_narrow_streams(call->query, call->node, &variables);
    return ss_plan_let(call->query, variables.assignments, variables.streams, answer);
}

static const ss_plan *bind_get(ss_binding *call)
{
    const ss_node *word = ss_take_word(call, "a variable");
    if (!word)
        return NULL;
    const ss_name *name = ss_intern(call->query, word->text);
    if (!name->variable)
        return ss_bind_fail(call, word, "unknown variable \"%.*s\"", SS_BRIEF(word->text));
    ss_outputs outputs = {0};
    ss_push(call->arena, &outputs, (ss_output){name, ss_scalar_column(call->query, name)});
    return ss_plan_tuple(call->query, outputs, SS_SPREAD_ALWAYS);
}

static const ss_stream_function functions[] = {
    {{"let", "let(variable=value, ..., echo=, stream)",
      "Binds variables in turn, and answers with its stream. Without one, it answers with the last variable, "
      "all (echo=true) or those that echo lists.",
      "let(a=2, b=mult(a, 3), echo=true)", "[{\"a\": 2, \"b\": 6.0}]"},
     bind_let},
    {{"get", "get(variable)", "The tuples that a variable holds.", "let(t=tuple(a=1), list(get(t), get(t)))",
      "[{\"a\": \"1\"}, {\"a\": \"1\"}]"},
     bind_get},
    {{"stream", "stream(variable)", "Another name for get.", "let(t=tuple(a=1), stream(t))", "\"1\""},
     bind_get},
    {.doc = {"memset", "memset(stream, cols=, vars=)",
             "Inside let, binds one array for each of a stream's columns.",
             "let(m=memset(search(books, q=\"id:(b001 b002)\", sort=\"id asc\"), cols=\"pages\", "
             "vars=\"p\"), tuple(p=p))",
             "[641, 798]"}},
};

const ss_stream_family ss_variable_streams = {SS_VARIABLES, functions, SS_COUNT(functions)};
