/* The evaluators that look into what variables hold: the columns of streams, and the keys of tuples. */
#include "evaluators/arguments.h"

static bool column_of(ss_call *call, const ss_value *args, ss_value *result)
{
    return ss_arg_column(call, args, 0, ss_value_text(call->arena, &args[1]), result);
}

/* let(t=tuple(...)) holds an array of one tuple, which stands for that tuple here. */
static bool read_tuple(ss_call *call, const ss_value *args, ss_value *tuple)
{
    *tuple = ss_plain(call, &args[0]);
    if (tuple->type == SS_ARRAY && tuple->len == 1)
        *tuple = tuple->items[0];
    return tuple->type == SS_TUPLE || ss_call_expected(call, 0, "a tuple", &args[0]);
}

static bool get_value(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_value tuple;
    if (!read_tuple(call, args, &tuple))
        return false;
    *result = *ss_get_str(&tuple, ss_value_text(call->arena, &args[1]));
    return true;
}

static bool set_value(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_value tuple;
    if (!read_tuple(call, args, &tuple))
        return false;
    ss_entry changed = {ss_value_text(call->arena, &args[1]), args[2]};
    ss_entries entries = {0};
    /* Solr makes it a double, and so does this wherever that loses nothing. */
    ss_value as_double = ss_double((double)args[2].integer);
    if (args[2].type == SS_INT && ss_value_equal(&as_double, &args[2]))
        changed.value = as_double;
    for (uint32_t i = 0; i < tuple.len; i++)
        if (!ss_str_equal(tuple.entries[i].name, changed.name))
            ss_push(call->arena, &entries, tuple.entries[i]);
    if (changed.value.type != SS_NULL)
        ss_push(call->arena, &entries, changed);
    ss_tick(call->query, tuple.len);
    *result = ss_tuple(entries.items, entries.count);
    return true;
}

static const ss_function functions[] = {
    {.doc = {"col", "col(tuples, field)", "One field of every tuple, as an array.",
             "let(t=list(tuple(a=val(1)), tuple(a=val(2))), c=col(t, a))", "[1, 2]"},
     .min_args = 2,
     .max_args = 2,
     .word_args = 1 << 1,
     .flags = SS_TAKES_TABLES,
     .row = column_of},
    {.doc = {"getValue", "getValue(tuple, key)", "One value of a tuple, or of a model's summary.",
             "let(t=tuple(a=x), v=getValue(t, a))", "\"x\""},
     .min_args = 2,
     .max_args = 2,
     .word_args = 1 << 1,
     .flags = SS_STRICT,
     .row = get_value},
    {.doc = {"setValue", "setValue(tuple, key, value)", "A copy of a tuple with one value set.",
             "let(t=tuple(a=x), u=setValue(t, b, 2))", "[{\"a\": \"x\", \"b\": 2.0}]"},
     .min_args = 3,
     .max_args = 3,
     .word_args = 1 << 1,
     .row = set_value},
};

const ss_family ss_variable_family = SS_FAMILY("Variables", functions);
