#include "engine/plan/sorted.h"

static bool is_inner_join(const ss_plan *plan)
{
    return (plan->kind == SS_PLAN_MERGE_JOIN || plan->kind == SS_PLAN_HASH_JOIN) &&
           plan->join.type == SS_JOIN_INNER;
}

/* Whether rows that are sorted by the column `sorted` are thereby sorted by `name`. */
static bool stands_for(const ss_plan *plan, const ss_name *sorted, const ss_name *name)
{
    for (size_t i = 0; is_inner_join(plan) && i < plan->join.left_keys.count; i++)
        if (plan->join.left_keys.items[i] == sorted && plan->join.right_keys.items[i] == name)
            return true;
    return sorted == name;
}

static void *refuse_order(ss_query *query, const ss_order *have, const ss_order *want, const char *who,
                          ss_position at)
{
    ss_buffer text = {.query = query};
    ss_put_text(&text, "must be sorted by \"");
    ss_put_order(&text, want);
    ss_put_text(&text, "\", but its sort is \"");
    ss_put_order(&text, have);
    ss_str reason = ss_buffer_finish(&text, &query->arena);
    return ss_fail_at(query, at, "%s: a stream %.*s\"", who, SS_FMT(ss_str_clip(reason, 600)));
}

const ss_plan *ss_plan_require_order(ss_query *query, const ss_plan *input, ss_order want, const char *who,
                                     ss_position at)
{
    if (!input || ss_order_satisfies(&input->order, &want))
        return input;
    ss_order order = {0};
    bool proved = want.count <= input->order.count, nulls_agree = true;
    for (size_t i = 0; i < SS_MAX(want.count, input->order.count); i++) {
        ss_sort_key key = i < want.count ? want.items[i] : input->order.items[i];
        ss_push(&query->arena, &order, key);
        if (i >= want.count || i >= input->order.count)
            continue;
        const ss_sort_key *have = &input->order.items[i];
        if (!stands_for(input, have->name, key.name) || have->descending != key.descending)
            return refuse_order(query, &input->order, &want, who, at);
        proved &= have->name == key.name;
        nulls_agree &= have->nulls == key.nulls;
    }
    /* Only a search with a limit places missing values otherwise, so this sort is a small one. */
    if (!nulls_agree)
        return ss_plan_sort(query, input, order);
    if (proved)
        return input;
    ss_plan *check = ss_plan_new(query, SS_PLAN_CHECK_ORDER, input);
    check->order = order;
    check->position = at;
    check->checked_for = who;
    return check;
}

/* Where in `names`, from `first` on, the input's sort key of that place is; `first` if it is not there. */
static size_t place_of_sort_key(const ss_plan *input, const ss_names *names, size_t first)
{
    for (size_t i = first; first < input->order.count && i < names->count; i++)
        if (stands_for(input, input->order.items[first].name, names->items[i]))
            return i;
    return first;
}

static ss_names own_copy(ss_query *query, ss_names names)
{
    ss_names copy = {ss_new_array(&query->arena, const ss_name *, names.count), 0, names.count};
    SS_EACH (name, names)
        copy.items[copy.count++] = *name;
    return copy;
}

static void swap_names(ss_names *names, size_t a, size_t b)
{
    const ss_name *name = names->items[a];
    names->items[a] = names->items[b];
    names->items[b] = name;
}

ss_order ss_grouping_order(ss_query *query, const ss_plan *input, ss_names keys)
{
    ss_order order = {0};
    ss_names names = {0};
    SS_EACH (name, keys) {
        if (!ss_names_contain(&names, *name))
            ss_push(&query->arena, &names, *name);
        ss_tick(query, names.count);
    }
    for (size_t i = 0; i < names.count; i++) {
        swap_names(&names, i, place_of_sort_key(input, &names, i));
        ss_sort_key key = i < input->order.count ? input->order.items[i] : (ss_sort_key){0};
        key.name = names.items[i];
        if (key.nulls == SS_NULLS_AS_ZERO)
            key.nulls = SS_NULLS_LEAST;
        ss_push(&query->arena, &order, key);
        ss_tick(query, names.count);
    }
    return order;
}

bool ss_plan_order_is_unproved(ss_query *query, const ss_plan *plan)
{
    ss_check_stack(query);
    ss_tick(query, 1);
    if (plan->kind == SS_PLAN_CHECK_ORDER)
        return true;
    SS_EACH (input, plan->inputs)
        if (ss_plan_order_is_unproved(query, *input))
            return true;
    return false;
}

ss_plan *ss_plan_merge_join(ss_query *query, const ss_plan *left, const ss_plan *right, const ss_join *join,
                            const char *who, ss_position at)
{
    if (!left || !right)
        return NULL;
    ss_join sorted = {.type = join->type,
                      .left_keys = own_copy(query, join->left_keys),
                      .right_keys = own_copy(query, join->right_keys)};
    ss_order left_order = {0}, right_order = {0};
    bool same_names = true;
    for (size_t i = 0; i < sorted.left_keys.count; i++) {
        bool left_leads = i < left->order.count;
        const ss_plan *leader = left_leads ? left : right;
        size_t place = place_of_sort_key(leader, left_leads ? &sorted.left_keys : &sorted.right_keys, i);
        swap_names(&sorted.left_keys, i, place);
        swap_names(&sorted.right_keys, i, place);
        bool descending = i < leader->order.count && leader->order.items[i].descending;
        /* Only a full join has to know where the left side's missing keys are. */
        ss_nulls nulls =
            left_leads && join->type != SS_JOIN_FULL ? left->order.items[i].nulls : SS_NULLS_LEAST;
        ss_push(&query->arena, &left_order, (ss_sort_key){sorted.left_keys.items[i], descending, nulls});
        ss_push(&query->arena, &right_order,
                (ss_sort_key){sorted.right_keys.items[i], descending, SS_NULLS_LEAST});
        same_names &= sorted.left_keys.items[i] == sorted.right_keys.items[i];
        ss_tick(query, sorted.left_keys.count);
    }
    left = ss_plan_require_order(query, left, left_order, who, at);
    right = ss_plan_require_order(query, right, right_order, who, at);
    if (!left || !right)
        return NULL;
    ss_plan *plan = ss_plan_new(query, SS_PLAN_MERGE_JOIN, left);
    ss_push(&query->arena, &plan->inputs, right);
    plan->join = sorted;
    plan->join.sorted_by = right_order;
    plan->order =
        join->type == SS_JOIN_FULL && same_names ? left_order : ss_join_order(query, left, right, &sorted);
    return plan;
}

ss_plan *ss_plan_unique(ss_query *query, const ss_plan *input, ss_order keys)
{
    if (!input)
        return NULL;
    ss_plan *plan = ss_plan_new(query, SS_PLAN_UNIQUE, input);
    plan->unique = keys;
    plan->order = ss_list_copy(input->order);
    return plan;
}

ss_plan *ss_plan_sort_groups(ss_query *query, const ss_plan *input, const ss_group_sort *sort)
{
    if (!input)
        return NULL;
    ss_group_sort *copy = ss_new(&query->arena, ss_group_sort);
    *copy = *sort;
    ss_plan *plan = ss_plan_new(query, SS_PLAN_SORT_GROUPS, input);
    plan->group_sort = copy;
    plan->order = ss_list_copy(sort->keys);
    SS_EACH (key, sort->by)
        ss_push(&query->arena, &plan->order, *key);
    plan->order = ss_order_before(plan->order, sort->members);
    return plan;
}
