#include "engine/expr/bind.h"

static const ss_plan *bind_table(ss_binding *call, bool tab_separated)
{
    const ss_plan *input = ss_take_stream(call);
    if (!input)
        return NULL;
    if (!ss_plan_may_have(call->query, input, ss_intern_text(call->query, "line")))
        return ss_bind_fail(call, NULL, "the stream must have the text in a field named \"line\"");
    ss_plan *plan = ss_plan_new(call->query, SS_PLAN_PARSE_CSV, input);
    plan->tab_separated = tab_separated;
    return plan;
}

static const ss_plan *bind_csv(ss_binding *call)
{
    return bind_table(call, false);
}

static const ss_plan *bind_tsv(ss_binding *call)
{
    return bind_table(call, true);
}

#define TABLE(separator)                                                                                     \
    "(list(tuple(file=f, line=\"city" separator "n\"), tuple(file=f, line=\"Oslo" separator "1\")))"
#define ROWS "[{\"id\":\"f_2\",\"city\":\"Oslo\",\"n\":\"1\"}]"

static const ss_stream_function functions[] = {
    {{"parseCSV", "parseCSV(stream)",
      "Reads tuples with the fields file and line as CSV. The first line of each file names the fields.",
      "parseCSV" TABLE(","), ROWS},
     bind_csv},
    {{"parseTSV", "parseTSV(stream)", "As parseCSV, with tabs between the cells and no quoting.",
      "parseTSV" TABLE("\t"), ROWS},
     bind_tsv},
};

const ss_stream_family ss_parsing_streams = {SS_DECORATORS, functions, SS_COUNT(functions)};
