#include "engine/expr/usage.h"

#include "engine/core/keytable.h"

typedef struct {
    ss_strs columns;
    bool whole;
} usage;

typedef struct {
    ss_query *query;
    ss_keytable variables;
    usage *usages;
    bool opaque; /* something reads variables that the syntax tree does not name */
} survey;

static usage *usage_of(const survey *s, ss_str variable)
{
    ss_value key = ss_string(variable);
    uint32_t id = ss_keytable_find_one(&s->variables, &key);
    return id == SS_NO_SUCH_KEY ? NULL : &s->usages[id];
}

static void use_whole(const survey *s, ss_str variable)
{
    usage *use = usage_of(s, variable);
    if (use)
        use->whole = true;
}

static bool use_column(const survey *s, const ss_node *call)
{
    if (!ss_node_is_call(call, "col") || call->args.count != 2)
        return false;
    const ss_node *variable = call->args.items[0], *column = call->args.items[1];
    usage *use = variable->kind == SS_NODE_WORD ? usage_of(s, variable->text) : NULL;
    if (!use || column->kind == SS_NODE_CALL || ss_literal(column->text).type != SS_STRING)
        return false;
    ss_push(&s->query->arena, &use->columns, column->text);
    return true;
}

static void visit(survey *s, const ss_node *node)
{
    ss_check_stack(s->query);
    ss_tick(s->query, 4);
    s->opaque |= ss_node_is_call(node, "eval") || ss_str_is(node->name, "echo");
    if (node->kind != SS_NODE_CALL)
        use_whole(s, node->text);
    if (use_column(s, node))
        return;
    bool has_body = false;
    SS_EACH (arg, node->args) {
        has_body |= !(*arg)->name.len;
        s->opaque |= (*arg)->kind == SS_NODE_STRING && ss_node_is_call(node, "select");
        visit(s, *arg);
    }
    if (ss_node_is_call(node, "let") && !has_body)
        use_whole(s, node->args.items[node->args.count - 1]->name);
}

void ss_narrow_streams(ss_query *query, const ss_node *let, ss_variables *variables)
{
    survey s = {.query = query, .usages = ss_new_array(&query->arena, usage, variables->streams.count)};
    ss_names held = {0};
    ss_keytable_init(&s.variables, query, 1);
    SS_EACH (assignment, variables->assignments) {
        if (assignment->value)
            continue;
        ss_value key = ss_string(assignment->name->text);
        ss_keytable_add_one(&s.variables, &key);
        ss_push(&query->arena, &held, assignment->name);
    }
    visit(&s, let);
    for (size_t i = 0; i < held.count && !s.opaque; i++) {
        const usage *use = usage_of(&s, held.items[i]->text);
        if (!held.items[i]->hidden && !use->whole && use->columns.count)
            variables->streams.items[i] =
                ss_plan_project(query, variables->streams.items[i], &(ss_projection){.keep = use->columns});
    }
    ss_keytable_free(&s.variables);
}
