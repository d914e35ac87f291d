/*
 * Conditions as Solr queries. Logic has three values and a query only two, so each is written for one truth:
 * NOT (genre = 'crime') is true where `+genre:* -genre:crime`, which leaves out the books without a genre.
 */
#include "engine/solr/query/escape.h"
#include "engine/solr/query/literal.h"
#include "engine/solr/query/search.h"
#include "engine/sql/lower/lower.h"

enum {
    MAX_CLAUSES = 900,    /* Solr takes 1,024 */
    LEAF_CLAUSES = 3,     /* at most, with a test for presence */
    MAX_DEPTH = 32,       /* its parser is recursive */
    MAX_TERM_BYTES = 500, /* Lucene refuses to make an automaton of a long text */
};

bool sql_is_filterable(const ss_field *field)
{
    return field && (field->indexed || field->doc_values) && !field->uneven &&
           field->type >= SS_FIELD_STRING && field->type <= SS_FIELD_DATE && field->type != SS_FIELD_TEXT;
}

static bool is_connective(const sql_expr *expr)
{
    return sql_is_call(expr, "AND") || sql_is_call(expr, "OR") || sql_is_call(expr, "NOT");
}

/* condition IS TRUE, or IS FALSE */
static bool is_truth_test(const sql_expr *expr)
{
    return sql_is_call(expr, "IS NOT DISTINCT FROM") && expr->args.items[0]->type == SS_SQL_BOOLEAN &&
           !expr->args.items[0]->many && expr->args.items[1]->value.type == SS_BOOL;
}

/* Other patterns make a shard try many terms, and it may refuse them as too complex. */
static bool is_prefix_pattern(const sql_expr *like)
{
    ss_str pattern = ss_as_str(&like->args.items[1]->value);
    if (pattern.len && pattern.data[pattern.len - 1] == '%')
        pattern.len--;
    return like->args.count == 2 && !ss_str_has(pattern, '%') && !ss_str_has(pattern, '_');
}

static bool is_exact_leaf(const sql_expr *expr)
{
    const sql_expr *subject = expr->args.count ? expr->args.items[0] : expr;
    if (!subject->column || !sql_is_filterable(subject->column->field))
        return false;
    if (subject == expr)
        return true;
    for (size_t i = 1; i < expr->args.count; i++) {
        const sql_expr *arg = expr->args.items[i];
        if (arg->kind != SQL_CONSTANT || sql_is_null(arg) ||
            (arg->value.type == SS_STRING && arg->value.len > MAX_TERM_BYTES))
            return false;
    }
    if (sql_is_call(expr, "LIKE"))
        return is_prefix_pattern(expr);
    if (sql_is_call(expr, "IS NOT DISTINCT FROM"))
        return !subject->many;
    return sql_is_predicate(ss_str_of(expr->function->doc.name)) && !sql_is_call(expr, "ILIKE");
}

/* More than MAX_CLAUSES if it cannot be written at all. */
static size_t count_clauses(ss_query *query, const sql_expr *expr, int depth)
{
    ss_tick(query, 2);
    if (expr->kind == SQL_CONSTANT || (expr->column && expr->column->search))
        return LEAF_CLAUSES;
    if (depth < MAX_DEPTH && (is_connective(expr) || is_truth_test(expr))) {
        size_t count = 0;
        SS_EACH (arg, expr->args)
            count += count_clauses(query, *arg, depth + 1);
        return count;
    }
    if (!is_exact_leaf(expr))
        return MAX_CLAUSES + 1;
    return LEAF_CLAUSES + (sql_is_call(expr, "IN") ? expr->args.items[1]->value.len : 0);
}

bool sql_can_write(const sql_query_writer *writer, const sql_expr *condition)
{
    return writer->clauses + count_clauses(writer->query, condition, 0) <= MAX_CLAUSES;
}

/* As a phrase whose words may have wildcards. Its parser reads the text twice, and so does each escape. */
static void put_phrase_pattern(ss_buffer *out, const ss_field *field, ss_str pattern,
                               const ss_wildcards *wildcards)
{
    ss_buffer words = {.query = out->query}, phrase = {.query = out->query};
    for (ss_str word; ss_str_split(&pattern, ' ', &word); ss_put_char(&words, ' '))
        ss_put_wildcards(&words, word, wildcards);
    ss_put_field(&phrase, field);
    ss_put_quoted(&phrase, ss_str_trim(ss_buffer_str(&words)));
    ss_put_text(out, "({!complexphrase v=");
    ss_put_quoted(out, ss_buffer_str(&phrase));
    ss_put_text(out, "})");
    ss_buffer_free(&words);
    ss_buffer_free(&phrase);
}

static bool put_like(ss_buffer *out, const ss_field *field, const sql_expr *like)
{
    ss_str pattern = ss_as_str(&like->args.items[1]->value);
    ss_wildcards wildcards = {'%', '_',
                              like->args.count > 2 ? ss_as_str(&like->args.items[2]->value) : SS_STR("")};
    bool is_text = field->type == SS_FIELD_TEXT;
    if (!is_text && sql_is_call(like, "ILIKE"))
        return ss_fail_at(out->query, like->at,
                          "ILIKE needs a text field, or one that is stored or has docValues");
    pattern = is_text ? ss_str_trim(pattern) : pattern;
    for (ss_str rest = pattern, word; ss_str_split(&rest, is_text ? ' ' : '\0', &word);
         ss_tick(out->query, 1))
        if (ss_pattern_scans_terms(word, &wildcards) && !(out->query->policy->allow & SS_ALLOW_SOLR_SYNTAX))
            return ss_refuse(out->query, SS_FORBIDDEN, like->at,
                             "a leading wildcard in a search of \"%.*s\" needs solrstream_allow solr_syntax",
                             SS_BRIEF(field->name));
    if (is_text && !ss_str_has(pattern, '%') && !ss_str_has(pattern, '_'))
        ss_put_term(out, field, &like->args.items[1]->value);
    else if (is_text && ss_str_has(pattern, ' '))
        put_phrase_pattern(out, field, pattern, &wildcards);
    else
        ss_put_pattern(out, field, pattern, &wildcards);
    return true;
}

static bool put_equality(ss_buffer *out, const ss_source *source, const ss_field *field,
                         const sql_expr *value, bool is_search)
{
    /* The text begins after its quote. */
    ss_placed_text text = {ss_as_str(&value->value), {value->at.line, value->at.column + 1}};
    if (field == &sql_query_field && !(value->is_literal && value->value.type == SS_STRING))
        return ss_fail_at(out->query, value->at, "_query_ needs a query in quotes");
    if (field == &sql_query_field)
        return ss_put_checked_query(out, source, text);
    if (is_search && sql_form_of(value) != SQL_PLAIN_VALUE)
        return ss_put_field_search(out, source, field, text);
    ss_put_term(out, field, &value->value);
    return true;
}

static void put_any_of(ss_buffer *out, const ss_field *field, const ss_value *values)
{
    for (uint32_t i = 0; i < values->len; i++) {
        ss_put_text(out, i ? " OR " : "(");
        ss_put_term(out, field, &values->items[i]);
    }
    ss_put_char(out, ')');
}

/* The documents for which the predicate is true. */
static bool put_matches(ss_buffer *out, const sql_table *table, const ss_field *field, const sql_expr *call,
                        bool is_search)
{
    const char *name = call->function->doc.name;
    const sql_expr *operand = call->args.items[1];
    ss_bound none = {0}, bound = {operand->value, name[1] == '='};
    if (sql_is_call(call, "=") || sql_is_call(call, "IS NOT DISTINCT FROM"))
        return put_equality(out, table->source, field, operand, is_search);
    if (strstr(name, "LIKE"))
        return put_like(out, field, call);
    if (sql_is_call(call, "IN"))
        put_any_of(out, field, &operand->value);
    else if (sql_is_call(call, "BETWEEN"))
        ss_put_range(out, field, (ss_bound){operand->value, true},
                     (ss_bound){call->args.items[2]->value, true});
    else
        ss_put_range(out, field, name[0] == '>' ? bound : none, name[0] == '<' ? bound : none);
    return true;
}

/* Begins a clause for the documents that have the field, or all if it is NULL, but for those of the next one.
 */
static void put_all_but(ss_buffer *out, const sql_query_writer *writer, const ss_field *field)
{
    ss_put_text(out, "(+");
    if (field && !field->required)
        ss_put_presence(out, field);
    else
        ss_put_text(out, SS_ALL_DOCUMENTS);
    ss_put_text(out, writer->scores ? "^=0 -" : " -");
}

static bool put_leaf(ss_buffer *out, const sql_query_writer *writer, const sql_expr *call, bool is_search,
                     bool truth)
{
    const ss_field *field = call->args.items[0]->column->field;
    bool tests_null = sql_is_call(call, "IS NULL");
    if (field == &sql_query_field && !sql_is_call(call, "="))
        return ss_fail_at(out->query, call->at, "write _query_ = '(a query)'");
    bool is_complement = tests_null ? truth : !truth;
    if (is_complement)
        put_all_but(out, writer, tests_null || sql_is_call(call, "IS NOT DISTINCT FROM") ? NULL : field);
    if (tests_null)
        ss_put_presence(out, field);
    else if (!put_matches(out, writer->table, field, call, is_search))
        return false;
    ss_put_text(out, is_complement ? ")" : "");
    return true;
}

static bool put_condition(ss_buffer *out, const sql_query_writer *writer, const sql_expr *expr, bool truth);

static bool put_connective(ss_buffer *out, const sql_query_writer *writer, const sql_expr *expr, bool truth)
{
    bool needs_all = sql_is_call(expr, "AND") == truth;
    SS_EACH (arg, expr->args) {
        ss_put_text(out, arg == expr->args.items ? "(" : needs_all ? " " : " OR ");
        ss_put_text(out, needs_all ? "+" : "");
        if (!put_condition(out, writer, *arg, truth))
            return false;
    }
    ss_put_char(out, ')');
    return true;
}

static bool put_condition(ss_buffer *out, const sql_query_writer *writer, const sql_expr *expr, bool truth)
{
    ss_value wanted = ss_bool(truth);
    if (sql_is_call(expr, "NOT"))
        return put_condition(out, writer, expr->args.items[0], !truth);
    if (is_connective(expr))
        return put_connective(out, writer, expr, truth);
    if (is_truth_test(expr)) {
        if (!truth)
            put_all_but(out, writer, NULL);
        bool written =
            put_condition(out, writer, expr->args.items[0], ss_is_true(&expr->args.items[1]->value));
        ss_put_text(out, truth ? "" : ")");
        return written;
    }
    if (expr->kind == SQL_CALL || (expr->column && expr->column->search))
        return put_leaf(out, writer, expr->column ? expr->column->search : expr, expr->column != NULL, truth);
    if (expr->column)
        ss_put_term(out, expr->column->field, &wanted);
    else
        ss_put_text(out, ss_value_equal(&expr->value, &wanted) ? SS_ALL_DOCUMENTS : SS_NO_DOCUMENTS);
    return true;
}

ss_str sql_write_condition(sql_query_writer *writer, const sql_expr *condition, bool truth)
{
    ss_buffer out = {.query = writer->query};
    writer->clauses += count_clauses(writer->query, condition, 0);
    if (!put_condition(&out, writer, condition, truth))
        out.len = 0;
    return ss_buffer_finish(&out, &writer->query->arena);
}
