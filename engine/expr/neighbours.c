/* knnSearch(): a search whose q the gateway writes, for documents like one document or near one vector. */
#include "engine/core/number.h"
#include "engine/expr/bind.h"
#include "engine/solr/query/dismax.h"
#include "engine/solr/query/escape.h"

#include <inttypes.h>
#include <math.h>

enum { NEIGHBOURS = 10 };

static const char *const TERM_LIMITS[] = {"mintf", "mindf", "maxdf", "minwl", "maxwl", "maxqt", "maxntp"};

static bool put_similar_fields(ss_binding *call, ss_buffer *q, const ss_source *source)
{
    const ss_node *qf = ss_take_named(call, "qf", SS_REQUIRED);
    ss_buffer fields = {.query = call->query};
    if (!qf || !ss_put_weighted_fields(&fields, source, (ss_placed_text){ss_node_text(qf), qf->position}))
        return false;
    if (!fields.len)
        return ss_bind_fail(call, qf, "qf names no field");
    ss_put_text(q, " qf=");
    ss_put_quoted(q, ss_buffer_finish(&fields, call->arena));
    return true;
}

/* Each shard fetches the document itself, wherever that lives, and picks terms by its own statistics. */
static bool put_like_document(ss_binding *call, ss_buffer *q, const ss_source *source)
{
    ss_str id;
    bool boost = false;
    ss_put_text(q, "{!mlt");
    if (!ss_take_text(call, "id", SS_REQUIRED, &id) || !put_similar_fields(call, q, source) ||
        !ss_take_flag(call, "boost", &boost))
        return false;
    for (size_t i = 0; i < SS_COUNT(TERM_LIMITS); i++) {
        int64_t limit = -1;
        if (!ss_take_int(call, TERM_LIMITS[i], SS_OPTIONAL, 0, &limit))
            return false;
        if (limit >= 0)
            ss_put_format(q, " %s=%" PRId64, TERM_LIMITS[i], SS_MIN(limit, INT32_MAX));
    }
    ss_put_text(q, boost ? " boost=true v=" : " v=");
    ss_put_quoted(q, id);
    ss_put_char(q, '}');
    return true;
}

/* "[0.5, -1]", with or without the brackets. */
static bool parse_vector(ss_binding *call, ss_str text, ss_value *vector)
{
    if (text.len >= 2 && text.data[0] == '[' && text.data[text.len - 1] == ']')
        text = ss_str_slice(text, 1, text.len - 1);
    ss_values items = {0};
    for (ss_str item; ss_str_split(&text, ',', &item);) {
        ss_tick(call->query, 4);
        ss_value number;
        if (!ss_parse_number(ss_str_trim(item), &number))
            return false;
        ss_push(call->arena, &items, number);
    }
    *vector = ss_array(items.items, items.count);
    return true;
}

static bool put_vector(ss_binding *call, ss_buffer *q, const ss_node *node)
{
    ss_value vector = ss_string(node->text);
    if (node->kind == SS_NODE_CALL) {
        const ss_scalar *scalar = ss_bind_scalar(call->query, node);
        if (!scalar || !ss_evaluate_once(scalar, call->arena, &vector))
            return false;
    }
    bool is_valid =
        vector.type == SS_STRING ? parse_vector(call, ss_as_str(&vector), &vector) : ss_is_list(&vector);
    for (uint32_t i = 0; is_valid && i < vector.len; i++) {
        ss_tick(call->query, 4);
        ss_value item = ss_item(&vector, i);
        is_valid = ss_is_number(&item) && isfinite(ss_as_double(&item));
    }
    if (!is_valid || !vector.len)
        return ss_bind_fail(call, node, "vector must be numbers such as \"[0.5, -1]\", found %.*s",
                            SS_BRIEF(node->written));
    ss_put_value(q, &vector);
    return true;
}

/* The k nearest of all are among each shard's k nearest. A shard applies the filters before it searches. */
static bool put_near_vector(ss_binding *call, ss_buffer *q, const ss_scan *scan, const ss_node *vector)
{
    const ss_node *name = ss_take_named(call, "f", SS_REQUIRED);
    const ss_field *field =
        name ? ss_source_field(call->query, scan->source, ss_node_text(name), name->position) : NULL;
    if (!field)
        return false;
    if (field->type != SS_FIELD_VECTOR)
        return ss_bind_fail(call, name, "f must name a dense vector field, found \"%.*s\"",
                            SS_BRIEF(field->name));
    if (scan->limit > SS_MAX_NEIGHBOURS || scan->offset > SS_MAX_NEIGHBOURS - scan->limit)
        return ss_bind_fail(call, NULL, "k may be at most %d", SS_MAX_NEIGHBOURS);
    ss_put_format(q, "{!knn topK=%" PRId64 " f=", SS_MAX(scan->offset + scan->limit, 1));
    ss_put_quoted(q, field->name);
    ss_put_char(q, '}');
    return put_vector(call, q, vector);
}

static const ss_plan *bind_knn_search(ss_binding *call)
{
    ss_scan scan = {.source = ss_take_source(call), .limit = NEIGHBOURS, .ranked = true, .as_stored = true};
    if (!scan.source || !ss_take_fl(call, SS_OPTIONAL, &scan) || !ss_take_sort(call, SS_OPTIONAL, &scan) ||
        !ss_take_int(call, "k", SS_OPTIONAL, 0, &scan.limit) ||
        !ss_take_int(call, "rows", SS_OPTIONAL, 0, &scan.limit) ||
        !ss_take_int(call, "start", SS_OPTIONAL, 0, &scan.offset))
        return NULL;
    if (!scan.columns.count && !scan.patterns.count)
        ss_push(call->arena, &scan.patterns, SS_STR("*"));
    const ss_node *vector = ss_take_named(call, "vector", SS_OPTIONAL);
    ss_buffer q = {.query = call->query};
    if (!(vector ? put_near_vector(call, &q, &scan, vector) : put_like_document(call, &q, scan.source)) ||
        !ss_take_search(call, scan.source, &scan.search))
        return NULL;
    SS_EACH (param, scan.search)
        if (ss_str_is(param->name, "q"))
            param->name = SS_STR("fq");
    ss_params_add(call->arena, &scan.search, "q", ss_buffer_finish(&q, call->arena));
    return ss_plan_scan(call->query, &scan);
}

static const ss_stream_function functions[] = {
    {{"knnSearch",
      "knnSearch(collection, id=, qf= | vector=, f=, k=10, fq=, fl=, mintf=, mindf=, maxdf=, minwl=, maxwl=)",
      "The k documents whose text is most like one document's, or whose vectors are nearest to one vector.",
      "knnSearch(books, vector=\"[0.426, -0.267, 0.353, 0.325]\", f=\"vec\", k=1, fl=\"id\")",
      "[{\"id\": \"b131\"}]"},
     bind_knn_search},
};

const ss_stream_family ss_neighbour_streams = {SS_SOURCES, functions, SS_COUNT(functions)};
