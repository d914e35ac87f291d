/*
 * Solr's streams are right only for some data: they pair missing keys, count missing values in an average,
 * compare strings by UTF-16 unit and dates as text. So each step that relies on a column adds a doubt, a
 * query for the documents that would trip it, and the workers are used only if none matches.
 *
 * No name of the client's reaches the text: columns go by their fields' names, or by numbers.
 */
#include "engine/plan/worker_text.h"

#include "engine/plan/partition.h"
#include "engine/plan/requests.h"
#include "engine/solr/query/literal.h"

#include <ctype.h>
#include <inttypes.h>

/* U+E000 to U+FFFF, which UTF-16 sorts after the higher planes. */
#define MISPLACED_CHARACTERS "/.*[\xEE\x80\x80-\xEF\xBF\xBF].*/"

typedef struct {
    ss_query *query;
    ss_arena *arena;
    size_t renamed;
} writer;

static bool write_plan(writer *w, const ss_plan *plan, ss_worker_text *text);

static bool is_word(ss_str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!isalnum((unsigned char)text.data[i]) && !strchr("_.-", text.data[i]))
            return false;
    return text.len && !ss_str_has(text, '\0');
}

static void add_item(ss_buffer *list, ss_str item)
{
    ss_put_text(list, list->len ? "," : "");
    ss_put(list, item);
}

static const char *finish(writer *w, ss_buffer *buffer)
{
    return ss_buffer_finish(buffer, w->arena).data;
}

static ss_worker_column *find_column(writer *w, const ss_worker_text *text, const ss_name *name)
{
    ss_tick(w->query, 1 + text->columns.count / 8);
    for (size_t i = text->columns.count; i-- > 0;)
        if (text->columns.items[i].name == name)
            return &text->columns.items[i];
    return NULL;
}

static void set_column(writer *w, ss_worker_text *text, ss_worker_column column)
{
    ss_worker_column *earlier = find_column(w, text, column.name);
    if (earlier)
        *earlier = column;
    else
        ss_push(w->arena, &text->columns, column);
}

/* Doubts the documents for which `field:clause` holds, or, if `unless`, for which it does not. */
static void doubt(writer *w, const ss_worker_column *column, bool unless, const char *clause)
{
    ss_buffer query = {.query = w->query};
    ss_put_text(&query, unless ? "(*:* -" : "(");
    ss_put_field(&query, column->field);
    ss_put_format(&query, "%s)", clause);
    ss_str text = ss_buffer_finish(&query, w->arena);
    SS_EACH (earlier, column->read->doubts)
        if (ss_str_equal(*earlier, text))
            return;
    ss_push(w->arena, &column->read->doubts, text);
}

/* For a key or an argument: every row must have a value, and one that survives the workers' JSON. */
static bool rely_on_value(writer *w, const ss_worker_column *column)
{
    if (!column || !column->field || column->field->multi_valued)
        return column && column->is_count;
    bool floats = column->type == SS_FIELD_FLOAT || column->type == SS_FIELD_DOUBLE;
    if (floats)
        doubt(w, column, false, "\"-0.0\"");
    if (floats || !column->field->required)
        doubt(w, column, true, floats ? "{-Infinity TO Infinity}" : "*");
    return true;
}

static bool rely_on_order(writer *w, const ss_worker_column *column)
{
    if (!column || column->type == SS_FIELD_DATE)
        return false;
    if (column->type != SS_FIELD_STRING || !column->field || column->field->multi_valued)
        return rely_on_value(w, column);
    doubt(w, column, false, MISPLACED_CHARACTERS);
    return true;
}

static bool add_sort_key(writer *w, ss_buffer *sort, const ss_worker_column *column, const ss_sort_key *key)
{
    if (!rely_on_order(w, column) || (key->nulls != SS_NULLS_LEAST && !rely_on_value(w, column)))
        return false;
    add_item(sort, column->key);
    ss_put_text(sort, key->descending ? " desc" : " asc");
    return true;
}

/* Solr's parser changes backticks, line ends and a backslash before a quote, with no way to escape them. */
static bool put_parameter(ss_buffer *out, const ss_param *param)
{
    ss_str value = param->value;
    if (!is_word(param->name) || !value.len || ss_str_trim(value).len != value.len)
        return false;
    ss_put_format(out, ",%.*s=\"", SS_FMT(param->name));
    for (size_t i = 0; i < value.len; i++) {
        char c = value.data[i];
        if (c == '`' || (unsigned char)c < ' ' ||
            (c == '\\' && (i + 1 == value.len || value.data[i + 1] == '"')))
            return false;
        ss_put_text(out, c == '"' ? "\\" : "");
        ss_put_char(out, c);
        ss_tick(out->query, 1);
    }
    ss_put_char(out, '"');
    return true;
}

static bool can_export(const ss_scan *scan, const ss_field *field)
{
    if (!field || !ss_field_is_columnar(field) || !is_word(field->name) ||
        ss_str_among(field->name, "EOF EXCEPTION"))
        return false;
    return !field->multi_valued ||
           (!scan->as_stored && (field->type == SS_FIELD_STRING || ss_field_is_integer(field)));
}

static bool write_scan(writer *w, const ss_scan *scan, ss_worker_text *text)
{
    const ss_source *source = scan->source;
    if (scan->ranked || scan->limit != SS_NO_LIMIT || scan->offset || scan->patterns.count ||
        !scan->keys.count || !source->is_cloud || source->members.count != 1 ||
        !is_word(source->shards.items[0]->collection))
        return false;
    /* drill() reads one shard at a time, which Solr's export() cannot. */
    const ss_source *whole = ss_open_source(w->query, source->name, SS_NOWHERE);
    if (!whole || whole->shards.count != source->shards.count)
        return false;
    ss_worker_read *read = ss_new(w->arena, ss_worker_read);
    *read = (ss_worker_read){.source = source, .search = ss_shard_params(w->query, scan)};
    ss_push(w->arena, &text->reads, read);
    ss_buffer fl = {.query = w->query}, sort = fl, search = fl;
    bool can = true;
    SS_EACH (column, scan->columns) {
        const ss_field *field = column->field;
        if (!(can = can && can_export(scan, field)))
            break;
        set_column(w, text, (ss_worker_column){column->name, field->name, field->type, field, read, false});
        add_item(&fl, field->name);
    }
    SS_EACH (key, scan->keys) {
        const ss_field *field = key->by.field;
        if (!(can = can && can_export(scan, field)))
            break;
        can = add_sort_key(w, &sort, &(ss_worker_column){NULL, field->name, field->type, field, read, false},
                           &(ss_sort_key){NULL, key->descending, key->nulls});
        bool is_listed = false;
        SS_EACH (column, scan->columns)
            is_listed |= ss_scan_column_equal(column, &key->by);
        if (!is_listed)
            add_item(&fl, field->name);
    }
    SS_EACH (field, scan->partition_keys)
        can = can && can_export(scan, *field) && !(*field)->multi_valued;
    SS_EACH (param, read->search)
        can = can && put_parameter(&search, param);
    const char *keys = scan->partition_keys.count ? ss_partition_keys_text(w->query, scan).data : "none";
    text->expression =
        ss_sprintf(w->arena, "export(%.*s,fl=\"%s\",sort=\"%s\",partitionKeys=\"%s\",expandMacros=false%s)",
                   SS_FMT(source->shards.items[0]->collection), finish(w, &fl), finish(w, &sort), keys,
                   finish(w, &search));
    text->knows_its_sort = true;
    return can;
}

/* Renaming and dropping columns takes no step on the workers: the gateway reads the keys that it wants. */
static bool write_project(writer *w, const ss_projection *projection, ss_worker_text *text)
{
    ss_worker_text input = *text;
    text->columns = (__typeof__(text->columns)){0};
    SS_EACH (column, input.columns)
        if (ss_projection_keeps(projection, column->name))
            set_column(w, text, *column);
    SS_EACH (output, projection->outputs) {
        const ss_worker_column *column =
            output->value->kind == SS_COLUMN ? find_column(w, &input, output->value->column) : NULL;
        if (!column || column->name->variable)
            return false;
        ss_worker_column renamed = *column;
        renamed.name = output->name;
        set_column(w, text, renamed);
    }
    return true;
}

/* Solr's top() is not stable, so the input's order follows the keys. */
static bool write_sort(writer *w, const ss_plan *plan, ss_worker_text *text)
{
    ss_buffer sort = {.query = w->query};
    bool can = plan->limit.count && plan->limit.count <= INT32_MAX;
    SS_EACH (key, plan->order)
        can = can && add_sort_key(w, &sort, find_column(w, text, key->name), key);
    if (plan->limit.count == SS_NO_LIMIT) {
        text->expression =
            ss_sprintf(w->arena, "sort(%s,by=\"%s\")", text->expression.data, finish(w, &sort));
    } else {
        SS_EACH (key, plan->inputs.items[0]->order)
            can = can && add_sort_key(w, &sort, find_column(w, text, key->name), key);
        text->expression = ss_sprintf(w->arena, "top(%s,n=%" PRId64 ",sort=\"%s\")", text->expression.data,
                                      plan->limit.count, finish(w, &sort));
    }
    text->knows_its_sort = true;
    return can;
}

static bool write_metric(writer *w, const ss_metric *metric, const ss_worker_text *input,
                         ss_worker_column *result)
{
    static const char *const functions[] = {
        [SS_COUNT_VALUES] = "count", [SS_SUM] = "sum", [SS_AVG] = "avg", [SS_MIN] = "min", [SS_MAX] = "max"};
    *result = (ss_worker_column){metric->name, SS_STR("count(*)"), SS_FIELD_LONG, NULL, NULL, true};
    if (metric->kind == SS_COUNT_ROWS)
        return !metric->partial;
    const char *function = metric->kind < SS_COUNT(functions) ? functions[metric->kind] : NULL;
    const ss_worker_column *argument = find_column(w, input, metric->argument);
    if (!function || metric->distinct || metric->partial || !argument || !argument->field ||
        argument->field->multi_valued)
        return false;
    result->key = ss_sprintf(w->arena, "%s(%.*s)", function, SS_FMT(argument->key));
    if (metric->kind == SS_COUNT_VALUES)
        return true;
    /* Solr's sum of longs wraps around. */
    if (argument->type == SS_FIELD_LONG && (metric->kind == SS_SUM || metric->kind == SS_AVG))
        doubt(w, argument, true, "[-2147483648 TO 2147483647]");
    result->is_count = false;
    result->type =
        ss_field_is_integer(argument->field) && metric->kind != SS_AVG ? SS_FIELD_LONG : SS_FIELD_DOUBLE;
    return ss_field_is_number(argument->field) && rely_on_value(w, argument);
}

static bool write_aggregate(writer *w, const ss_plan *plan, ss_worker_text *text)
{
    const ss_aggregation *aggregate = &plan->aggregate;
    bool sorted = ss_order_groups(&plan->inputs.items[0]->order, &aggregate->keys);
    ss_worker_text input = *text;
    ss_buffer over = {.query = w->query}, metrics = over;
    bool can =
        aggregate->keys.count && aggregate->dialect != SS_DIALECT_FACET && (sorted || !plan->order.count);
    text->columns = (__typeof__(text->columns)){0};
    SS_EACH (name, aggregate->keys) {
        const ss_worker_column *key = find_column(w, &input, *name);
        if (!(can = can && rely_on_value(w, key) && key->field))
            break;
        add_item(&over, key->key);
        set_column(w, text, *key);
    }
    add_item(&metrics, SS_STR("count(*)"));
    SS_EACH (metric, aggregate->metrics) {
        ss_worker_column column;
        if (!(can = can && write_metric(w, metric, &input, &column)))
            break;
        if (metric->kind != SS_COUNT_ROWS)
            add_item(&metrics, column.key);
        /* Only SQL turns Solr's 0.0 for a sum of 0 back into an integer. */
        if (metric->kind == SS_SUM && aggregate->dialect == SS_DIALECT_ROLLUP)
            column.type = SS_FIELD_OTHER;
        set_column(w, text, column);
    }
    text->expression = ss_sprintf(w->arena, "%s(%s,over=\"%s\",%s)", sorted ? "rollup" : "hashRollup",
                                  input.expression.data, finish(w, &over), finish(w, &metrics));
    return can;
}

static bool write_unique(writer *w, const ss_plan *plan, ss_worker_text *text)
{
    ss_buffer over = {.query = w->query};
    bool can = text->knows_its_sort;
    SS_EACH (key, plan->unique) {
        const ss_worker_column *column = find_column(w, text, key->name);
        if (!(can = can && column))
            break;
        add_item(&over, column->key);
    }
    text->expression =
        ss_sprintf(w->arena, "unique(%s,over=\"%s\")", text->expression.data, finish(w, &over));
    return can;
}

/* Gives each column a key that no other stream has. */
static void rename_columns(writer *w, ss_worker_text *text)
{
    ss_buffer items = {.query = w->query};
    ss_worker_column *columns = text->columns.items;
    size_t count = text->columns.count;
    ss_str *old = ss_new_array(w->arena, ss_str, count);
    for (size_t i = 0; i < count; i++) {
        size_t twin = 0;
        old[i] = columns[i].key;
        while (!ss_str_equal(old[twin], old[i]))
            twin++;
        ss_tick(w->query, 1 + twin);
        columns[i].key = twin < i ? columns[twin].key : ss_sprintf(w->arena, "_column%zu_", w->renamed++);
        if (twin == i)
            ss_put_format(&items, ",%.*s as %s", SS_FMT(old[i]), columns[i].key.data);
    }
    text->expression = ss_sprintf(w->arena, "select(%s%s)", text->expression.data, finish(w, &items));
}

static bool write_join_keys(writer *w, const ss_join *join, const ss_worker_text *left,
                            const ss_worker_text *right, ss_buffer *on)
{
    for (size_t i = 0; i < join->left_keys.count; i++) {
        const ss_worker_column *a = find_column(w, left, join->left_keys.items[i]);
        const ss_worker_column *b = find_column(w, right, join->right_keys.items[i]);
        if (!rely_on_value(w, a) || !rely_on_value(w, b) || !a->field || !b->field ||
            (a->type != b->type && !(ss_field_is_integer(a->field) && ss_field_is_integer(b->field))))
            return false;
        add_item(on, a->key);
        ss_put_format(on, "=%.*s", SS_FMT(b->key));
    }
    return true;
}

/* Where both sides have a column, the right one wins: it must then have a value in every row. */
static bool join_columns(writer *w, const ss_join *join, ss_worker_text *text, const ss_worker_text *right)
{
    SS_EACH (column, right->columns) {
        bool is_shared_key = false;
        for (size_t i = 0; i < join->left_keys.count; i++)
            is_shared_key |=
                join->left_keys.items[i] == column->name && join->right_keys.items[i] == column->name;
        if (is_shared_key)
            continue;
        if (find_column(w, text, column->name) && (join->type != SS_JOIN_INNER || !rely_on_value(w, column)))
            return false;
        ss_worker_column joined = *column;
        if (join->type == SS_JOIN_LEFT)
            joined = (ss_worker_column){column->name, column->key, column->type, NULL, NULL, false};
        set_column(w, text, joined);
    }
    return true;
}

static bool write_join(writer *w, const ss_plan *plan, ss_worker_text *text)
{
    const ss_join *join = &plan->join;
    bool merges = plan->kind == SS_PLAN_MERGE_JOIN, is_inner = join->type == SS_JOIN_INNER;
    ss_worker_text right = {0};
    if ((!is_inner && join->type != SS_JOIN_LEFT) || join->condition ||
        !write_plan(w, plan->inputs.items[1], &right))
        return false;
    /* Solr's hash joins run the parts of a key together. */
    if (merges ? !text->knows_its_sort || !right.knows_its_sort : join->left_keys.count != 1)
        return false;
    rename_columns(w, &right);
    ss_buffer on = {.query = w->query};
    bool can = write_join_keys(w, join, text, &right, &on) && join_columns(w, join, text, &right);
    const char *function = merges     ? (is_inner ? "innerJoin" : "leftOuterJoin")
                           : is_inner ? "hashJoin"
                                      : "outerHashJoin";
    text->expression = ss_sprintf(w->arena, "%s(%s,%s%s,on=\"%s\")", function, text->expression.data,
                                  merges ? "" : "hashed=", right.expression.data, finish(w, &on));
    text->knows_its_sort &= !merges;
    SS_EACH (read, right.reads)
        ss_push(w->arena, &text->reads, *read);
    return can;
}

static bool write_drain(writer *w, ss_worker_text *text)
{
    text->expression = ss_sprintf(w->arena, "null(%s)", text->expression.data);
    text->columns.count = 0;
    text->knows_its_sort = false;
    for (ss_str rest = SS_STR("nullCount timer"), key; ss_str_split(&rest, ' ', &key);)
        set_column(w, text,
                   (ss_worker_column){ss_intern(w->query, key), key, SS_FIELD_LONG, NULL, NULL, true});
    return true;
}

static bool write_plan(writer *w, const ss_plan *plan, ss_worker_text *text)
{
    ss_check_stack(w->query);
    if (plan->kind == SS_PLAN_SCAN)
        return write_scan(w, &plan->scan, text);
    if (!plan->inputs.count)
        return false;
    const ss_plan *input = plan->inputs.items[0];
    switch (plan->kind) {
    case SS_PLAN_PROJECT:
        return write_plan(w, input, text) && write_project(w, &plan->project, text);
    case SS_PLAN_SORT:
        return write_plan(w, input, text) && write_sort(w, plan, text);
    case SS_PLAN_LIMIT:
        return input->kind == SS_PLAN_SORT && !plan->limit.offset &&
               plan->limit.count == input->limit.count && write_plan(w, input, text);
    case SS_PLAN_AGGREGATE:
        return write_plan(w, input, text) && write_aggregate(w, plan, text);
    case SS_PLAN_UNIQUE:
        return write_plan(w, input, text) && write_unique(w, plan, text);
    case SS_PLAN_HASH_JOIN:
    case SS_PLAN_MERGE_JOIN:
        return write_plan(w, input, text) && write_join(w, plan, text);
    case SS_PLAN_DRAIN:
        return write_plan(w, input, text) && write_drain(w, text);
    default:
        return false;
    }
}

bool ss_write_for_workers(ss_query *query, const ss_plan *plan, ss_worker_text *text)
{
    *text = (ss_worker_text){0};
    return write_plan(&(writer){.query = query, .arena = &query->arena}, plan, text);
}
