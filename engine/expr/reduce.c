/* The decorators that make one tuple of each run of equal keys. */
#include "engine/expr/bind.h"
#include "engine/plan/sorted.h"

/* The stream, in an order that brings the keys of `parameter` together. That order goes in *keys. */
static const ss_plan *take_grouped_stream(ss_binding *call, const char *who, const char *parameter,
                                          ss_order *keys)
{
    ss_names names = {0};
    const ss_plan *input = ss_take_names(call, parameter, SS_REQUIRED, &names) ? ss_take_stream(call) : NULL;
    if (!input)
        return NULL;
    *keys = ss_grouping_order(call->query, input, names);
    return ss_plan_require_order(call->query, input, *keys, who, call->node->position);
}

static const ss_plan *bind_unique(ss_binding *call)
{
    ss_order keys = {0};
    const ss_plan *input = take_grouped_stream(call, "unique", "over", &keys);
    return ss_plan_unique(call->query, input, keys);
}

static const ss_plan *bind_reduce(ss_binding *call)
{
    const ss_node *group = ss_take_call(call, "group");
    const ss_node *node = group ? group : ss_take_call(call, "distinct");
    if (!node)
        return ss_bind_fail(call, NULL, "expected the operation group() or distinct()");
    ss_group_sort sort = {.members = ss_intern_text(call->query, "group")};
    ss_binding operation = ss_binding_begin(call->query, node, ss_inner_scope(call));
    if (group && !(ss_take_order(&operation, "sort", SS_REQUIRED, &sort.by) &&
                   ss_take_int(&operation, "n", SS_REQUIRED, 1, &sort.count)))
        return NULL;
    if (!ss_binding_end(&operation))
        return NULL;
    const ss_plan *input = take_grouped_stream(call, "reduce", "by", &sort.keys);
    return group ? ss_plan_sort_groups(call->query, input, &sort)
                 : ss_plan_unique(call->query, input, sort.keys);
}

#define TUPLES "list(tuple(k=a, v=1), tuple(k=a, v=2), tuple(k=b, v=3))"
#define FIRSTS "[{\"k\":\"a\",\"v\":\"1\"},{\"k\":\"b\",\"v\":\"3\"}]"
#define GROUP_EXAMPLE "reduce(" TUPLES ", by=\"k\", group(sort=\"v desc\", n=1))"
#define GROUPS                                                                                               \
    "[{\"k\":\"a\",\"v\":\"2\",\"group\":[{\"k\":\"a\",\"v\":\"2\"}]},"                                      \
    "{\"k\":\"b\",\"v\":\"3\",\"group\":[{\"k\":\"b\",\"v\":\"3\"}]}]"

static const ss_stream_function decorators[] = {
    {{"unique", "unique(stream, over=\"a, b\")",
      "The first tuple for each key. The stream is sorted by the keys.", "unique(" TUPLES ", over=\"k\")",
      FIRSTS},
     bind_unique},
    {{"reduce", "reduce(stream, by=\"a, b\", operation)",
      "One tuple for each key, made by group() or distinct(). The stream is sorted by the keys.",
      GROUP_EXAMPLE, GROUPS},
     bind_reduce},
};

static const ss_stream_function operations[] = {
    {{"group", "group(sort=\"a desc\", n=count)",
      "In reduce: the group's first tuple by this sort, with its first n in the field group.", GROUP_EXAMPLE,
      GROUPS},
     NULL},
    {{"distinct", "distinct()", "In reduce: the group's first tuple.",
      "reduce(" TUPLES ", by=\"k\", distinct())", FIRSTS},
     NULL},
};

const ss_stream_family ss_reducing_streams = {SS_DECORATORS, decorators, SS_COUNT(decorators)};
const ss_stream_family ss_reducing_operations = {SS_OPERATIONS, operations, SS_COUNT(operations)};
