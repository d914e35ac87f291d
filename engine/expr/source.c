/* What the functions that read a collection share: its name, fl, sort, and the search. */
#include "engine/expr/bind.h"
#include "engine/solr/query/fields.h"

static ss_placed_text placed(const ss_node *node)
{
    ss_position start = node->position;
    start.column += node->kind == SS_NODE_STRING || node->kind == SS_NODE_SINGLE_QUOTED;
    return (ss_placed_text){ss_node_text(node), start};
}

/* From here on, the call's named values have their ${name} filled in. */
static bool expand_macros(ss_binding *call)
{
    SS_EACH (arg, call->node->args) {
        ss_source_param param = {.name = (*arg)->name, .value = placed(*arg)};
        ss_tick(call->query, 4);
        if (!param.name.len)
            continue;
        if (!ss_check_names_no_host(call->query, &param))
            return false;
        ss_push(call->arena, &call->params, param);
    }
    if (!ss_expand_macros(call->query, &call->params))
        return false;
    ss_node *expanded = ss_new(call->arena, ss_node);
    *expanded = *call->node;
    expanded->args = (ss_nodes){0};
    size_t named = 0;
    SS_EACH (arg, call->node->args) {
        ss_node *copy = ss_new(call->arena, ss_node);
        *copy = **arg;
        if (copy->name.len) {
            ss_str text = call->params.items[named++].value.text;
            *(copy->kind == SS_NODE_CALL ? &copy->written : &copy->text) = text;
        }
        ss_push(call->arena, &expanded->args, copy);
    }
    call->node = expanded;
    return true;
}

const ss_node *ss_take_collection(ss_binding *call)
{
    ss_str own_cluster;
    if (!expand_macros(call) || !ss_take_text(call, "zkHost", SS_OPTIONAL, &own_cluster))
        return NULL;
    return ss_take_word(call, "a collection");
}

const ss_source *ss_take_source(ss_binding *call)
{
    const ss_node *name = ss_take_collection(call);
    return name ? ss_open_source(call->query, name->text, name->position) : NULL;
}

bool ss_take_fl(ss_binding *call, ss_need need, ss_scan *scan)
{
    bool found = false;
    for (size_t i = 0; i < call->node->args.count; i++) {
        const ss_node *node = call->node->args.items[i];
        if (!ss_str_is(node->name, "fl"))
            continue;
        found = call->taken[i] = true;
        if (!ss_check_field_list(call->query, scan->source, placed(node), &scan->columns, &scan->patterns))
            return false;
    }
    if (!found)
        ss_take_named(call, "fl", need);
    return !ss_failed(call->query);
}

bool ss_take_sort(ss_binding *call, ss_need need, ss_scan *scan)
{
    const ss_node *node = ss_take_named(call, "sort", need);
    ss_sort_clauses clauses = {0};
    if (!node || !ss_check_sort(call->query, scan->source, placed(node), &clauses))
        return !ss_failed(call->query);
    SS_EACH (clause, clauses)
        ss_push(call->arena, &scan->keys, (ss_scan_key){.by = clause->by, .descending = clause->descending});
    return true;
}

/*
 * Where any parameter may go to the shards, they would ignore bucketSort= or row= without a word. If a value
 * holds a $, any name may be one that it refers to.
 */
static bool check_spelling(ss_binding *call)
{
    SS_EACH (param, call->params)
        if (ss_str_has(param->value.text, '$'))
            return true;
    SS_EACH (param, call->params) {
        if (param->taken || param->referenced || param->name.len < 3 || ss_str_is(param->name, "sfield"))
            continue;
        ss_nearest nearest = {.wrong = param->name};
        SS_EACH (known, call->asked)
            ss_nearest_offer(&nearest, *known);
        ss_tick(call->query, 8 * call->asked.count);
        if (nearest.best.len > 2 && nearest.distance <= 1 + param->name.len / 8)
            return ss_fail_at(call->query, param->value.at, "%.*s: unknown parameter \"%.*s\"%s",
                              SS_FMT(call->node->text), SS_BRIEF(param->name),
                              ss_nearest_hint(call->query, &nearest));
    }
    return true;
}

bool ss_take_search(ss_binding *call, const ss_source *source, ss_params *search)
{
    size_t named = 0;
    for (size_t i = 0; i < call->node->args.count; i++) {
        if (call->node->args.items[i]->name.len) {
            call->params.items[named++].taken = call->taken[i];
            call->taken[i] = true;
        }
    }
    return check_spelling(call) && ss_check_search(call->query, source, &call->params, search);
}
