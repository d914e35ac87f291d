/* Building and inspecting scalar expressions. */
#include "engine/core/scalar.h"

#include "engine/core/origin.h"

static const ss_scalar *keep(ss_query *query, ss_scalar scalar)
{
    ss_scalar *kept = ss_new(&query->arena, ss_scalar);
    *kept = scalar;
    return kept;
}

const ss_scalar *ss_scalar_constant(ss_query *query, ss_value constant)
{
    return keep(query, (ss_scalar){.kind = SS_CONSTANT, .constant = constant});
}

const ss_scalar *ss_scalar_field(ss_query *query, const ss_name *column)
{
    return keep(query, (ss_scalar){.kind = SS_COLUMN, .column = column, .ignores_variable = true});
}

const ss_scalar *ss_scalar_column(ss_query *query, const ss_name *column)
{
    return keep(query, (ss_scalar){.kind = SS_COLUMN, .column = column});
}

const ss_scalar *ss_scalar_call(ss_query *query, const ss_function *function, ss_scalars args,
                                ss_params options, ss_position position)
{
    const ss_doc *doc = &function->doc;
    bool names_args = function->flags & SS_NAMES_ARGS;
    size_t count = args.count - (names_args ? options.count : 0);
    if (count < function->min_args || count > function->max_args) {
        bool few = count < function->min_args;
        uint32_t bound = few ? function->min_args : function->max_args;
        const char *side = function->min_args == function->max_args ? "" : few ? "at least " : "at most ";
        return ss_fail_at(query, position, "%s: takes %s%u argument%s, found %zu; write %s", doc->name, side,
                          bound, bound == 1 ? "" : "s", count, doc->signature);
    }
    SS_EACH (option, options)
        if (!names_args && (!function->options || !ss_str_among(option->name, function->options)))
            return ss_fail_at(query, position, "%s: has no parameter \"%.*s\"; write %s", doc->name,
                              SS_BRIEF(option->name), doc->signature);
    if ((function->flags & SS_NEEDS_ORIGINS) && !query->origins)
        query->origins = ss_new(&query->arena, ss_origins);
    return keep(query, (ss_scalar){
                           .kind = SS_CALL,
                           .function = function,
                           .args = args,
                           .options = options,
                           .position = position,
                       });
}

void ss_scalar_columns(ss_query *query, const ss_scalar *scalar, ss_names *columns)
{
    ss_check_stack(query);
    ss_tick(query, 1 + columns->count / 32);
    if (scalar->kind == SS_COLUMN && !ss_names_contain(columns, scalar->column))
        ss_push(&query->arena, columns, scalar->column);
    SS_EACH (arg, scalar->args)
        ss_scalar_columns(query, *arg, columns);
}

bool ss_scalar_is_volatile(ss_query *query, const ss_scalar *scalar)
{
    ss_check_stack(query);
    ss_tick(query, 1);
    SS_EACH (arg, scalar->args)
        if (ss_scalar_is_volatile(query, *arg))
            return true;
    return scalar->kind == SS_CALL && (scalar->function->flags & SS_VOLATILE);
}

void ss_put_scalar(ss_buffer *buffer, const ss_scalar *scalar)
{
    ss_check_stack(buffer->query);
    ss_tick(buffer->query, 1);
    if (scalar->kind == SS_COLUMN) {
        ss_put(buffer, scalar->column->text);
    } else if (scalar->kind == SS_CONSTANT) {
        const char *quote = scalar->constant.type == SS_STRING ? "\"" : "";
        ss_put_text(buffer, quote);
        ss_put_value(buffer, &scalar->constant);
        ss_put_text(buffer, quote);
    } else {
        ss_put_format(buffer, "%s(", scalar->function->doc.name);
        SS_EACH (arg, scalar->args) {
            ss_put_text(buffer, arg == scalar->args.items ? "" : ", ");
            ss_put_scalar(buffer, *arg);
        }
        SS_EACH (option, scalar->options)
            ss_put_format(buffer, ", %.*s=\"%.*s\"", SS_FMT(option->name), SS_FMT(option->value));
        ss_put_char(buffer, ')');
    }
}
