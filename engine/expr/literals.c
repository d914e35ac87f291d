/* The sources that make one tuple of their arguments. */
#include "engine/expr/variables.h"
#include "engine/plan/variables.h"

static const ss_plan *one_tuple(ss_binding *call, ss_entries entries)
{
    ss_values tuples = {0};
    ss_push(call->arena, &tuples, ss_tuple(entries.items, entries.count));
    return ss_plan_values(call->query, tuples);
}

static const ss_plan *bind_echo(ss_binding *call)
{
    const ss_node *node = ss_take_operand(call);
    ss_str text = node ? ss_node_text(node) : SS_STR("");
    ss_entries entries = {0};
    if (node && node->alias.len)
        text = ss_sprintf(call->arena, "%.*s as %.*s", SS_FMT(text), SS_FMT(node->alias));
    ss_entries_add(call->arena, &entries, "echo", ss_string(text));
    return one_tuple(call, entries);
}

static const ss_plan *bind_calc(ss_binding *call)
{
    return one_tuple(call, (ss_entries){0});
}

static const ss_plan *computed(ss_binding *call, const ss_variables *held, ss_outputs outputs,
                               ss_spread spread)
{
    ss_plan *tuple = ss_plan_tuple(call->query, outputs, spread);
    tuple->position = call->node->position;
    return held->streams.count ? ss_plan_let(call->query, held->assignments, held->streams, tuple) : tuple;
}

/* A plain value is the variable of that name if there is one, and otherwise a string. */
static const ss_scalar *bind_entry(ss_binding *call, const ss_node *node, ss_variables *held)
{
    ss_query *query = call->query;
    if (ss_node_is_stream(node))
        return ss_hold_stream(call, held, ss_hidden_name(query, node->name), node);
    if (node->kind == SS_NODE_CALL)
        return ss_bind_scalar(query, node);
    const ss_name *name = ss_find_name(query, node->text);
    return name && name->variable ? ss_scalar_column(query, name)
                                  : ss_scalar_constant(query, ss_string(node->text));
}

static const ss_plan *bind_tuple(ss_binding *call)
{
    ss_variables held = {0};
    ss_outputs outputs = {0};
    ss_entries constants = {0};
    if (call->node->args.count > SS_MAX_COLUMNS)
        return ss_bind_fail(call, NULL, "a stream may have at most %d fields", SS_MAX_COLUMNS);
    for (size_t i = 0; i < call->node->args.count; i++) {
        const ss_node *node = call->node->args.items[i];
        if (!node->name.len)
            continue;
        call->taken[i] = true;
        ss_output output = {ss_intern(call->query, node->name), bind_entry(call, node, &held)};
        if (!output.value)
            return NULL;
        ss_push(call->arena, &outputs, output);
        if (output.value->kind == SS_CONSTANT)
            ss_push(call->arena, &constants, (ss_entry){output.name->text, output.value->constant});
    }
    return constants.count == outputs.count ? one_tuple(call, constants)
                                            : computed(call, &held, outputs, SS_SPREAD_TUPLES);
}

static const ss_plan *bind_cell(ss_binding *call)
{
    const ss_node *key = ss_take_word(call, "a name");
    const ss_node *stream = key ? ss_take_stream_node(call) : NULL;
    if (!stream)
        return ss_take_stream(call);
    ss_variables held = {0};
    ss_outputs outputs = {0};
    ss_push(call->arena, &outputs,
            (ss_output){ss_intern(call->query, key->text),
                        ss_hold_stream(call, &held, ss_hidden_name(call->query, key->text), stream)});
    return outputs.items[0].value ? computed(call, &held, outputs, SS_SPREAD_NEVER) : NULL;
}

const ss_plan *ss_bind_lone_evaluator(ss_query *query, const ss_node *node)
{
    ss_outputs outputs = {0};
    ss_push(&query->arena, &outputs,
            (ss_output){ss_intern_text(query, "return-value"), ss_bind_scalar(query, node)});
    return outputs.items[0].value ? ss_plan_tuple(query, outputs, SS_SPREAD_TUPLES) : NULL;
}

static const ss_stream_function functions[] = {
    {{"echo", "echo(text)", "One tuple that holds the text.", "echo(\"Hello, world\")", "\"Hello, world\""},
     bind_echo},
    {{"tuple", "tuple(key=value, ...)",
      "One tuple. A value is an evaluator, a stream, a variable or else a string. A single value that is "
      "made of tuples gives those.",
      "tuple(a=1, b=add(1, 1))", "[{\"a\": \"1\", \"b\": 2.0}]"},
     bind_tuple},
    {{"cell", "cell(key, stream)", "One tuple that holds all the tuples of a stream.",
      "cell(all, tuple(a=1))", "[{\"a\": \"1\"}]"},
     bind_cell},
    {{"calc", "calc()", "One empty tuple, for select to compute on.", "select(calc(), add(1, 1) as two)",
      "2.0"},
     bind_calc},
};

const ss_stream_family ss_literal_streams = {SS_SOURCES, functions, SS_COUNT(functions)};
