/* analyze: the terms of a text, by the analyzer of a field in the request's collection. */
#include "engine/core/services.h"
#include "evaluators/arguments.h"

/* The values of a field with several are parted by spaces. */
static ss_value text_of(ss_call *call, const ss_value *value)
{
    if (!ss_is_list(value))
        return ss_string(ss_value_text(call->arena, value));
    ss_buffer text = {.query = call->query};
    for (uint32_t i = 0; i < value->len; i++) {
        ss_value item = ss_item(value, i);
        if (text.len)
            ss_put_char(&text, ' ');
        if (item.type != SS_NULL)
            ss_put_value(&text, &item);
        ss_tick(call->query, 1);
    }
    return ss_string(ss_buffer_finish(&text, call->arena));
}

static bool find_field(ss_call *call, ss_str *field)
{
    const ss_scalar *last = call->args[call->arg_count - 1]->scalar;
    if (call->arg_count == 1 && last->kind == SS_COLUMN)
        *field = last->column->text;
    else if (call->arg_count == 2 && last->kind == SS_CONSTANT && last->constant.type == SS_STRING)
        *field = ss_as_str(&last->constant);
    else
        return ss_call_fail(call, "argument 2 must be the name of the field whose analyzer to use");
    return true;
}

static bool analyze(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    ss_str field;
    ss_operand values;
    if (!find_field(call, &field) || !ss_evaluate(call->args[0], batch, rows, &values))
        return false;
    ss_value *texts = ss_new_array(call->arena, ss_value, rows.count);
    for (uint32_t i = 0; i < rows.count; i++) {
        const ss_value *value = ss_at(values, rows.index[i]);
        if (value->type == SS_TUPLE || value->type == SS_OBJECT)
            return ss_call_expected(call, 0, "a text", value);
        texts[i] = value->type == SS_NULL ? ss_string(SS_STR("")) : text_of(call, value);
    }
    if (!call->query->services->analyze(call->arena, ss_call_state(call, ss_analyzer *), field,
                                        call->scalar->position, texts, rows.count))
        return false;
    for (uint32_t i = 0; i < rows.count; i++)
        results[rows.index[i]] = ss_at(values, rows.index[i])->type == SS_NULL ? SS_NULL_VALUE : texts[i];
    return true;
}

static const ss_function functions[] = {
    {.doc = {"analyze", "analyze(text, field), analyze(field)",
             "The terms that a field of the request's collection would index for a text.",
             "analyze(\"The Harbour-Master sings.\", blurb)",
             "[\"the\", \"harbour\", \"master\", \"sings\"]"},
     .min_args = 1,
     .max_args = 2,
     .word_args = 1 << 1,
     .batch = analyze},
};

const ss_family ss_analyze_family = SS_FAMILY("Text analysis", functions);
