/* cartesianProduct(): computes each list from the tuple as it came, then unnests one after another. */
#include "engine/expr/bind.h"
#include "engine/plan/sorted.h"

static bool number_rows(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    (void)batch;
    for (uint32_t i = 0; i < rows.count; i++)
        results[rows.index[i]] = ss_int(call->evaluation->rows_before + rows.index[i]);
    return true;
}

static const ss_function row_number = {.doc.name = "rowNumber", .flags = SS_VOLATILE, .batch = number_rows};

static bool take_lists(ss_binding *call, ss_projection *lists, ss_names *names)
{
    for (const ss_node *node; (node = ss_take_operand(call));) {
        const ss_name *name =
            ss_intern(call->query, node->alias.len ? node->alias : ss_node_key(call->query, node));
        const ss_scalar *value = node->kind == SS_NODE_CALL
                                     ? ss_bind_scalar(call->query, node)
                                     : ss_scalar_column(call->query, ss_intern(call->query, node->text));
        if (!value)
            return false;
        if (ss_names_contain(names, name))
            return ss_bind_fail(call, node, "two lists are named \"%.*s\"; rename one with as",
                                SS_BRIEF(name->text));
        if (names->count == SS_MAX_NESTING)
            return ss_bind_fail(call, node, "a product may have at most %d lists", SS_MAX_NESTING);
        ss_push(call->arena, names, name);
        if (value->column != name)
            ss_push(call->arena, &lists->outputs, (ss_output){name, value});
    }
    return true;
}

static const ss_plan *bind_cartesian_product(ss_binding *call)
{
    ss_query *query = call->query;
    ss_group_sort sort = {.count = SS_NO_LIMIT};
    ss_projection lists = {0};
    ss_names names = {0};
    const ss_plan *plan =
        ss_take_order(call, "productSort", SS_OPTIONAL, &sort.by) ? ss_take_stream(call) : NULL;
    if (!plan || !take_lists(call, &lists, &names))
        return NULL;
    if (sort.by.count) {
        const ss_name *tuple = ss_hidden_name(query, SS_STR("tuple"));
        ss_push(call->arena, &sort.keys, (ss_sort_key){.name = tuple});
        ss_push(call->arena, &lists.outputs,
                (ss_output){tuple,
                            ss_scalar_call(query, &row_number, (ss_scalars){0}, (ss_params){0}, SS_NOWHERE)});
    }
    ss_push(call->arena, &lists.keep, SS_STR("*"));
    if (lists.outputs.count)
        plan = ss_plan_project(query, plan, &lists);
    SS_EACH (name, names)
        plan = ss_plan_unnest(query, plan, (ss_unnesting){.column = *name});
    if (!plan || !sort.by.count)
        return plan;
    /* Tuples that tie in the input's order are sorted apart, so productSort does not extend that order. */
    ss_plan *sorted = ss_plan_sort_groups(query, plan, &sort);
    sorted->order = plan->order;
    return sorted;
}

static const ss_stream_function functions[] = {
    {{"cartesianProduct", "cartesianProduct(stream, list [as name]..., productSort=\"a asc\")",
      "One tuple for each combination of the lists' items. A list is a field or an evaluator.",
      "cartesianProduct(search(books, q=\"id:b001\", fl=\"id,tags\"), tags, productSort=\"tags desc\")",
      "[{\"id\":\"b001\",\"tags\":\"winter\"},{\"id\":\"b001\",\"tags\":\"river\"}]"},
     bind_cartesian_product},
};

const ss_stream_family ss_product_streams = {SS_DECORATORS, functions, SS_COUNT(functions)};
