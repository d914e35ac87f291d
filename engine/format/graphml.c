/*
 * Nodes as GraphML. The format declares each attribute and its type before the graph, and only the last row
 * settles those, so the graph is held back until the end. A walk has all its nodes in memory anyway.
 */
#include "engine/core/keytable.h"
#include "engine/format/format.h"

typedef enum { LONG, DOUBLE, BOOLEAN, STRING } attribute_type;

static const char *const TYPE_NAMES[] = {"long", "double", "boolean", "string"};

typedef struct {
    ss_buffer body, text;
    ss_keytable attributes;
    SS_LIST(attribute_type) types;
    uint64_t edges;
} graph;

static bool graphml_begin(ss_writer *writer)
{
    ss_query *query = writer->out.query;
    graph *g = writer->state = ss_new(&query->arena, graph);
    g->body.query = g->text.query = query;
    ss_keytable_init(&g->attributes, query, 1);
    return true;
}

static void put_value(graph *g, const ss_value *value)
{
    g->text.len = 0;
    ss_put_value(&g->text, value);
    ss_put_xml_text(&g->body, ss_buffer_str(&g->text));
}

static void declare(graph *g, ss_str name, const ss_value *value)
{
    attribute_type type = value->type == SS_INT      ? LONG
                          : value->type == SS_DOUBLE ? DOUBLE
                          : value->type == SS_BOOL   ? BOOLEAN
                                                     : STRING;
    ss_value key = ss_string(name);
    uint32_t id = ss_keytable_add_one(&g->attributes, &key);
    if (id == g->types.count)
        ss_push(&g->body.query->arena, &g->types, type);
    attribute_type *declared = &g->types.items[id];
    if (*declared != type)
        *declared = *declared <= DOUBLE && type <= DOUBLE ? DOUBLE : STRING;
}

static void put_attributes(graph *g, const ss_batch *batch, uint32_t row)
{
    ss_tick(g->body.query, 4 * (size_t)batch->width);
    for (uint32_t i = 0; i < batch->width; i++) {
        const ss_name *name = batch->names[i];
        const ss_value *value = &batch->columns[i][row];
        if (name->hidden || value->type == SS_NULL || ss_str_among(name->text, "node ancestors collection"))
            continue;
        declare(g, name->text, value);
        ss_put_text(&g->body, "<data key=\"");
        ss_put_xml_text(&g->body, name->text);
        ss_put_text(&g->body, "\">");
        put_value(g, value);
        ss_put_text(&g->body, "</data>");
    }
}

/* As the node's children name it among their ancestors. */
static void put_id(graph *g, const ss_value *collection, const ss_value *node)
{
    if (g->body.query->graph_spans_collections && collection->type != SS_NULL) {
        put_value(g, collection);
        ss_put_char(&g->body, '/');
    }
    put_value(g, node);
}

static void put_edges(graph *g, const ss_value *ancestors, const ss_value *collection, const ss_value *node)
{
    bool several = ss_is_list(ancestors);
    for (uint32_t i = 0; i < (several ? ancestors->len : ancestors->type != SS_NULL); i++) {
        ss_value source = several ? ss_item(ancestors, i) : *ancestors;
        ss_tick(g->body.query, 8);
        ss_put_format(&g->body, "<edge id=\"%llu\" source=\"", (unsigned long long)++g->edges);
        put_value(g, &source);
        ss_put_text(&g->body, "\" target=\"");
        put_id(g, collection, node);
        ss_put_text(&g->body, "\"/>\n");
    }
}

static bool graphml_rows(ss_writer *writer, const ss_batch *batch, uint32_t *row, size_t enough)
{
    (void)enough;
    graph *g = writer->state;
    ss_query *query = writer->out.query;
    const ss_value *nodes = ss_batch_column(batch, ss_intern_text(query, "node"));
    const ss_value *collections = ss_batch_column(batch, ss_intern_text(query, "collection"));
    const ss_value *ancestors = ss_batch_column(batch, ss_intern_text(query, "ancestors"));
    for (; *row < batch->rows; ++*row) {
        if (nodes[*row].type == SS_NULL)
            return ss_fail(query, "GraphML needs the field node in every tuple, as nodes() gives it");
        ss_put_text(&g->body, "<node id=\"");
        put_id(g, &collections[*row], &nodes[*row]);
        ss_put_text(&g->body, "\">");
        put_attributes(g, batch, *row);
        ss_put_text(&g->body, "</node>\n");
        put_edges(g, &ancestors[*row], &collections[*row], &nodes[*row]);
    }
    return true;
}

static void put_declarations(ss_buffer *out, const graph *g)
{
    for (uint32_t id = 0; id < g->attributes.count; id++) {
        ss_str name = ss_as_str(ss_keytable_key(&g->attributes, id));
        ss_put_text(out, "<key id=\"");
        ss_put_xml_text(out, name);
        ss_put_text(out, "\" for=\"node\" attr.name=\"");
        ss_put_xml_text(out, name);
        ss_put_format(out, "\" attr.type=\"%s\"/>\n", TYPE_NAMES[g->types.items[id]]);
    }
}

static void graphml_end(ss_writer *writer, const ss_value *last)
{
    graph *g = writer->state;
    ss_buffer *out = &writer->out;
    const ss_value *error = ss_get(last, "EXCEPTION");
    ss_put_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    if (error->type == SS_STRING) {
        ss_put_text(out, "<error>");
        ss_put_xml_text(out, ss_as_str(error));
        ss_put_text(out, "</error>\n");
        return;
    }
    ss_put_text(out, "<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n");
    put_declarations(out, g);
    ss_put_text(out, "<graph id=\"G\" edgedefault=\"directed\">\n");
    for (size_t at = 0; at < g->body.len; at += SS_BATCH_BYTES) {
        ss_put(out, ss_str_slice(ss_buffer_str(&g->body), at, SS_MIN(at + SS_BATCH_BYTES, g->body.len)));
        ss_tick(out->query, SS_BATCH_BYTES / 64);
    }
    ss_buffer_free(&g->body);
    ss_put_text(out, "</graph>\n</graphml>\n");
}

const ss_format ss_graphml_format = {.name = "graphml",
                                     .content_type = "application/xml;charset=utf-8",
                                     .fails_by_status = true,
                                     .begin = graphml_begin,
                                     .rows = graphml_rows,
                                     .end = graphml_end};
