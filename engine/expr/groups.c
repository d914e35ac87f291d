#include "engine/expr/groups.h"

#include "engine/solr/query/fields.h"

bool ss_take_grouping(ss_binding *call, ss_grouping *grouping)
{
    *grouping = (ss_grouping){.call = call, .scan = {.source = ss_take_source(call), .limit = SS_NO_LIMIT}};
    /* None of these three changes Solr's answer, and expressions in use carry them. They are only checked. */
    ss_scan unused = grouping->scan;
    bool tiered;
    if (!unused.source || !ss_take_metrics(call, &grouping->metrics) ||
        !ss_take_flag(call, "tiered", &tiered) || !ss_take_fl(call, SS_OPTIONAL, &unused) ||
        !ss_take_sort(call, SS_OPTIONAL, &unused))
        return false;
    if (!grouping->metrics.count)
        ss_push(call->arena, &grouping->metrics,
                (ss_metric){.kind = SS_COUNT_ROWS, .name = ss_intern_text(call->query, "count(*)")});
    return true;
}

static const ss_scan_column *find_column(const ss_scan *scan, const ss_name *name)
{
    SS_EACH (column, scan->columns)
        if (column->name == name)
            return column;
    return NULL;
}

static bool add_field(ss_binding *call, ss_scan *scan, const ss_name *name)
{
    ss_tick(call->query, scan->columns.count / 8);
    if (find_column(scan, name))
        return true;
    const ss_field *field = ss_source_field(call->query, scan->source, name->text, call->node->position);
    if (field)
        ss_push(call->arena, &scan->columns, (ss_scan_column){.name = name, .field = field});
    return field;
}

/* A metric reads a field, or a function query if the policy allows those. */
static bool add_argument(ss_binding *call, ss_grouped_scan *grouped, const ss_name **name)
{
    ss_scan *scan = &grouped->scan;
    if (!*name)
        return true;
    if (ss_str_has((*name)->text, '('))
        return ss_check_field_list(call->query, scan->source,
                                   (ss_placed_text){(*name)->text, call->node->position}, &scan->columns,
                                   &scan->patterns);
    if (!add_field(call, scan, *name))
        return false;
    /* The key's own column is about to be split into single values, and the metric is of them all. */
    ss_scan_column column = *find_column(scan, *name);
    if (column.field->multi_valued && ss_names_contain(&grouped->aggregation.keys, *name)) {
        *name = column.name = ss_hidden_name(call->query, column.field->name);
        ss_push(call->arena, &scan->columns, column);
    }
    return true;
}

bool ss_scan_groups(const ss_grouping *grouping, ss_names keys, ss_grouped_scan *grouped)
{
    ss_binding *call = grouping->call;
    *grouped = (ss_grouped_scan){grouping->scan, {.keys = keys, .dialect = SS_DIALECT_FACET}};
    SS_EACH (key, keys) {
        if (!add_field(call, &grouped->scan, *key))
            return false;
        const ss_field *field = find_column(&grouped->scan, *key)->field;
        if (field->type == SS_FIELD_TEXT && !field->doc_values)
            return ss_bind_fail(
                call, NULL,
                "\"%.*s\" is analyzed text; group by a string field, or roll up the words of analyze()",
                SS_BRIEF(field->name));
    }
    if (grouped->scan.columns.count < keys.count)
        return ss_bind_fail(call, NULL, "the same field is given twice to group by");
    SS_EACH (given, grouping->metrics) {
        ss_metric metric = *given;
        if (!add_argument(call, grouped, &metric.argument) || !add_argument(call, grouped, &metric.weight))
            return false;
        ss_push(call->arena, &grouped->aggregation.metrics, metric);
    }
    return true;
}

const ss_plan *ss_plan_group_rows(ss_binding *call, const ss_grouped_scan *grouped)
{
    const ss_plan *rows = ss_plan_scan(call->query, &grouped->scan);
    SS_EACH (key, grouped->aggregation.keys)
        if (find_column(&grouped->scan, *key)->field->multi_valued)
            rows = ss_plan_unnest(call->query, rows, (ss_unnesting){.column = *key, .distinct = true});
    return rows;
}

const ss_plan *ss_plan_groups(const ss_grouping *grouping, ss_names keys)
{
    ss_binding *call = grouping->call;
    ss_grouped_scan grouped;
    if (!ss_scan_groups(grouping, keys, &grouped))
        return NULL;
    ss_plan *groups =
        ss_plan_aggregate(call->query, ss_plan_group_rows(call, &grouped), &grouped.aggregation);
    groups->position = call->node->position;
    return ss_having_keys(call, groups, keys);
}

static bool are_present(ss_call *call, const ss_value *args, ss_value *result)
{
    (void)call, (void)args;
    *result = ss_bool(true);
    return true;
}

const ss_plan *ss_having_keys(ss_binding *call, const ss_plan *input, ss_names keys)
{
    static const ss_function present = {
        .doc = {"present", "present"}, .max_args = SS_ANY_COUNT, .flags = SS_STRICT, .row = are_present};
    ss_scalars columns = {0};
    SS_EACH (key, keys)
        ss_push(call->arena, &columns, ss_scalar_field(call->query, *key));
    if (!keys.count)
        return input;
    return ss_plan_filter(call->query, input, ss_call_function(call, &present, columns.count, columns.items));
}

typedef struct {
    ss_value key;
    int64_t length;
} run;

static bool is_early_in_run(ss_call *call, const ss_value *args, ss_value *result)
{
    if (!call->state)
        call->state = ss_new(&call->query->arena, run);
    run *current = call->state;
    if (!ss_value_equal(&current->key, &args[0]))
        *current = (run){.key = ss_value_copy(&call->query->arena, &args[0])};
    *result = ss_bool(current->length++ < args[1].integer);
    return true;
}

const ss_plan *ss_first_of_each(ss_binding *call, const ss_plan *input, const ss_name *key, int64_t count)
{
    static const ss_function first = {
        .doc = {"firstOfEach", "firstOfEach"}, .max_args = 2, .flags = SS_VOLATILE, .row = is_early_in_run};
    const ss_scalar *args[] = {ss_scalar_field(call->query, key),
                               ss_scalar_constant(call->query, ss_int(count))};
    if (count == SS_NO_LIMIT)
        return input;
    return ss_plan_filter(call->query, input, ss_call_function(call, &first, SS_COUNT(args), args));
}
