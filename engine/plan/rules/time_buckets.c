#include "engine/plan/rules/time_buckets.h"

#include "engine/core/datemath.h"
#include "engine/plan/ranges.h"
#include "engine/solr/profile.h"

enum { MAX_PERIODS = 5000 };

static ss_time_unit common_unit(ss_time_unit a, ss_time_unit b)
{
    ss_time_unit finer = SS_MIN(a, b);
    return finer == SS_UNIT_WEEK && a != b ? SS_UNIT_DAY : finer;
}

/* Lowers *unit to the longest period within which `value` is the same whatever the column's date. */
static void find_grain(ss_query *query, const ss_scalar *value, const ss_name *column, ss_time_unit *unit,
                       bool *found)
{
    ss_check_stack(query);
    ss_tick(query, 1);
    if (value->kind == SS_COLUMN && value->column == column)
        *unit = SS_UNIT_MILLISECOND;
    SS_EACH (arg, value->args) {
        if ((*arg)->kind == SS_COLUMN && (*arg)->column == column && value->function->grain) {
            ss_time_unit grain = value->function->grain(value);
            *unit = *found || *unit == SS_UNIT_MILLISECOND ? common_unit(*unit, grain) : grain;
            *found = true;
        } else {
            find_grain(query, *arg, column, unit, found);
        }
    }
}

/* The starts of the periods that the field's dates lie in, and the end of the last. Empty if they are many.
 */
static ss_values periods(ss_query *query, const ss_profile *profile, ss_time_unit unit)
{
    ss_values bounds = {0};
    int64_t start = profile->least.integer;
    if (profile->least.type != SS_DATE || !ss_date_floor(&start, unit))
        return bounds;
    for (bool is_last = false; !is_last; ss_tick(query, 4)) {
        ss_push(&query->arena, &bounds, ss_date(start));
        is_last = start > profile->greatest.integer;
        if (bounds.count > MAX_PERIODS || !ss_date_add(&start, 1, unit))
            return (ss_values){0};
    }
    return bounds;
}

static const ss_scalar *rounded(ss_query *query, const ss_scan *scan, const ss_plan *reader,
                                const ss_name *name)
{
    const ss_field *field = ss_scan_column_named(scan, name)->field;
    if (!ss_field_is_key(field) || field->type != SS_FIELD_DATE ||
        ss_projection_keeps(&reader->project, name))
        return NULL;
    ss_time_unit unit = SS_UNIT_YEAR;
    bool found = false;
    SS_EACH (output, reader->project.outputs)
        find_grain(query, output->value, name, &unit, &found);
    const ss_profile *profile =
        found && unit >= SS_UNIT_HOUR ? ss_field_profile(query, scan->source, field) : NULL;
    ss_values bounds = profile ? periods(query, profile, unit) : (ss_values){0};
    return bounds.count ? ss_scalar_rounded(query, name, bounds) : NULL;
}

const ss_plan *ss_coarsen_dates(ss_planner *planner, const ss_plan *rows, const ss_scan *scan,
                                const ss_plan *reader, const ss_aggregation *aggregation)
{
    ss_query *query = planner->query;
    ss_projection projection = {0};
    bool has_rounded = false;
    if (reader->kind != SS_PLAN_PROJECT)
        return rows;
    SS_EACH (column, scan->columns) {
        bool may_round = ss_names_contain(&aggregation->keys, column->name);
        SS_EACH (metric, aggregation->metrics)
            may_round &= metric->argument != column->name;
        const ss_scalar *value = may_round ? rounded(query, scan, reader, column->name) : NULL;
        has_rounded |= value != NULL;
        ss_push(&query->arena, &projection.outputs,
                (ss_output){column->name, value ? value : ss_scalar_field(query, column->name)});
    }
    return has_rounded ? ss_plan_project(query, rows, &projection) : rows;
}
