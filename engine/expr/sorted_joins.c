/* The joins and set operations that merge two sorted streams. */
#include "engine/expr/bind.h"
#include "engine/plan/sorted.h"

static const ss_plan *bind_join(ss_binding *call, const char *name, ss_join_type type)
{
    ss_join join = {.type = type};
    ss_plans sides = {0};
    if (!ss_take_pairs(call, "on", SS_REQUIRED, &join.left_keys, &join.right_keys) ||
        !ss_take_streams(call, 2, &sides))
        return NULL;
    if (sides.count > 2)
        return ss_bind_fail(call, NULL, "expected two streams, found %zu", sides.count);
    return ss_plan_merge_join(call->query, sides.items[0], sides.items[1], &join, name, call->node->position);
}

static const ss_plan *bind_inner_join(ss_binding *call)
{
    return bind_join(call, "innerJoin", SS_JOIN_INNER);
}

static const ss_plan *bind_left_outer_join(ss_binding *call)
{
    return bind_join(call, "leftOuterJoin", SS_JOIN_LEFT);
}

static const ss_plan *bind_full_outer_join(ss_binding *call)
{
    return bind_join(call, "fullOuterJoin", SS_JOIN_FULL);
}

static const ss_plan *bind_intersect(ss_binding *call)
{
    return bind_join(call, "intersect", SS_JOIN_SEMI);
}

static const ss_plan *bind_complement(ss_binding *call)
{
    return bind_join(call, "complement", SS_JOIN_ANTI);
}

#define SIDES "(list(tuple(k=a, x=1), tuple(k=b, x=2)), list(tuple(k=b, y=3), tuple(k=c, y=4)), on=\"k\")"

static const ss_stream_function functions[] = {
    {{"innerJoin", "innerJoin(left, right, on=\"a, b=c\")",
      "Each pair of tuples that agree in the keys. Both streams are sorted by them.", "innerJoin" SIDES,
      "[{\"k\":\"b\",\"x\":\"2\",\"y\":\"3\"}]"},
     bind_inner_join},
    {{"leftOuterJoin", "leftOuterJoin(left, right, on=\"a, b=c\")",
      "As innerJoin, and also the left tuples that have no match.", "leftOuterJoin" SIDES,
      "[{\"k\":\"a\",\"x\":\"1\"},{\"k\":\"b\",\"x\":\"2\",\"y\":\"3\"}]"},
     bind_left_outer_join},
    {{"fullOuterJoin", "fullOuterJoin(left, right, on=\"a, b=c\")",
      "As innerJoin, and also the tuples of either side that have no match.", "fullOuterJoin" SIDES,
      "[{\"k\":\"a\",\"x\":\"1\"},{\"k\":\"b\",\"x\":\"2\",\"y\":\"3\"},{\"k\":\"c\",\"y\":\"4\"}]"},
     bind_full_outer_join},
    {{"intersect", "intersect(left, right, on=\"a, b=c\")",
      "The left tuples whose keys are also on the right. Both streams are sorted by them.", "intersect" SIDES,
      "[{\"k\":\"b\",\"x\":\"2\"}]"},
     bind_intersect},
    {{"complement", "complement(left, right, on=\"a, b=c\")",
      "The left tuples whose keys are not on the right. Both streams are sorted by them.", "complement" SIDES,
      "[{\"k\":\"a\",\"x\":\"1\"}]"},
     bind_complement},
};

const ss_stream_family ss_sorted_join_streams = {SS_DECORATORS, functions, SS_COUNT(functions)};
