/* The metrics of rollup, facet and their kin. Each names its result after its call: avg(price). */
#include "engine/core/number.h"
#include "engine/expr/bind.h"

#define OF_BOOKS(metric) "stats(books, q=\"genre:poetry\", " metric ")"

enum { COUNT, COUNT_DISTINCT, MISSING, SUM, AVG, MIN, MAX, STD, PER, WSUM };

static const ss_stream_function functions[] = {
    [COUNT] = {.doc = {"count", "count(* | field)", "The number of tuples, or of a field's values.",
                       OF_BOOKS("count(*)"), "52"}},
    [COUNT_DISTINCT] = {.doc = {"countDist", "countDist(field)", "The exact number of different values.",
                                OF_BOOKS("countDist(author)"), "27"}},
    [MISSING] = {.doc = {"missing", "missing(field)", "The number of tuples that lack the field.",
                         OF_BOOKS("missing(price)"), "2"}},
    [SUM] = {.doc = {"sum", "sum(field)", "The sum of the values.", OF_BOOKS("sum(pages)"), "22132.0"}},
    [AVG] = {.doc = {"avg", "avg(field)", "The mean of the values.", OF_BOOKS("avg(pages)"),
                     "425.61538461538464"}},
    [MIN] = {.doc = {"min", "min(field)", "The least number, date or string.", OF_BOOKS("min(pages)"),
                     "57.0"}},
    [MAX] = {.doc = {"max", "max(field)", "The greatest number, date or string.", OF_BOOKS("max(pages)"),
                     "898.0"}},
    [STD] = {.doc = {"std", "std(field)", "The sample standard deviation.", OF_BOOKS("std(pages)"),
                     "262.2005035700698"}},
    [PER] = {.doc = {"per", "per(field, percent)", "The exact percentile, interpolated between two values.",
                     OF_BOOKS("per(pages, 50)"), "425.0"}},
    [WSUM] = {.doc = {"wsum", "wsum(field, weight)", "The mean of a field, weighted by another.",
                      "rollup(list(tuple(v=1, w=3), tuple(v=5, w=1)), wsum(v, w))", "2.0"}},
};

static const ss_metric_kind kinds[] = {
    [COUNT] = SS_COUNT_VALUES,
    [COUNT_DISTINCT] = SS_COUNT_VALUES,
    [MISSING] = SS_COUNT_MISSING,
    [SUM] = SS_SUM,
    [AVG] = SS_AVG,
    [MIN] = SS_MIN,
    [MAX] = SS_MAX,
    [STD] = SS_STDDEV_SAMP,
    [PER] = SS_PERCENTILE,
    [WSUM] = SS_WEIGHTED_MEAN,
};

const ss_stream_family ss_metric_streams = {SS_METRICS, functions, SS_COUNT(functions)};

static const ss_name *take_column(ss_binding *call)
{
    const ss_node *node = ss_take_operand(call);
    ss_metric inner = {0};
    if (!node || node->alias.len)
        return ss_bind_fail(call, node, "expected a field; the form is %s",
                            ss_find_stream_function(call->node->text, NULL)->doc.signature);
    if (ss_node_is_call(node, "wsum"))
        return ss_bind_metric(call->query, node, &inner) ? inner.name : NULL;
    return ss_intern(call->query, ss_node_key(call->query, node));
}

static bool take_fraction(ss_binding *call, ss_metric *metric)
{
    const ss_node *node = ss_take_word(call, "a percentage");
    ss_value percent;
    if (!node)
        return false;
    if (!ss_parse_number(node->text, &percent) || ss_as_double(&percent) < 0 || ss_as_double(&percent) > 100)
        return ss_bind_fail(call, node, "the percentage must be from 0 to 100, found \"%.*s\"",
                            SS_BRIEF(node->text));
    metric->fraction = ss_as_double(&percent) / 100;
    return true;
}

/* Solr's name for the result spells out a third argument, which says whether it is rounded. */
static bool take_weight(ss_binding *call, ss_metric *metric)
{
    metric->weight = take_column(call);
    if (!metric->weight)
        return false;
    const ss_node *rounded = ss_take_operand(call);
    if (rounded && !ss_str_is_nocase(rounded->written, "false"))
        return ss_bind_fail(call, rounded, "a third argument can only be false; round() rounds the result");
    metric->name = ss_intern(call->query, ss_sprintf(call->arena, "wsum(%s, %s, false)",
                                                     metric->argument->text.data, metric->weight->text.data));
    return true;
}

bool ss_bind_metric(ss_query *query, const ss_node *node, ss_metric *metric)
{
    if (!ss_node_has_role(node, SS_METRICS))
        return ss_reject_call(query, node, "a metric");
    ss_check_stack(query);
    ptrdiff_t which = ss_find_stream_function(node->text, NULL) - functions;
    ss_binding call = ss_binding_begin(query, node, (ss_scope){0});
    *metric = (ss_metric){
        .kind = kinds[which],
        .name = ss_intern(query, ss_node_key(query, node)),
        .argument = take_column(&call),
        .distinct = which == COUNT_DISTINCT,
    };
    if (!metric->argument)
        return false;
    if (ss_str_is(metric->argument->text, "*")) {
        if (which != COUNT)
            return ss_bind_fail(&call, NULL, "expected a field, found *");
        *metric = (ss_metric){.kind = SS_COUNT_ROWS, .name = metric->name};
    }
    return (which != PER || take_fraction(&call, metric)) && (which != WSUM || take_weight(&call, metric)) &&
           ss_binding_end(&call);
}

const ss_name *ss_column_named(ss_query *query, ss_str text)
{
    ss_str rest = text, function = {0};
    ss_stream_role role;
    ss_metric metric = {0};
    ss_str_split(&rest, '(', &function);
    if (function.len == text.len || text.data[text.len - 1] != ')' ||
        !ss_find_stream_function(ss_str_trim(function), &role) || role != SS_METRICS ||
        ss_find_name(query, text))
        return ss_intern(query, text);
    const ss_node *node = ss_parse_quoted_call(query, text, SS_NOWHERE);
    return node && ss_bind_metric(query, node, &metric) ? metric.name : NULL;
}
