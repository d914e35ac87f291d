/* Comparisons, IN, BETWEEN, LIKE and IS NULL: which of them are searches, and how their operands are
 * converted. */
#include "engine/sql/table.h"

/* A shard runs each as a query of its own, or as one of at most 1,024 clauses. */
enum { MAX_SEARCHES = 1000 };

bool sql_is_predicate(ss_str name)
{
    return ss_str_among(name, "= <> < <= > >= IN BETWEEN LIKE ILIKE") || ss_str_is(name, "IS NULL") ||
           ss_str_is(name, "IS NOT DISTINCT FROM");
}

sql_literal_form sql_form_of(const sql_expr *constant)
{
    if (!constant->is_literal || constant->value.type != SS_STRING)
        return SQL_PLAIN_VALUE;
    ss_str text = ss_str_trim(ss_as_str(&constant->value));
    if (text.len > 2) {
        char first = text.data[0], last = text.data[text.len - 1];
        bool in_brackets = (first == '[' || first == '{') && (last == ']' || last == '}');
        if ((first == '(' && last == ')') || (in_brackets && memmem(text.data, text.len, " TO ", 4)))
            return SQL_QUERY_SYNTAX;
    }
    return ss_str_has(text, '*') || ss_str_has(text, '?') ? SQL_WILDCARDS : SQL_PLAIN_VALUE;
}

static const sql_expr *compare_constant_as(ss_query *query, const sql_expr *constant, ss_sql_type type)
{
    if (sql_is_numeric(type) && constant->type == SS_SQL_VARCHAR)
        return sql_convert_to_number(query, constant, "the comparison");
    /* A date beside '2024-01-05 07:00' is compared with all of it. */
    bool keeps_time = type == SS_SQL_DATE && constant->type == SS_SQL_VARCHAR;
    return sql_cast(query, constant, keeps_time ? SS_SQL_TIMESTAMP : type, constant->at);
}

static bool is_bit(const sql_expr *expr)
{
    return expr->kind == SQL_CONSTANT && expr->value.type == SS_INT && (uint64_t)expr->value.integer <= 1;
}

static bool comparable(ss_sql_type a, ss_sql_type b)
{
    return a == b || !a || !b || (sql_is_numeric(a) && sql_is_numeric(b)) ||
           (sql_is_time(a) && sql_is_time(b));
}

/* Text is read as what it is compared with, and so are 0 and 1 beside a boolean. */
static const sql_expr *adapt(ss_query *query, const sql_expr *expr, const sql_expr *other)
{
    if (expr->expected && !*expr->expected)
        *expr->expected = other->type;
    if (comparable(expr->type, other->type) || other->type == SS_SQL_VARCHAR)
        return expr;
    if (expr->kind == SQL_CONSTANT &&
        (expr->type == SS_SQL_VARCHAR || (other->type == SS_SQL_BOOLEAN && is_bit(expr))))
        return compare_constant_as(query, expr, other->type);
    if (expr->type != SS_SQL_VARCHAR || expr->many)
        return expr;
    if (sql_is_numeric(other->type))
        return sql_typed_call(query, "CAST AS A NUMBER", SQL_ARGS(query, expr), SS_SQL_DOUBLE, expr->at);
    return sql_cast(query, expr, sql_is_time(other->type) ? SS_SQL_TIMESTAMP : other->type, expr->at);
}

bool sql_make_comparable(ss_query *query, sql_exprs *args)
{
    const sql_expr *subject = args->items[0];
    for (size_t i = 1; subject && i < args->count; i++)
        subject = adapt(query, subject, args->items[i]);
    if (!subject)
        return false;
    sql_exprs adapted = SQL_ARGS(query, subject);
    for (size_t i = 1; i < args->count; i++) {
        const sql_expr *other = adapt(query, args->items[i], subject);
        if (!other)
            return false;
        if (!comparable(subject->type, other->type))
            return ss_fail_at(query, other->at, "cannot compare %s with %s; use CAST",
                              ss_sql_type_name(subject->type), ss_sql_type_name(other->type));
        ss_push(&query->arena, &adapted, other);
        ss_tick(query, 2);
    }
    *args = adapted;
    return true;
}

static bool is_search(const char *name, sql_exprs args)
{
    const sql_column *column = args.count ? args.items[0]->column : NULL;
    for (size_t i = 1; i < args.count; i++)
        if (args.items[i]->kind != SQL_CONSTANT || sql_is_null(args.items[i]))
            return false;
    if (!column || !column->field || strcmp(name, "IS NOT DISTINCT FROM") == 0)
        return false;
    if (!sql_is_readable(column->field))
        return true;
    bool equals = strcmp(name, "=") == 0;
    if (!column->field->indexed && !column->field->doc_values)
        return equals && sql_form_of(args.items[1]) != SQL_PLAIN_VALUE;
    if (column->field->type == SS_FIELD_TEXT)
        return equals || strstr(name, "LIKE");
    return equals && (column->field->type == SS_FIELD_OTHER || sql_form_of(args.items[1]) != SQL_PLAIN_VALUE);
}

static const sql_expr *search(ss_query *query, const char *name, sql_exprs args, ss_position at)
{
    const sql_column *subject = args.items[0]->column;
    if (subject->table && ++subject->table->searches > MAX_SEARCHES)
        return ss_fail_at(query, at, "a table may have at most %d search conditions", MAX_SEARCHES);
    bool is_syntax = strcmp(name, "=") == 0 && sql_form_of(args.items[1]) != SQL_PLAIN_VALUE;
    if (!is_syntax && subject->type != SS_SQL_VARCHAR && !sql_make_comparable(query, &args))
        return NULL;
    sql_expr *call = sql_expr_new(query, SQL_CALL, SS_SQL_BOOLEAN, at);
    call->function = sql_find_function(query, ss_str_of(name));
    call->args = args;
    sql_column *column =
        sql_column_new(query, sql_column_for(query, call)->name->text, SS_SQL_BOOLEAN, false);
    column->search = call;
    if (subject->table && subject->field->type == SS_FIELD_TEXT && args.count > 1)
        subject->table->is_searched = true;
    return sql_read(query, column, at);
}

/* Whether it is text for an instant that lies between two milliseconds. */
static bool is_too_fine(const sql_expr *expr)
{
    if (expr->kind != SQL_CONSTANT || expr->value.type != SS_STRING)
        return false;
    ss_str decimals = ss_as_str(&expr->value), whole;
    ss_str_split(&decimals, '.', &whole);
    for (size_t i = 0; i < decimals.len && ss_is_digit(decimals.data[i]); i++)
        if (i >= 3 && decimals.data[i] != '0')
            return true;
    return false;
}

static const sql_expr *compare(ss_query *query, const char *name, sql_exprs args, ss_position at)
{
    const sql_expr *subject = args.items[0], *other = args.items[1];
    if (sql_is_time(subject->type) && args.count == 2 && is_too_fine(other)) {
        if (strcmp(name, "=") == 0)
            return sql_call(query, "AND",
                            SQL_ARGS(query, compare(query, ">=", args, at), compare(query, "<=", args, at)),
                            at);
        name = strcmp(name, "<") == 0 ? "<=" : strcmp(name, ">=") == 0 ? ">" : name;
    }
    return sql_make_comparable(query, &args) ? sql_typed_call(query, name, args, SS_SQL_BOOLEAN, at) : NULL;
}

/* In `id = 7` the field says what is meant, as in Solr. */
static const sql_expr *as_field_has_it(ss_query *query, const sql_expr *subject, const sql_expr *value)
{
    bool is_text_field = subject->column && subject->column->field && subject->type == SS_SQL_VARCHAR;
    if (is_text_field && value->kind == SQL_CONSTANT && value->type == SS_SQL_BIGINT)
        return sql_cast(query, value, SS_SQL_VARCHAR, value->at);
    return value;
}

/* The plain constants become one array, which is looked up by hash. */
static const sql_expr *in_list(ss_query *query, sql_exprs args, ss_position at)
{
    const sql_expr *subject = args.items[0];
    sql_exprs listed = SQL_ARGS(query, subject), alternatives = {0};
    for (size_t i = 1; i < args.count && !ss_failed(query); i++) {
        const sql_expr *item = as_field_has_it(query, subject, args.items[i]);
        sql_exprs pair = {(const sql_expr *[]){subject, item}, 2, 0};
        ss_tick(query, 4);
        if (item->kind == SQL_CONSTANT && !sql_is_null(item) && !is_search("=", pair) &&
            !(sql_is_time(subject->type) && is_too_fine(item)))
            ss_push(&query->arena, &listed, item);
        else
            ss_push(&query->arena, &alternatives,
                    sql_predicate(query, "=", SQL_ARGS(query, subject, item), at));
    }
    if (listed.count > 1) {
        if (!sql_make_comparable(query, &listed))
            return NULL;
        ss_value *values = ss_new_array(&query->arena, ss_value, listed.count - 1);
        for (size_t i = 1; i < listed.count; i++)
            values[i - 1] = listed.items[i]->value;
        const sql_expr *array = sql_constant(query, ss_array(values, listed.count - 1), at);
        ss_push(&query->arena, &alternatives,
                sql_typed_call(query, "IN", SQL_ARGS(query, listed.items[0], array), SS_SQL_BOOLEAN, at));
    }
    return alternatives.count == 1 ? alternatives.items[0] : sql_call(query, "OR", alternatives, at);
}

static const sql_expr *like(ss_query *query, const char *name, sql_exprs args, ss_position at)
{
    sql_exprs texts = {0};
    SS_EACH (arg, args) {
        bool is_text_array = arg == args.items && (*arg)->many && (*arg)->type == SS_SQL_VARCHAR;
        const sql_expr *text = is_text_array ? *arg : sql_convert(query, *arg, SS_SQL_VARCHAR, name);
        if (!text)
            return NULL;
        ss_push(&query->arena, &texts, text);
    }
    return is_search(name, texts) ? search(query, name, texts, at)
                                  : sql_typed_call(query, name, texts, SS_SQL_BOOLEAN, at);
}

static const sql_expr *is_null(ss_query *query, sql_exprs args, ss_position at)
{
    if (!is_search("IS NULL", args))
        return sql_typed_call(query, "IS NULL", args, SS_SQL_BOOLEAN, at);
    /* An outer join makes the answer null along with the field. */
    sql_exprs is_present =
        SQL_ARGS(query, search(query, "IS NULL", args, at), sql_constant(query, ss_bool(false), at));
    return sql_not(query, sql_typed_call(query, "IS NOT DISTINCT FROM", is_present, SS_SQL_BOOLEAN, at));
}

static const char *mirrored(const char *name)
{
    if (name[0] == '<')
        return name[1] ? ">=" : ">";
    if (name[0] == '>')
        return name[1] ? "<=" : "<";
    return name;
}

const sql_expr *sql_predicate(ss_query *query, const char *name, sql_exprs args, ss_position at)
{
    SS_EACH (arg, args)
        if (!*arg)
            return NULL;
    if (strcmp(name, "<>") == 0)
        return sql_not(query, sql_predicate(query, "=", args, at));
    if (strcmp(name, "IN") == 0)
        return in_list(query, args, at);
    if (strcmp(name, "IS NULL") == 0)
        return is_null(query, args, at);
    if (strstr(name, "LIKE"))
        return like(query, name, args, at);
    if (args.count == 2 && args.items[0]->kind == SQL_CONSTANT) {
        name = mirrored(name);
        args = SQL_ARGS(query, args.items[1], args.items[0]);
    }
    if (strcmp(name, "=") == 0)
        args = SQL_ARGS(query, args.items[0], as_field_has_it(query, args.items[0], args.items[1]));
    return is_search(name, args) ? search(query, name, args, at) : compare(query, name, args, at);
}

const sql_expr *sql_search_on(ss_query *query, const sql_column *search, const sql_expr *subject)
{
    const sql_expr *call = search->search;
    sql_exprs args = sql_exprs_of(query, call->args.items, call->args.count);
    args.items[0] = subject;
    return sql_predicate(query, call->function->doc.name, args, call->at);
}
