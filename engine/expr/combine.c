/* The decorators that put several streams together as one. */
#include "engine/expr/bind.h"
#include "engine/plan/sorted.h"

/* In on="a=b asc" the first stream is sorted by a, the others by b, and the merge by a hidden copy of either.
 */
static void split_key(ss_binding *call, ss_sort_key *key, ss_order *first, ss_order *others)
{
    ss_sort_key left = *key, right = *key;
    ss_str rest = key->name->text, before;
    if (ss_str_has(rest, '=') && ss_str_split(&rest, '=', &before)) {
        left.name = ss_intern(call->query, ss_str_trim(before));
        right.name = ss_intern(call->query, ss_str_trim(rest));
        key->name = left.name == right.name ? left.name : ss_hidden_name(call->query, key->name->text);
    }
    ss_push(call->arena, first, left);
    ss_push(call->arena, others, right);
}

/* Copies the input's own sort keys to the columns that the merge is by. */
static const ss_plan *with_shared_keys(ss_binding *call, const ss_plan *input, const ss_order *own,
                                       const ss_order *shared)
{
    ss_projection copies = {0};
    for (size_t i = 0; i < own->count; i++)
        if (own->items[i].name != shared->items[i].name)
            ss_push(call->arena, &copies.outputs,
                    (ss_output){shared->items[i].name, ss_scalar_column(call->query, own->items[i].name)});
    if (!copies.outputs.count)
        return input;
    ss_push(call->arena, &copies.keep, SS_STR("*"));
    ss_plan *plan = ss_plan_project(call->query, input, &copies);
    if (plan)
        plan->order = *shared;
    return plan;
}

static const ss_plan *bind_merge(ss_binding *call)
{
    ss_order on = {0};
    ss_plans inputs = {0};
    if (!ss_take_order(call, "on", SS_REQUIRED, &on) || !ss_take_streams(call, 2, &inputs))
        return NULL;
    ss_order first = {0}, others = {0};
    SS_EACH (key, on)
        split_key(call, key, &first, &others);
    SS_EACH (input, inputs) {
        const ss_order *own = input == inputs.items ? &first : &others;
        *input = ss_plan_require_order(call->query, *input, *own, "merge", call->node->position);
        *input = with_shared_keys(call, *input, own, &on);
    }
    return ss_plan_merge(call->query, inputs, on);
}

static const ss_plan *concatenate(ss_binding *call, bool at_once)
{
    ss_plans inputs = {0};
    if (!ss_take_streams(call, 0, &inputs))
        return NULL;
    ss_plan *plan = ss_plan_concat(call->query, inputs);
    plan->opens_all = at_once;
    return plan;
}

static const ss_plan *bind_list(ss_binding *call)
{
    return concatenate(call, false);
}

static const ss_plan *bind_plist(ss_binding *call)
{
    return concatenate(call, true);
}

static const ss_stream_function functions[] = {
    {{"merge", "merge(stream, stream..., on=\"a asc, b desc\")",
      "The tuples of streams that share a sort, in that order.",
      "merge(list(tuple(k=a), tuple(k=c)), tuple(k=b), on=\"k asc\")",
      "[{\"k\":\"a\"},{\"k\":\"b\"},{\"k\":\"c\"}]"},
     bind_merge},
    {{"list", "list(stream...)", "One stream after another, each started when its turn comes.",
      "list(tuple(a=x), tuple(b=y))", "[{\"a\":\"x\"},{\"b\":\"y\"}]"},
     bind_list},
    {{"plist", "plist(stream...)", "One stream after another, all started at once.",
      "plist(stats(books, count(*)), stats(authors, count(*)))", "[{\"count(*)\":400},{\"count(*)\":42}]"},
     bind_plist},
};

const ss_stream_family ss_combining_streams = {SS_DECORATORS, functions, SS_COUNT(functions)};
