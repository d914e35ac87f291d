/* Binding the calls of evaluators, and the literals and fields that are their operands. */
#include "engine/core/number.h"
#include "engine/expr/bind.h"

static const ss_function *find_evaluator(ss_query *query, const ss_node *node)
{
    if (node->kind != SS_NODE_CALL)
        return NULL;
    ss_tick(query, 32);
    return ss_find_function(query->library->evaluators, node->text);
}

bool ss_node_is_evaluator(ss_query *query, const ss_node *node)
{
    return find_evaluator(query, node);
}

ss_value ss_literal(ss_str text)
{
    ss_value number;
    if (ss_parse_number(text, &number))
        return number;
    if (ss_str_is_nocase(text, "true") || ss_str_is_nocase(text, "false"))
        return ss_bool(text.len == 4);
    return ss_str_is_nocase(text, "null") ? SS_NULL_VALUE : ss_string(text);
}

/* A call that is no evaluator names a column: a metric, or a function query of some source's fl. */
static const ss_name *column_of_call(ss_query *query, const ss_node *node)
{
    ss_metric metric;
    if (ss_node_has_role(node, SS_METRICS))
        return ss_bind_metric(query, node, &metric) ? metric.name : NULL;
    const ss_name *known = ss_find_name(query, node->written);
    if (known)
        return known;
    return ss_reject_call(query, node,
                          ss_node_is_stream(node) ? "a value (let() makes one of a stream)" : "a value");
}

/* With `as_word`, what would name a column stands for its own text. */
static const ss_scalar *bind_operand(ss_query *query, const ss_node *node, bool as_word)
{
    ss_tick(query, 4);
    const ss_function *function = find_evaluator(query, node);
    if (function)
        return ss_bind_call(query, node, function);
    if (node->kind == SS_NODE_STRING)
        return ss_scalar_constant(query, ss_string(node->text));
    ss_value literal = node->kind == SS_NODE_WORD ? ss_literal(node->text) : ss_string(node->text);
    if (literal.type != SS_STRING)
        return ss_scalar_constant(query, literal);
    const ss_name *name =
        node->kind == SS_NODE_CALL ? column_of_call(query, node) : ss_intern(query, node->text);
    if (!name)
        return NULL;
    return as_word ? ss_scalar_constant(query, ss_string(name->text)) : ss_scalar_column(query, name);
}

const ss_scalar *ss_bind_call(ss_query *query, const ss_node *node, const ss_function *function)
{
    ss_scalars args = {0};
    ss_params options = {0};
    ss_check_stack(query);
    SS_EACH (item, node->args) {
        const ss_node *arg = *item;
        if (arg->alias.len)
            return ss_fail_at(query, arg->position, "%s: an argument cannot be renamed, found \"as %.*s\"",
                              function->doc.name, SS_BRIEF(arg->alias));
        if (arg->name.len) {
            ss_push(&query->arena, &options, (ss_param){arg->name, ss_node_text(arg)});
            continue;
        }
        bool as_word = args.count < 32 && (function->word_args >> args.count & 1);
        const ss_scalar *operand = bind_operand(query, arg, as_word);
        if (!operand)
            return NULL;
        ss_push(&query->arena, &args, operand);
    }
    SS_EACH (item, node->args) {
        if (!(*item)->name.len || !(function->flags & SS_NAMES_ARGS))
            continue;
        const ss_scalar *operand = bind_operand(query, *item, false);
        if (!operand)
            return NULL;
        ss_push(&query->arena, &args, operand);
    }
    return ss_scalar_call(query, function, args, options, node->position);
}

const ss_scalar *ss_bind_scalar(ss_query *query, const ss_node *node)
{
    return node ? bind_operand(query, node, false) : NULL;
}

const ss_scalar *ss_call_function(ss_binding *call, const ss_function *function, size_t count,
                                  const ss_scalar *const *args)
{
    ss_scalars list = {0};
    for (size_t i = 0; i < count; i++) {
        if (!args[i])
            return NULL;
        ss_push(call->arena, &list, args[i]);
    }
    return ss_scalar_call(call->query, function, list, (ss_params){0}, call->node->position);
}

const ss_scalar *ss_call_evaluator(ss_binding *call, const char *name, size_t count,
                                   const ss_scalar *const *args)
{
    const ss_function *function = ss_find_function(call->query->library->evaluators, ss_str_of(name));
    if (!function)
        return ss_bind_fail(call, NULL, "the library lacks the evaluator %s", name);
    return ss_call_function(call, function, count, args);
}

const ss_plan *ss_with_column(ss_binding *call, const ss_plan *input, const ss_name *name,
                              const ss_scalar *value)
{
    ss_projection projection = {0};
    if (!value)
        return NULL;
    ss_push(call->arena, &projection.keep, SS_STR("*"));
    ss_push(call->arena, &projection.outputs, (ss_output){name, value});
    return ss_plan_project(call->query, input, &projection);
}
