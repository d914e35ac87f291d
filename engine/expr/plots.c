/* plot() and zplot(): streams of the tuples that the library's function of the same name lays out. */
#include "engine/expr/bind.h"
#include "engine/plan/variables.h"

static const ss_plan *bind_plot(ss_binding *call)
{
    const ss_node *node = call->node;
    const ss_function *layout = ss_find_function(call->query->library->layouts, node->text);
    const ss_scalar *tuples = ss_bind_call(call->query, node, layout);
    if (!tuples)
        return NULL;
    for (size_t i = 0; i < node->args.count; i++)
        call->taken[i] = true;
    ss_outputs outputs = {0};
    ss_push(call->arena, &outputs, (ss_output){ss_intern(call->query, node->text), tuples});
    return ss_plan_tuple(call->query, outputs, SS_SPREAD_ALWAYS);
}

static const ss_stream_function functions[] = {
    {{"zplot", "zplot(name=array, ...) or zplot(table|heat|dist|clusters|forecast=value)",
      "Tuples to draw. Equally long arrays give a tuple for each index, and a y without an x is numbered "
      "from 0. "
      "table and heat lay out a matrix, dist a distribution or histogram, and clusters and forecast a model.",
      "zplot(y=array(7, 9))", "[{\"y\": 7.0, \"x\": 0}, {\"y\": 9.0, \"x\": 1}]"},
     bind_plot},
    {{"plot", "plot(type=name, x=array, y=array)",
      "One tuple with the type of a plot and its points. Without an x they are numbered from 1.",
      "plot(type=line, y=array(7, 9))", "[{\"plot\": \"line\", \"data\": [[1, 7.0], [2, 9.0]]}]"},
     bind_plot},
};

const ss_stream_family ss_plot_streams = {SS_SOURCES, functions, SS_COUNT(functions)};
