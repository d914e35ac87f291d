/* The explanation follows the expression as it is written. What really runs is for explain=plan to show. */
#include "engine/expr/explain.h"

#include "engine/expr/bind.h"

static const char *const type_of_role[] = {
    [SS_SOURCES] = "stream-source", [SS_DECORATORS] = "stream-decorator", [SS_GRAPHS] = "graph-source",
    [SS_METRICS] = "metric",        [SS_OPERATIONS] = "operation",        [SS_VARIABLES] = "stream-decorator",
};

static ss_value class_of(ss_arena *arena, const char *type, ss_str function)
{
    return ss_string(ss_sprintf(arena, "solrstream.%s.%.*s", type, SS_FMT(function)));
}

typedef struct {
    ss_query *query;
    ss_arena *arena;
    unsigned count; /* of the nodes so far */
} explainer;

static ss_entries describe(explainer *self, const char *type, ss_str function, ss_str expression)
{
    ss_arena *arena = self->arena;
    ss_entries entries = {0};
    ss_tick(self->query, 20);
    ss_entries_add(arena, &entries, "expressionNodeId",
                   ss_string(ss_sprintf(arena, "node-%u", ++self->count)));
    ss_entries_add(arena, &entries, "expressionType", ss_string(ss_str_of(type)));
    ss_entries_add(arena, &entries, "functionName", ss_string(function));
    ss_entries_add(arena, &entries, "implementingClass", class_of(arena, type, function));
    ss_entries_add(arena, &entries, "expression", ss_string(expression));
    return entries;
}

static void add_leaf(explainer *self, ss_values *list, const char *type, ss_str function, ss_str expression)
{
    ss_entries entries = describe(self, type, function, expression);
    ss_push(self->arena, list, ss_tuple(entries.items, entries.count));
}

/* The call with <stream> in the place of each input. */
static ss_str outline(explainer *self, const ss_node *node)
{
    ss_buffer text = {.query = self->query};
    ss_put_format(&text, "%.*s(", SS_FMT(node->text));
    SS_EACH (arg, node->args) {
        ss_tick(self->query, 20);
        ss_put_text(&text, arg == node->args.items ? "" : ",");
        if ((*arg)->name.len)
            ss_put_format(&text, "%.*s=", SS_FMT((*arg)->name));
        ss_put(&text, ss_node_is_stream(*arg) ? SS_STR("<stream>") : (*arg)->written);
        if ((*arg)->alias.len)
            ss_put_format(&text, " as %.*s", SS_FMT((*arg)->alias));
    }
    ss_put_char(&text, ')');
    return ss_buffer_finish(&text, self->arena);
}

static void add_helper(explainer *self, const ss_node *arg, ss_values *helpers)
{
    ss_stream_role role;
    if (arg->kind != SS_NODE_CALL) {
        if (ss_str_among(arg->name, "sort by bucketSorts productSort"))
            add_leaf(self, helpers, "sorter", arg->name, arg->text);
        else if (ss_str_among(arg->name, "on over"))
            add_leaf(self, helpers, "equalitor", arg->name, arg->text);
    } else if (ss_find_stream_function(arg->text, &role)) {
        add_leaf(self, helpers, type_of_role[role], arg->text, arg->written);
    } else if (ss_node_is_evaluator(self->query, arg)) {
        add_leaf(self, helpers, "evaluator", arg->text, arg->written);
    }
}

static void add_datastore(explainer *self, const ss_node *node, const ss_doc *doc, ss_values *children)
{
    if (!strstr(doc->signature, "(collection"))
        return;
    SS_EACH (arg, node->args)
        if ((*arg)->kind != SS_NODE_CALL && !(*arg)->name.len) {
            ss_str label = ss_sprintf(self->arena, "solr (%.*s)", SS_FMT((*arg)->text));
            add_leaf(self, children, "datastore", label, (*arg)->text);
            return;
        }
}

static ss_value explain_stream(explainer *self, const ss_node *node)
{
    ss_stream_role role = SS_SOURCES;
    const ss_stream_function *function = ss_find_stream_function(node->text, &role);
    const char *type = function ? type_of_role[role] : "evaluator";
    ss_entries entries = describe(self, type, node->text, outline(self, node));
    ss_values helpers = {0}, children = {0};
    ss_check_stack(self->query);
    SS_EACH (arg, node->args) {
        ss_tick(self->query, 20);
        if (ss_node_is_stream(*arg))
            ss_push(self->arena, &children, explain_stream(self, *arg));
        else
            add_helper(self, *arg, &helpers);
    }
    if (function)
        add_datastore(self, node, &function->doc, &children);
    if (helpers.count)
        ss_entries_add(self->arena, &entries, "helpers", ss_array(helpers.items, helpers.count));
    if (children.count)
        ss_entries_add(self->arena, &entries, "children", ss_array(children.items, children.count));
    return ss_tuple(entries.items, entries.count);
}

const ss_value *ss_explain_expression(ss_query *query, const ss_node *root)
{
    ss_value *explanation = ss_new(&query->arena, ss_value);
    *explanation = explain_stream(&(explainer){.query = query, .arena = &query->arena}, root);
    return explanation;
}

static void add_plugin(ss_arena *arena, ss_entries *plugins, const char *type, const ss_doc *doc)
{
    ss_entries_add(arena, plugins, doc->name, class_of(arena, type, ss_str_of(doc->name)));
}

ss_value ss_list_plugins(ss_query *query)
{
    ss_entries plugins = {0};
    for (const ss_stream_family *const *family = ss_stream_families; *family; family++)
        for (size_t i = 0; i < (*family)->count; i++)
            add_plugin(&query->arena, &plugins, type_of_role[(*family)->role], &(*family)->functions[i].doc);
    for (const ss_family *const *family = query->library->evaluators; *family; family++)
        for (size_t i = 0; i < (*family)->count; i++)
            add_plugin(&query->arena, &plugins, "evaluator", &(*family)->functions[i].doc);
    return ss_tuple(plugins.items, plugins.count);
}
