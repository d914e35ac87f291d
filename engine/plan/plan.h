/*
 * The plan: what a query computes, in either language. Nodes live in the query's arena and do not change
 * once a front end has handed them on; a rewrite makes new ones. A node may have several parents, and
 * then runs once for each.
 *
 * The constructors work out the order of the rows. They return NULL if an input is NULL, so calls nest.
 */
#pragma once

#include "engine/core/order.h"
#include "engine/core/scalar.h"
#include "engine/solr/read.h"

typedef struct ss_plan ss_plan;
typedef SS_LIST(const ss_plan *) ss_plans;
typedef struct ss_lookup ss_lookup;
typedef struct ss_spool ss_spool;
typedef struct ss_window ss_window;
typedef struct ss_group_sort ss_group_sort;
typedef struct ss_walk ss_walk;
typedef struct ss_path_search ss_path_search;
typedef struct ss_term_ranking ss_term_ranking;
typedef struct ss_top_groups ss_top_groups;
typedef struct ss_worker_job ss_worker_job;

#define SS_NO_LIMIT (-1)

typedef enum {
    SS_PLAN_SCAN,
    SS_PLAN_VALUES,
    SS_PLAN_PROJECT,
    SS_PLAN_FILTER,
    SS_PLAN_SORT,
    SS_PLAN_LIMIT,
    SS_PLAN_AGGREGATE,
    SS_PLAN_HASH_JOIN,
    SS_PLAN_MERGE,
    SS_PLAN_CONCAT,
    SS_PLAN_UNNEST,
    SS_PLAN_WINDOW,
    SS_PLAN_SPOOL,
    SS_PLAN_REPLAY,
    SS_PLAN_LET,
    SS_PLAN_TUPLE,
    SS_PLAN_CHECK_ORDER,
    SS_PLAN_MERGE_JOIN,
    SS_PLAN_UNIQUE,
    SS_PLAN_SORT_GROUPS,
    SS_PLAN_FETCH,
    SS_PLAN_EVAL,
    SS_PLAN_DRAIN,
    SS_PLAN_PARSE_CSV,
    SS_PLAN_WORKERS,
    SS_PLAN_WALK,
    SS_PLAN_PATHS,
    SS_PLAN_SCORE_NODES,
    SS_PLAN_SIGNIFICANT_TERMS,
    SS_PLAN_FEATURES,

    /* Only ss_plan_finish() makes these. */
    SS_PLAN_DOCUMENTS,
    SS_PLAN_BUCKETS,
    SS_PLAN_FALLBACK,
    SS_PLAN_COLLECT_KEYS,
    SS_PLAN_AWAIT_KEYS,
    SS_PLAN_TOP_GROUPS,

    SS_PLAN_KINDS
} ss_plan_kind;

/* Where the languages' rules for the same step differ. */
typedef enum {
    SS_DIALECT_SQL,    /* metrics take numbers only; integers stay exact, and the sum of nothing is null */
    SS_DIALECT_ROLLUP, /* numeric text counts; a sum of 0 or of nothing is 0.0; a missing key reads "NULL" */
    SS_DIALECT_FACET,  /* sums, minima and maxima of numbers are doubles wherever a double is exact */
} ss_dialect;

typedef struct {
    ss_scan_column by; /* its name is not used */
    bool descending;
    ss_nulls nulls;
    bool always_present; /* of a function: no document lacks its value */
} ss_scan_key;

/* The documents that match a search. The planner picks between /export, /select and a cursor. */
typedef struct {
    const ss_source *source;
    ss_params search; /* q, fq and what else decides the matches, already checked; no q means all */
    ss_scan_columns columns;
    ss_strs patterns; /* globs, for further columns under their fields' own names */
    SS_LIST(ss_scan_key) keys;
    int64_t offset;
    int64_t limit; /* or SS_NO_LIMIT */
    /* In /select's own order, where the schema places missing values and no key means by score. Needs a
     * limit. */
    bool ranked;
    /* Several values of a field keep their stored order and repeats, and patterns match stored fields. */
    bool as_stored;
    /* What shares the documents out among workers, if parallel.h does that. With none, each gets them all. */
    ss_fields partition_keys;
    ss_key_filters key_filters; /* set by a rule */
} ss_scan;

typedef struct {
    const ss_name *name;
    const ss_scalar *value;
} ss_output;

typedef SS_LIST(ss_output) ss_outputs;

/* The input's columns that match `keep`, then `outputs`. A later column replaces an earlier one of its name.
 */
typedef struct {
    ss_strs keep; /* globs */
    ss_outputs outputs;
    bool chained; /* a call sees the results of the calls before it */
} ss_projection;

typedef enum {
    SS_COUNT_ROWS,
    SS_COUNT_VALUES,
    SS_COUNT_MISSING,
    SS_SUM,
    SS_AVG,
    SS_MIN,
    SS_MAX,
    SS_VAR_POP,
    SS_VAR_SAMP,
    SS_STDDEV_POP,
    SS_STDDEV_SAMP,
    SS_PERCENTILE, /* exact, interpolated as SQL's PERCENTILE_CONT */
    SS_WEIGHTED_MEAN,
} ss_metric_kind;

/* Nulls are skipped, and each item of a list counts as a value. */
typedef struct {
    ss_metric_kind kind;
    const ss_name *name; /* of the result */
    const ss_name *argument;
    const ss_name *weight;  /* SS_WEIGHTED_MEAN; or, if `partial`, how many values `argument` stands for */
    const ss_name *repeats; /* the column that says how many rows each stands for; NULL for one */
    bool distinct;
    bool partial;    /* the input holds this metric of parts of the group, as the shards computed it */
    double fraction; /* SS_PERCENTILE: 0 to 1 */
} ss_metric;

typedef SS_LIST(ss_metric) ss_metrics;

/*
 * One row per group: its keys, then its metrics. With no key there is one row, also for no input. Input
 * that is sorted by the keys is streamed and keeps its order; any other is hashed.
 */
typedef struct {
    ss_names keys;
    ss_metrics metrics;
    ss_dialect dialect;
    bool needs_rows; /* set by a rule: no input gives no row, also with no key */
} ss_aggregation;

typedef enum {
    SS_JOIN_INNER,
    SS_JOIN_LEFT,
    SS_JOIN_FULL,
    SS_JOIN_SEMI, /* each left row that has a match, once */
    SS_JOIN_ANTI, /* each left row that has none */
} ss_join_type;

/*
 * A null key matches nothing; with no keys every pair matches. Where both sides have a column, the right
 * one's value wins unless it is null. Rows come in the left side's order, matches in the right side's.
 */
typedef struct {
    ss_join_type type;
    ss_names left_keys;
    ss_names right_keys;
    const ss_scalar *condition; /* on the joined row, beyond the keys; or NULL */
    bool text_matches;          /* the string "3" matches the number 3, and so for booleans and dates */
    bool in_any_order;          /* set by a rule: nothing depends on the order of the rows */
    ss_order sorted_by;         /* of a merge join: the right keys, with the directions of both sides */
} ss_join;

/* One row per item of a list. A row with no list there passes as it is, and an empty list gives null. */
typedef struct {
    const ss_name *column;
    bool distinct; /* repeated items count once */
} ss_unnesting;

/* Whether a lone value that is made of tuples is sent as those tuples. */
typedef enum { SS_SPREAD_NEVER, SS_SPREAD_TUPLES, SS_SPREAD_ALWAYS } ss_spread;

struct ss_plan {
    ss_plan_kind kind;
    ss_plans inputs;
    ss_order order;       /* what is known of the rows' order; for a sort or a merge, also what it is by */
    ss_position position; /* for errors; the front end sets it */
    union {
        ss_scan scan;
        ss_values values; /* tuples */
        ss_projection project;
        const ss_scalar *filter;
        struct {
            int64_t offset;
            int64_t count;        /* or SS_NO_LIMIT */
            bool restores_order;  /* of a sort that a rule added: rollup's "NULL" goes where a null would */
            bool relieves_shards; /* see rules/sort_here.c */
        } limit;                  /* a sort has a count too: it need keep no more rows than that */
        ss_aggregation aggregate;
        ss_join join;
        ss_unnesting unnest;
        const ss_window *window;
        ss_spool *spool;        /* also of a replay */
        ss_outputs assignments; /* see variables.h */
        struct {
            ss_outputs outputs;
            ss_spread spread;
        } tuple;
        bool opens_all;          /* SS_PLAN_CONCAT: the inputs start at once */
        const char *checked_for; /* SS_PLAN_CHECK_ORDER: the function that needs the order */
        ss_order unique;
        const ss_group_sort *group_sort;
        const ss_lookup *lookup;
        const ss_worker_job *worker_job;
        bool outermost;     /* SS_PLAN_EVAL: its rows are the answer */
        bool tab_separated; /* SS_PLAN_PARSE_CSV */
        const ss_walk *walk;
        const ss_path_search *path_search;
        const ss_name *term_freq; /* SS_PLAN_SCORE_NODES: the column that weighs a node */
        const ss_term_ranking *term_ranking;
        ss_key_filter *key_filter;
        const ss_top_groups *top_groups;
        ss_document_read documents;
        ss_bucket_read buckets;
    };
};

/* A bare node over `input`, which may be NULL for none. */
ss_plan *ss_plan_new(ss_query *query, ss_plan_kind kind, const ss_plan *input);

/* A node like `plan`, to be changed. Its lists are still the original's: see ss_list_copy. */
ss_plan *ss_plan_copy(ss_query *query, const ss_plan *plan);

ss_plan *ss_plan_scan(ss_query *query, const ss_scan *scan);
ss_plan *ss_plan_values(ss_query *query, ss_values tuples);
ss_plan *ss_plan_project(ss_query *query, const ss_plan *input, const ss_projection *projection);

/* The rows where `condition` is true. Null counts as false, and anything else is an error. */
ss_plan *ss_plan_filter(ss_query *query, const ss_plan *input, const ss_scalar *condition);

/* Stable. */
ss_plan *ss_plan_sort(ss_query *query, const ss_plan *input, ss_order order);
ss_plan *ss_plan_limit(ss_query *query, const ss_plan *input, int64_t offset, int64_t count);
ss_plan *ss_plan_aggregate(ss_query *query, const ss_plan *input, const ss_aggregation *aggregation);

/* The right side is held in memory. */
ss_plan *ss_plan_hash_join(ss_query *query, const ss_plan *left, const ss_plan *right, const ss_join *join);

/* Of inputs that are each in `order`, all read at once; ties go to the earlier input. No order interleaves
 * them. */
ss_plan *ss_plan_merge(ss_query *query, ss_plans inputs, ss_order order);

/* One input after another, each opened when its turn comes. */
ss_plan *ss_plan_concat(ss_query *query, ss_plans inputs);
ss_plan *ss_plan_unnest(ss_query *query, const ss_plan *input, ss_unnesting unnesting);

/* The keys of `order` before the first that is on `name`: what is left once that column has changed. */
ss_order ss_order_before(ss_order order, const ss_name *name);

/* Whether both sides have a key of this name, and the two are compared. */
bool ss_join_shares_key(const ss_join *join, const ss_name *name);

/* What a join of this type keeps of its left side's order. */
ss_order ss_join_order(ss_query *query, const ss_plan *left, const ss_plan *right, const ss_join *join);

/* False only if no row of `plan` can have this column. */
bool ss_plan_may_have(ss_query *query, const ss_plan *plan, const ss_name *name);

bool ss_projection_keeps(const ss_projection *projection, const ss_name *name);

/* The name under which a column leaves a projection unchanged, its own for choice; or NULL. */
const ss_name *ss_projected_name(const ss_projection *projection, const ss_name *name);
bool ss_scan_column_equal(const ss_scan_column *a, const ss_scan_column *b);

/* Where a scan puts the documents that lack this key. */
ss_nulls ss_scan_key_nulls(const ss_scan *scan, const ss_scan_key *key);

/* Applies the rules, unless the request turned them off, and turns scans into requests. Only its result can
 * run. */
const ss_plan *ss_plan_finish(ss_query *query, const ss_plan *plan);

/* What a front end makes of a request. */
typedef struct {
    const ss_plan *plan;
    bool writes_nulls;           /* as SQL does; a stream's tuples leave them out */
    ss_names columns;            /* of every row, if they are known before any is read */
    const ss_value *explanation; /* for explain=true, or NULL */
} ss_statement;
