/* Taking a call's named parameters, and reading their values. */
#include "engine/core/number.h"
#include "engine/expr/bind.h"

const ss_node *ss_take_named(ss_binding *call, const char *name, ss_need need)
{
    const ss_node *found = NULL;
    ss_str wanted = ss_str_of(name);
    ss_push(call->arena, &call->asked, wanted);
    ss_nearest nearest = {.wrong = wanted};
    for (size_t i = 0; i < call->node->args.count; i++) {
        const ss_node *node = call->node->args.items[i];
        ss_tick(call->query, 1);
        if (!ss_str_equal(node->name, wanted))
            continue;
        /* An example in Solr's guide repeats qt="/export", and has been copied. */
        if (found && (node->kind == SS_NODE_CALL || !ss_str_equal(ss_node_text(found), ss_node_text(node))))
            return ss_bind_fail(call, node, "%s is given twice", name);
        call->taken[i] = true;
        found = node;
    }
    if (found || need == SS_OPTIONAL)
        return found;
    for (size_t i = 0; i < call->node->args.count; i++) {
        ss_tick(call->query, 16);
        if (!call->taken[i] && call->node->args.items[i]->name.len)
            ss_nearest_offer(&nearest, call->node->args.items[i]->name);
    }
    bool misspelt = nearest.best.len && nearest.distance <= wanted.len / 3;
    return ss_bind_fail(call, NULL, "the parameter %s is required%s", name,
                        misspelt ? ss_nearest_hint(call->query, &nearest) : "");
}

static bool must_be(ss_binding *call, const ss_node *node, const char *what, ss_str found)
{
    return ss_bind_fail(call, node, "%.*s must be %s, found \"%.*s\"", SS_BRIEF(node->name), what,
                        SS_BRIEF(found));
}

bool ss_take_text(ss_binding *call, const char *name, ss_need need, ss_str *text)
{
    const ss_node *node = ss_take_named(call, name, need);
    if (node)
        *text = ss_node_text(node);
    return !ss_failed(call->query);
}

bool ss_take_int(ss_binding *call, const char *name, ss_need need, int64_t least, int64_t *integer)
{
    const ss_node *node = ss_take_named(call, name, need);
    if (!node)
        return !ss_failed(call->query);
    if (ss_parse_int(ss_node_text(node), integer) && *integer >= least)
        return true;
    const char *what = least == INT64_MIN
                           ? "an integer"
                           : ss_sprintf(call->arena, "an integer of at least %lld", (long long)least).data;
    return must_be(call, node, what, ss_node_text(node));
}

bool ss_take_number(ss_binding *call, const char *name, ss_need need, double *number)
{
    const ss_node *node = ss_take_named(call, name, need);
    ss_value value;
    if (!node)
        return !ss_failed(call->query);
    if (!ss_parse_number(ss_node_text(node), &value))
        return must_be(call, node, "a number", ss_node_text(node));
    *number = ss_as_double(&value);
    return true;
}

bool ss_take_flag(ss_binding *call, const char *name, bool *flag)
{
    const ss_node *node = ss_take_named(call, name, SS_OPTIONAL);
    if (!node)
        return !ss_failed(call->query);
    ss_value value = ss_literal(ss_node_text(node));
    if (value.type != SS_BOOL)
        return must_be(call, node, "true or false", ss_node_text(node));
    *flag = value.integer;
    return true;
}

bool ss_split_list(ss_binding *call, const ss_node *list, ss_strs *items)
{
    ss_str text = ss_node_text(list);
    for (size_t start = 0, at = 0, open = 0; at <= text.len; at++) {
        ss_tick(call->query, 1);
        if (at < text.len && (open || text.data[at] != ',')) {
            open += (size_t)(text.data[at] == '(') - (size_t)(open && text.data[at] == ')');
            continue;
        }
        ss_str item = ss_str_trim(ss_str_slice(text, start, at));
        /* Solr lets a list end in a comma. */
        if (!item.len && at == text.len && start)
            break;
        if (!item.len)
            return must_be(call, list, "a list with no empty item", text);
        if (items->count == SS_MAX_COLUMNS)
            return ss_bind_fail(call, list, "%.*s may have at most %d items", SS_BRIEF(list->name),
                                SS_MAX_COLUMNS);
        ss_push(call->arena, items, item);
        start = at + 1;
    }
    return true;
}

/* NULL if the parameter is absent, and on failure. */
static const ss_node *take_list(ss_binding *call, const char *name, ss_need need, ss_strs *items)
{
    const ss_node *node = ss_take_named(call, name, need);
    return node && ss_split_list(call, node, items) ? node : NULL;
}

static bool add_name(ss_binding *call, ss_names *names, ss_str text)
{
    const ss_name *name = ss_column_named(call->query, text);
    if (name)
        ss_push(call->arena, names, name);
    return name;
}

bool ss_take_names(ss_binding *call, const char *name, ss_need need, ss_names *names)
{
    ss_strs items = {0};
    if (!take_list(call, name, need, &items))
        return !ss_failed(call->query);
    SS_EACH (item, items)
        if (!add_name(call, names, *item))
            return false;
    return true;
}

bool ss_take_order(ss_binding *call, const char *name, ss_need need, ss_order *order)
{
    ss_strs items = {0};
    const ss_node *node = take_list(call, name, need, &items);
    if (!node)
        return !ss_failed(call->query);
    SS_EACH (item, items) {
        size_t split = item->len;
        while (split && !ss_is_space(item->data[split - 1]))
            split--;
        ss_str direction = ss_str_slice(*item, split, item->len);
        bool descending = ss_str_is_nocase(direction, "desc");
        if (!split || !(descending || ss_str_is_nocase(direction, "asc")))
            return must_be(call, node, "fields that are each followed by asc or desc", *item);
        const ss_name *column = ss_column_named(call->query, ss_str_trim(ss_str_slice(*item, 0, split)));
        if (!column)
            return false;
        ss_push(call->arena, order, (ss_sort_key){.name = column, .descending = descending});
    }
    return true;
}

bool ss_take_pairs(ss_binding *call, const char *name, ss_need need, ss_names *left, ss_names *right)
{
    ss_strs items = {0};
    const ss_node *node = take_list(call, name, need, &items);
    if (!node)
        return !ss_failed(call->query);
    SS_EACH (item, items) {
        ss_str rest = *item, first, second, third;
        ss_str_split(&rest, '=', &first);
        if (!ss_str_split(&rest, '=', &second))
            second = first;
        first = ss_str_trim(first);
        second = ss_str_trim(second);
        if (!first.len || !second.len || ss_str_split(&rest, '=', &third))
            return must_be(call, node, "fields, or pairs such as a=b", *item);
        if (!add_name(call, left, first) || !add_name(call, right, second))
            return false;
    }
    return true;
}
