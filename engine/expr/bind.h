/*
 * Binding turns a call into a plan, and runs nothing. A stream function takes its arguments one by one:
 *
 *     static const ss_plan *bind_sort(ss_binding *call)
 *     {
 *         ss_order order = {0};
 *         if (!ss_take_order(call, "by", SS_REQUIRED, &order))
 *             return NULL;
 *         return ss_plan_sort(call->query, ss_take_stream(call), order);
 *     }
 *
 * Whatever it has not taken by its return is an error, so no parameter is dropped in silence. An optional
 * parameter that is absent leaves the result as it was. Taking fails if the value is of the wrong kind, or
 * if a name is given twice.
 */
#pragma once

#include "engine/expr/syntax.h"
#include "engine/plan/plan.h"
#include "engine/solr/query/search.h"

/* What a call knows of the calls around it. */
typedef struct {
    bool outermost;       /* its tuples are the answer */
    const ss_plan *input; /* what input() stands for, inside drill() */
    int64_t workers;      /* of the parallel() around it, or 0 */
} ss_scope;

typedef struct {
    ss_query *query;
    ss_arena *arena; /* the query's */
    const ss_node *node;
    ss_scope scope;
    bool *taken;             /* one for each of the node's arguments */
    size_t next_operand;     /* every argument before it is taken, or has a name */
    ss_strs asked;           /* the parameters looked for, to suggest one for a misspelt name */
    ss_source_params params; /* of a source: its named arguments, with ${name} filled in */
} ss_binding;

typedef struct {
    ss_doc doc;
    /* NULL for an operation such as group(), which only the function around it understands. */
    const ss_plan *(*bind)(ss_binding *call);
} ss_stream_function;

typedef enum { SS_SOURCES, SS_DECORATORS, SS_GRAPHS, SS_METRICS, SS_OPERATIONS, SS_VARIABLES } ss_stream_role;

/* One file defines one family, and table.c lists them. */
typedef struct {
    ss_stream_role role;
    const ss_stream_function *functions;
    size_t count;
} ss_stream_family;

/* Every stream, metric and operation. The list ends with NULL. */
extern const ss_stream_family *const ss_stream_families[];

/* NULL if there is none. `role` may be NULL. */
const ss_stream_function *ss_find_stream_function(ss_str name, ss_stream_role *role);

/* Whether this is a call of a function that gives tuples. */
bool ss_node_is_stream(const ss_node *node);

bool ss_node_is_call(const ss_node *node, const char *function);

/* Whether this is a call of a function that has this role. */
bool ss_node_has_role(const ss_node *node, ss_stream_role role);

/* The text of a value; a call counts as the text that spells it. */
ss_str ss_node_text(const ss_node *node);

/* Fails on a call that cannot stand here as `wanted` ("a stream"): it is unknown, or of another kind. */
void *ss_reject_call(ss_query *query, const ss_node *node, const char *wanted);

/* The plan of a call, with its position set. NULL on failure, and for a NULL node. */
const ss_plan *ss_bind_stream(ss_query *query, const ss_node *node, ss_scope scope);

/* The scope of a call's inputs. */
ss_scope ss_inner_scope(const ss_binding *call);

/* For the arguments of an operation: begin, take, and end, which fails on what is left. */
ss_binding ss_binding_begin(ss_query *query, const ss_node *node, ss_scope scope);
bool ss_binding_end(ss_binding *call);

bool ss_record_bind_error(const ss_binding *call, const ss_node *at, const char *format, ...) SS_PRINTF(3);

/* Fails with the function's name in front, and behind it the place of `at`, or of the call if that is NULL.
 */
#define ss_bind_fail(call, at, ...) ss_failure(ss_record_bind_error((call), (at), __VA_ARGS__))

/* Named parameters */

typedef enum { SS_OPTIONAL, SS_REQUIRED } ss_need;

/* NULL if it is absent or on failure, which ss_failed() tells apart. */
const ss_node *ss_take_named(ss_binding *call, const char *name, ss_need need);

bool ss_take_text(ss_binding *call, const char *name, ss_need need, ss_str *text);
bool ss_take_int(ss_binding *call, const char *name, ss_need need, int64_t least, int64_t *integer);
bool ss_take_number(ss_binding *call, const char *name, ss_need need, double *number);
bool ss_take_flag(ss_binding *call, const char *name, bool *flag);

/* "a, b" */
bool ss_take_names(ss_binding *call, const char *name, ss_need need, ss_names *names);

/* "a asc, count(*) desc" */
bool ss_take_order(ss_binding *call, const char *name, ss_need need, ss_order *order);

/* "a, b=c": a is on both sides, b on the left and c on the right. */
bool ss_take_pairs(ss_binding *call, const char *name, ss_need need, ss_names *left, ss_names *right);

/* The trimmed items of a parameter's value; commas in parentheses do not split. Fails on an empty item. */
bool ss_split_list(ss_binding *call, const ss_node *list, ss_strs *items);

/* Arguments without a name. Each of these takes from the first that is not yet taken. */

/* Any argument; NULL if none is left. Only this one accepts an alias. */
const ss_node *ss_take_operand(ss_binding *call);

/* A word or a string. `what` is for the error if there is none: "a collection". */
const ss_node *ss_take_word(ss_binding *call, const char *what);

/* A call of this function, or NULL with no error. */
const ss_node *ss_take_call(ss_binding *call, const char *function);

/* A call that is no metric, operation or evaluator, not yet bound; NULL with no error if there is none. */
const ss_node *ss_take_stream_node(ss_binding *call);

/* These bind in the inner scope. The first two fail if there is none, the last if there are too few. */
const ss_plan *ss_take_stream(ss_binding *call);
const ss_plan *ss_take_named_stream(ss_binding *call, const char *name);
bool ss_take_streams(ss_binding *call, size_t least, ss_plans *plans);

/* All of them, perhaps none, each once. Their arguments name columns. */
bool ss_take_metrics(ss_binding *call, ss_metrics *metrics);
bool ss_bind_metric(ss_query *query, const ss_node *node, ss_metric *metric);

/* The column that a text names. A metric may be spelt with any spaces. NULL on failure. */
const ss_name *ss_column_named(ss_query *query, ss_str text);

/* A call of an evaluator; fails if there is none. Take the streams first. */
const ss_scalar *ss_take_scalar(ss_binding *call);

/* Of an evaluator's call, a literal or a field. Its alias and name are the caller's business. */
const ss_scalar *ss_bind_scalar(ss_query *query, const ss_node *node);
const ss_scalar *ss_bind_call(ss_query *query, const ss_node *node, const ss_function *function);
bool ss_node_is_evaluator(ss_query *query, const ss_node *node);

/* What unquoted text spells: a number, true, false or null. Any other text is a string. */
ss_value ss_literal(ss_str text);

/* A call of the library's evaluator of that name, for plans that the binder composes. */
const ss_scalar *ss_call_evaluator(ss_binding *call, const char *name, size_t count,
                                   const ss_scalar *const *args);

/* The same for a function that is in no table. NULL if an argument is. */
const ss_scalar *ss_call_function(ss_binding *call, const ss_function *function, size_t count,
                                  const ss_scalar *const *args);

/* The input's visible columns and one more. NULL if an argument is. */
const ss_plan *ss_with_column(ss_binding *call, const ss_plan *input, const ss_name *name,
                              const ss_scalar *value);

/* Sources */

/* The first word, as a collection. Also takes zkHost, which only passes if it means this cluster. */
const ss_source *ss_take_source(ss_binding *call);

/* The same, not yet opened or checked against the policy. */
const ss_node *ss_take_collection(ss_binding *call);

/* Adds the columns and patterns that fl names to `scan`, whose source must be set. */
bool ss_take_fl(ss_binding *call, ss_need need, ss_scan *scan);

/* Adds the keys that sort names. */
bool ss_take_sort(ss_binding *call, ss_need need, ss_scan *scan);

/*
 * Takes every named parameter that is left, so it comes last: q, fq and whatever else decides the matches,
 * with ${name} and $name filled in, checked and written anew.
 */
bool ss_take_search(ss_binding *call, const ss_source *source, ss_params *search);
