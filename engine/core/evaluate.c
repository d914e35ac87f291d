/* Evaluating scalar expressions, a batch at a time. */
#include "engine/core/origin.h"
#include "engine/core/scalar.h"
#include "engine/core/table.h"

ss_call *ss_compile(const ss_scalar *scalar, const ss_evaluation *evaluation)
{
    ss_query *query = evaluation->arena->query;
    size_t count = scalar->args.count;
    ss_check_stack(query);
    ss_call *call = ss_new(&query->arena, ss_call);
    *call = (ss_call){
        .query = query,
        .arena = evaluation->arena,
        .evaluation = evaluation,
        .scalar = scalar,
        .function = scalar->function,
        .args = ss_new_array(&query->arena, ss_call *, count),
        .arg_count = count,
        .operands = ss_new_array(&query->arena, ss_operand, count),
        .row_args = ss_new_array(&query->arena, ss_value, count),
    };
    for (size_t i = 0; i < count; i++) {
        call->args[i] = ss_compile(scalar->args.items[i], evaluation);
        call->args[i]->keeps_tables = scalar->function->flags & SS_TAKES_TABLES;
    }
    return call;
}

static ss_value *results_for(ss_call *call, uint32_t rows)
{
    if (rows > call->capacity) {
        call->results = ss_realloc(call->query, call->results, rows, sizeof(ss_value));
        call->capacity = rows;
    }
    return call->results;
}

static const ss_value *read_variable(const ss_call *call)
{
    const ss_value *variable = call->scalar->column->variable;
    return call->keeps_tables ? variable : ss_without_table(variable);
}

static ss_operand read_column(ss_call *call, const ss_batch *batch, ss_selection rows)
{
    static const ss_value null;
    const ss_value *variable = call->scalar->ignores_variable ? NULL : call->scalar->column->variable;
    const ss_value *column = ss_batch_find(batch, call->scalar->column);
    if (!column)
        return ss_uniform(variable ? read_variable(call) : &null);
    if (!variable)
        return ss_per_row(column);
    ss_value *results = results_for(call, batch->rows);
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.index[i];
        results[row] = column[row].type == SS_NULL ? *read_variable(call) : column[row];
    }
    return ss_per_row(results);
}

static bool apply(ss_call *call, ss_value *args, ss_value *result);

static bool map_over_list(ss_call *call, ss_value *args, ss_value *result)
{
    ss_value list = args[0];
    ss_value *items = ss_new_array(call->arena, ss_value, list.len);
    ss_check_stack(call->query);
    for (uint32_t i = 0; i < list.len; i++) {
        args[0] = ss_item(&list, i);
        if (!apply(call, args, &items[i]))
            return false;
    }
    *result = ss_array(items, list.len);
    return true;
}

static bool apply(ss_call *call, ss_value *args, ss_value *result)
{
    const ss_function *function = call->function;
    ss_tick(call->query, 1 + call->arg_count);
    *result = SS_NULL_VALUE;
    for (size_t i = 0; (function->flags & SS_STRICT) && i < call->arg_count; i++)
        if (args[i].type == SS_NULL)
            return true;
    if ((function->flags & SS_MAPS_ARRAYS) && ss_is_list(&args[0]))
        return map_over_list(call, args, result);
    uint64_t draw_state = call->query->draw_state;
    if (!function->row(call, args, result))
        return false;
    if (result->type == SS_OBJECT && call->query->origins)
        ss_note_origin(call, args, draw_state, result->object);
    return true;
}

static bool call_by_row(ss_call *call, const ss_batch *batch, ss_selection rows, ss_operand *result)
{
    bool uniform = !(call->function->flags & SS_VOLATILE);
    for (size_t i = 0; i < call->arg_count; i++) {
        if (!ss_evaluate(call->args[i], batch, rows, &call->operands[i]))
            return false;
        uniform &= call->operands[i].mask == 0;
    }
    if (uniform)
        rows = ss_all_rows(&ss_unit_batch);
    ss_value *results = results_for(call, uniform ? 1 : batch->rows);
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.index[i];
        for (size_t arg = 0; arg < call->arg_count; arg++)
            call->row_args[arg] = *ss_at(call->operands[arg], row);
        if (!apply(call, call->row_args, &results[row]))
            return false;
    }
    *result = uniform ? ss_uniform(results) : ss_per_row(results);
    return true;
}

bool ss_evaluate(ss_call *call, const ss_batch *batch, ss_selection rows, ss_operand *result)
{
    ss_tick(call->query, 1);
    if (call->scalar->kind == SS_CONSTANT || rows.count == 0) {
        *result = ss_uniform(&call->scalar->constant);
        return true;
    }
    if (call->scalar->kind == SS_COLUMN) {
        *result = read_column(call, batch, rows);
        return true;
    }
    ss_check_stack(call->query);
    if (call->function->row)
        return call_by_row(call, batch, rows, result);
    ss_value *results = results_for(call, batch->rows);
    *result = ss_per_row(results);
    ss_tick(call->query, rows.count);
    return call->function->batch(call, batch, rows, results);
}

const ss_value *ss_evaluate_column(ss_call *call, const ss_batch *batch)
{
    ss_operand operand;
    if (!ss_evaluate(call, batch, ss_all_rows(batch), &operand))
        return NULL;
    if (operand.mask || batch->rows <= 1)
        return operand.values;
    ss_value value = *operand.values;
    ss_value *column = results_for(call, batch->rows);
    for (uint32_t row = 0; row < batch->rows; row++)
        column[row] = value;
    return column;
}

bool ss_evaluate_once(const ss_scalar *scalar, ss_arena *arena, ss_value *result)
{
    ss_evaluation evaluation = {.arena = arena};
    const ss_value *value = ss_evaluate_column(ss_compile(scalar, &evaluation), &ss_unit_batch);
    if (value)
        *result = *value;
    return value;
}

bool ss_record_call_error(const ss_call *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ss_str cause = ss_vsprintf(&call->query->arena, format, arguments);
    va_end(arguments);
    return ss_record_error(call->query, SS_BAD_QUERY, call->scalar->position, "%s: %s",
                           call->function->doc.name, cause.data);
}
