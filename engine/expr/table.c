/* The table of streams, metrics and operations. */
#include "engine/expr/bind.h"

/* Each line names an ss_stream_family that another file defines. */
// clang-format off
#define FAMILIES(X) \
    X(ss_document_streams) \
    X(ss_facet_streams) \
    X(ss_timeseries_streams) \
    X(ss_term_streams) \
    X(ss_neighbour_streams) \
    X(ss_graph_streams) \
    X(ss_row_streams) \
    X(ss_select_streams) \
    X(ss_combining_streams) \
    X(ss_sorted_join_streams) \
    X(ss_reducing_streams) \
    X(ss_product_streams) \
    X(ss_fetch_streams) \
    X(ss_parsing_streams) \
    X(ss_control_streams) \
    X(ss_parallel_streams) \
    X(ss_metric_streams) \
    X(ss_reducing_operations) \
    X(ss_select_operations) \
    X(ss_literal_streams) \
    X(ss_variable_streams) \
    X(ss_plot_streams) \
    /* end */
// clang-format on

#define DECLARE(family) extern const ss_stream_family family;
#define ADDRESS(family) &(family),

FAMILIES(DECLARE)

const ss_stream_family *const ss_stream_families[] = {FAMILIES(ADDRESS) NULL};

/* Solr's functions that have effects beyond the answer. */
static const struct {
    const char *names;
    const char *effect;
} refused[] = {
    {"update delete commit", "writes to a collection"},
    {"topic priority", "works on topics, which write checkpoints"},
    {"daemon executor", "runs jobs in the background"},
    {"train model classify", "works on stored models"},
    {"cat", "reads files"},
    {"jdbc", "connects to other databases"},
};

const ss_stream_function *ss_find_stream_function(ss_str name, ss_stream_role *role)
{
    for (const ss_stream_family *const *family = ss_stream_families; *family; family++) {
        for (size_t i = 0; i < (*family)->count; i++) {
            if (!ss_str_is(name, (*family)->functions[i].doc.name))
                continue;
            if (role)
                *role = (*family)->role;
            return &(*family)->functions[i];
        }
    }
    return NULL;
}

bool ss_node_has_role(const ss_node *node, ss_stream_role role)
{
    ss_stream_role found;
    return node->kind == SS_NODE_CALL && ss_find_stream_function(node->text, &found) && found == role;
}

bool ss_node_is_stream(const ss_node *node)
{
    const ss_stream_function *function =
        node->kind == SS_NODE_CALL ? ss_find_stream_function(node->text, NULL) : NULL;
    return function && function->bind;
}

void *ss_reject_call(ss_query *query, const ss_node *node, const char *wanted)
{
    if (node->kind != SS_NODE_CALL || ss_find_stream_function(node->text, NULL))
        return ss_fail_at(query, node->position, "expected %s, found \"%.*s\"", wanted,
                          SS_BRIEF(node->written));
    for (size_t i = 0; i < SS_COUNT(refused); i++)
        if (ss_str_among(node->text, refused[i].names))
            return ss_refuse(query, SS_FORBIDDEN, node->position, "%.*s is not available here: it %s",
                             SS_FMT(node->text), refused[i].effect);
    ss_nearest nearest = {.wrong = node->text};
    for (const ss_stream_family *const *family = ss_stream_families; *family; family++)
        for (size_t i = 0; i < (*family)->count; i++)
            ss_nearest_offer(&nearest, ss_str_of((*family)->functions[i].doc.name));
    ss_offer_functions(&nearest, query->library->evaluators);
    return ss_fail_at(query, node->position, "unknown function \"%.*s\"%s", SS_BRIEF(node->text),
                      ss_nearest_hint(query, &nearest));
}
