/* Expressions whose names are resolved and whose types are known. They never change once made. */
#pragma once

#include "engine/sql/parse/syntax.h"

typedef struct sql_column sql_column;
typedef struct sql_expr sql_expr;
typedef struct sql_relation sql_relation;
typedef struct sql_table sql_table;
typedef SS_LIST(const sql_column *) sql_columns;
typedef SS_LIST(const sql_expr *) sql_exprs;

/* A column is the same object wherever its values pass unchanged, however often a statement renames it. */
struct sql_column {
    const ss_name *name; /* hidden */
    ss_sql_type type;
    bool many;
    ss_position at;
    sql_table *table;      /* whose scan delivers it, or NULL */
    const ss_field *field; /* that its values come from, also through a union; or NULL */
    /*
     * For a predicate that only a shard can decide, such as blurb = 'river': that call. Its first argument is
     * the subject, and whatever provides the subject provides this column too.
     */
    const sql_expr *search;
};

typedef enum {
    SQL_CONSTANT,
    SQL_COLUMN,
    SQL_CALL,

    /* The binder replaces these with columns before they enter a relation. */
    SQL_AGGREGATE,
    SQL_GROUPING,
    SQL_WINDOW,
    SQL_SUBQUERY,
} sql_expr_kind;

/* An aggregate's or a window function's. Its arguments come first, then the partition's, then the order's. */
typedef struct {
    const char *name;
    ss_window_function function;
    size_t argument_count;
    const sql_over *over;
} sql_analysis;

typedef struct {
    sql_node_kind kind;
    const sql_relation *relation;
    sql_columns results;
    const char *comparison; /* of the expression's arguments with each row of results */
} sql_subquery;

struct sql_expr {
    sql_expr_kind kind;
    ss_sql_type type;
    bool many;       /* an array of that type */
    bool is_literal; /* a constant as the statement spells it, so it may be search syntax */
    ss_position at;
    ss_value value;
    ss_sql_type *expected; /* of a parameter: where to note the type that its place asks for */
    const sql_column *column;
    const ss_function *function;
    sql_exprs args;
    size_t size; /* of a call, if known: its terms, counting a shared one at each use */
    const sql_analysis *analysis;
    const sql_subquery *subquery;
};

#define SQL_ARGS(query, ...)                                                                                 \
    sql_exprs_of((query), (const sql_expr *[]){__VA_ARGS__}, SS_COUNT(((const sql_expr *[]){__VA_ARGS__})))
sql_exprs sql_exprs_of(ss_query *query, const sql_expr *const *items, size_t count);

sql_column *sql_column_new(ss_query *query, ss_str label, ss_sql_type type, bool many);

/* A column to hold the values of `expr`. */
const sql_column *sql_column_for(ss_query *query, const sql_expr *expr);

/* The subject of a search; any other column itself. */
const sql_column *sql_subject(const sql_column *column);

bool sql_columns_contain(ss_query *query, const sql_columns *columns, const sql_column *column);

/* Unless it is there already. */
void sql_columns_add(ss_query *query, sql_columns *columns, const sql_column *column);
ss_names sql_names_of(ss_query *query, sql_columns columns);

sql_expr *sql_expr_new(ss_query *query, sql_expr_kind kind, ss_sql_type type, ss_position at);
sql_expr *sql_constant(ss_query *query, ss_value value, ss_position at);
const sql_expr *sql_read(ss_query *query, const sql_column *column, ss_position at);

static inline bool sql_is_null(const sql_expr *expr)
{
    return expr->kind == SQL_CONSTANT && expr->value.type == SS_NULL;
}

bool sql_is_call(const sql_expr *expr, const char *name);
bool sql_expr_equal(ss_query *query, const sql_expr *a, const sql_expr *b);
bool sql_expr_has(ss_query *query, const sql_expr *expr, sql_expr_kind kind);

/* Adds the columns that it reads; not those that a subquery reads. */
void sql_add_reads(ss_query *query, const sql_expr *expr, sql_columns *columns);

/* Adds the operands of AND, or else the expression itself. */
void sql_add_conjuncts(ss_query *query, const sql_expr *expr, sql_exprs *conjuncts);

/* Gives NULL on failure. */
typedef const sql_expr *sql_rewriter(void *context, const sql_expr *expr);

/* The same expression with each argument rewritten. */
const sql_expr *sql_rewrite_args(ss_query *query, const sql_expr *expr, sql_rewriter *rewrite, void *context);
bool sql_rewrite_all(ss_query *query, sql_exprs *exprs, sql_rewriter *rewrite, void *context);

const ss_scalar *sql_scalar(ss_query *query, const sql_expr *expr);

/* ---- Calls and types. Each gives NULL on failure, also if an argument is NULL, so calls nest. ---- */

/* NULL, with no error, if there is none. */
const ss_function *sql_find_function(ss_query *query, ss_str name);

/* Converts the arguments to the types that the function takes. If all are constant, so is the result. */
const sql_expr *sql_call(ss_query *query, const char *name, sql_exprs args, ss_position at);

/* The same for a function whose record has no types, and whose caller has seen to them. */
const sql_expr *sql_typed_call(ss_query *query, const char *name, sql_exprs args, ss_sql_type type,
                               ss_position at);

const sql_expr *sql_not(ss_query *query, const sql_expr *operand);
const sql_expr *sql_cast(ss_query *query, const sql_expr *expr, ss_sql_type type, ss_position at);

/* Without a CAST: to a wider type, or from or to text. `place` is for errors: "WHERE", "ABS". */
const sql_expr *sql_convert(ss_query *query, const sql_expr *expr, ss_sql_type type, const char *place);

/* To BIGINT or DOUBLE, whichever it is. */
const sql_expr *sql_convert_to_number(ss_query *query, const sql_expr *expr, const char *place);

/* Converts them all to one type, which *shape gets. */
bool sql_unify(ss_query *query, sql_exprs *exprs, const char *place, sql_expr *shape);

static inline bool sql_is_numeric(ss_sql_type type)
{
    return type == SS_SQL_BIGINT || type == SS_SQL_DOUBLE;
}

static inline bool sql_is_time(ss_sql_type type)
{
    return type == SS_SQL_DATE || type == SS_SQL_TIMESTAMP;
}

/* ---- Predicates ---- */

bool sql_is_predicate(ss_str name);

/* A comparison, IN, BETWEEN, LIKE or IS NULL. It becomes a search where the field or the literal asks for
 * one.
 */
const sql_expr *sql_predicate(ss_query *query, const char *name, sql_exprs args, ss_position at);

/* Converts them so that the first can be compared with each of the others. */
bool sql_make_comparable(ss_query *query, sql_exprs *args);

/* The predicate of a search column, asked of another subject. */
const sql_expr *sql_search_on(ss_query *query, const sql_column *search, const sql_expr *subject);

typedef enum { SQL_PLAIN_VALUE, SQL_WILDCARDS, SQL_QUERY_SYNTAX } sql_literal_form;

sql_literal_form sql_form_of(const sql_expr *constant);
