/*
 * select() is a projection. Its replace() operations come before its evaluators, so they are a projection
 * of their own below it, unless they work on a field's new name.
 */
#include "engine/expr/bind.h"

/* The arguments: the value, what is to be replaced, that as text, and the replacement. */
static bool replace_value(ss_call *call, const ss_value *args, ss_value *result)
{
    bool matches = ss_value_equal(&args[0], &args[1]);
    if (args[1].type != SS_NULL && (args[0].type == SS_STRING || args[0].type == SS_DATE))
        matches = ss_str_equal(ss_value_text(call->arena, &args[0]), ss_as_str(&args[2]));
    *result = matches ? args[3] : args[0];
    return true;
}

static const ss_function replace = {
    .doc = {"replace", "replace"}, .min_args = 4, .max_args = 4, .row = replace_value};

static ss_output *find_output(ss_query *query, const ss_outputs *outputs, const ss_name *name)
{
    ss_tick(query, outputs->count / 8);
    SS_EACH (output, *outputs)
        if (output->name == name)
            return output;
    return NULL;
}

static bool is_selected(const ss_projection *selection, const ss_name *name)
{
    SS_EACH (output, selection->outputs)
        if (output->name == name || output->value->column == name)
            return true;
    return ss_projection_keeps(selection, name);
}

static const ss_scalar *take_replacement(ss_binding *operation, const ss_projection *selection)
{
    ss_query *query = operation->query;
    const ss_node *value = ss_take_named(operation, "withValue", SS_OPTIONAL);
    const ss_node *field = ss_take_named(operation, "withField", SS_OPTIONAL);
    if (!value == !field)
        return ss_bind_fail(operation, NULL, "expected either withValue or withField");
    if (value)
        return ss_scalar_constant(query, ss_literal(ss_node_text(value)));
    const ss_name *name = ss_column_named(query, ss_node_text(field));
    const ss_output *selected = find_output(query, &selection->outputs, name);
    if (selected && selected->value->kind == SS_COLUMN)
        return selected->value;
    return name ? ss_scalar_field(query, name) : NULL;
}

static bool add_replace(ss_binding *call, const ss_node *node, ss_projection *selection, ss_outputs *before)
{
    ss_query *query = call->query;
    ss_binding operation = ss_binding_begin(query, node, call->scope);
    const ss_node *field = ss_take_operand(&operation);
    const ss_node *old = ss_take_word(&operation, "a field and the value to replace");
    const ss_name *name = old ? ss_column_named(query, ss_node_text(field)) : NULL;
    if (!name)
        return false;
    ss_value literal = old->kind == SS_NODE_WORD ? ss_literal(old->text) : ss_string(old->text);
    ss_output *output = find_output(query, &selection->outputs, name);
    bool renamed = output && output->value->column != name &&
                   (output->value->kind == SS_COLUMN || output->value->function == &replace);
    const ss_scalar *args[] = {
        renamed ? output->value : ss_scalar_field(query, name),
        ss_scalar_constant(query, literal),
        ss_scalar_constant(query, ss_string(old->text)),
        take_replacement(&operation, selection),
    };
    const ss_scalar *replaced = ss_call_function(&operation, &replace, SS_COUNT(args), args);
    if (!replaced)
        return false;
    if (renamed)
        output->value = replaced;
    else
        ss_push(call->arena, before, (ss_output){name, replaced});
    /* As in Solr, a default for a field also selects it. */
    if (literal.type == SS_NULL && !is_selected(selection, name))
        ss_push(call->arena, &selection->outputs, (ss_output){name, args[0]});
    return ss_binding_end(&operation);
}

/* Solr also finds "field as name" and whole calls inside quotes. */
static const ss_node *unquoted(ss_binding *call, const ss_node *node)
{
    if (node->kind != SS_NODE_STRING || node->alias.len)
        return node;
    bool has_alias = false;
    for (size_t i = 0; i + 4 <= node->text.len; i++)
        has_alias |= ss_str_is_nocase(ss_str_slice(node->text, i, i + 4), " as ");
    if (!has_alias)
        return node;
    const ss_node *inside = ss_parse_quoted_call(
        call->query, ss_sprintf(call->arena, "select(%.*s)", SS_FMT(node->text)), node->position);
    if (inside && inside->args.count != 1)
        return ss_bind_fail(call, node, "expected one field in \"%.*s\"", SS_BRIEF(node->text));
    return inside ? inside->args.items[0] : NULL;
}

static bool add_item(ss_binding *call, const ss_node *node, ss_projection *selection)
{
    ss_query *query = call->query;
    const ss_name *name = node->alias.len ? ss_intern(query, node->alias) : NULL;
    const ss_scalar *value;
    if (node->kind == SS_NODE_CALL) {
        if (ss_node_is_stream(node))
            return ss_bind_fail(call, node, "expected one stream, found another");
        value = ss_bind_scalar(query, node);
    } else if (!name && ss_str_has(node->text, '*')) {
        ss_push(call->arena, &selection->keep, node->text);
        return true;
    } else {
        const ss_name *field = ss_column_named(query, node->text);
        value = field ? ss_scalar_field(query, field) : NULL;
    }
    if (!value)
        return false;
    if (!name && value->kind != SS_COLUMN)
        return ss_bind_fail(call, node, "an evaluator needs a name, as in %.*s(...) as result",
                            SS_FMT(node->text));
    name = name ? name : value->column;
    /* An evaluator's result wins over a field of the same name, wherever that stands. */
    const ss_output *earlier = find_output(query, &selection->outputs, name);
    if (!earlier || earlier->value->kind == SS_COLUMN || value->kind != SS_COLUMN)
        ss_push(call->arena, &selection->outputs, (ss_output){name, value});
    return true;
}

/* A renamed field does not also pass under its old name because a pattern matches that. */
static void drop_old_names(ss_binding *call, ss_projection *selection)
{
    for (size_t i = 0, count = selection->outputs.count; i < count; i++) {
        const ss_name *old = selection->outputs.items[i].value->column;
        ss_tick(call->query, selection->keep.count);
        if (old && ss_projection_keeps(selection, old) && !find_output(call->query, &selection->outputs, old))
            ss_push(call->arena, &selection->outputs,
                    (ss_output){old, ss_scalar_constant(call->query, SS_NULL_VALUE)});
    }
}

static const ss_plan *bind_select(ss_binding *call)
{
    const ss_plan *input = ss_take_stream(call);
    ss_projection selection = {.chained = true}, before = {.chained = true};
    ss_nodes operations = {0};
    if (call->node->args.count > SS_MAX_COLUMNS)
        return ss_bind_fail(call, NULL, "a stream may have at most %d fields", SS_MAX_COLUMNS);
    for (const ss_node *node; !ss_failed(call->query) && (node = ss_take_operand(call));) {
        if (ss_node_is_call(node, "replace") && !node->alias.len)
            ss_push(call->arena, &operations, node);
        else if ((node = unquoted(call, node)))
            add_item(call, node, &selection);
    }
    if (!selection.outputs.count && !selection.keep.count)
        return ss_bind_fail(call, NULL, "expected at least one field");
    drop_old_names(call, &selection);
    SS_EACH (operation, operations)
        if (!add_replace(call, *operation, &selection, &before.outputs))
            return NULL;
    if (before.outputs.count) {
        ss_push(call->arena, &before.keep, SS_STR("*"));
        input = ss_plan_project(call->query, input, &before);
    }
    return ss_plan_project(call->query, input, &selection);
}

static const ss_stream_function functions[] = {
    {{"select", "select(stream, field | pattern | field as name | evaluator as name | replace(...), ...)",
      "Picks, renames and computes fields. An evaluator sees the results of those before it.",
      "select(search(books, q=\"id:b001\"), id, pages as length, mult(pages, 2) as sides)",
      "[{\"length\": 641, \"sides\": 1282.0, \"id\": \"b001\"}]"},
     bind_select},
};

#define WITH_VALUE "select(tuple(a=1), a, b, replace(b, null, withValue=0))"

static const ss_stream_function operations[] = {
    {.doc = {"replace", "replace(field, value | null, withValue= | withField=)",
             "Inside select, replaces one value of a field.", WITH_VALUE, "[{\"a\": \"1\", \"b\": 0}]"}},
    {.doc = {"withValue", "replace(field, old, withValue=new)", "The constant that replace writes.",
             WITH_VALUE, "[{\"a\": \"1\", \"b\": 0}]"}},
    {.doc = {"withField", "replace(field, old, withField=other)", "The field that replace copies.",
             "select(tuple(a=1), a, b, replace(b, null, withField=a))", "[{\"a\": \"1\", \"b\": \"1\"}]"}},
};

const ss_stream_family ss_select_streams = {SS_DECORATORS, functions, SS_COUNT(functions)};
const ss_stream_family ss_select_operations = {SS_OPERATIONS, operations, SS_COUNT(operations)};
