#include "evaluators/terms/documents.h"

bool ss_arg_field_of_tuples(ss_call *call, const ss_value *args, ss_str field, ss_value *values)
{
    return ss_arg_column(call, args, 0, field, values) &&
           (values->len || ss_call_fail(call, "argument 1 has no tuples"));
}

ss_matrix *ss_result_documents(ss_call *call, const ss_value *args, size_t columns, ss_value *result)
{
    ss_arena *arena = &call->query->arena;
    ss_value ids;
    if (!ss_arg_field_of_tuples(call, args, SS_STR("id"), &ids))
        return NULL;
    ss_matrix *matrix = ss_result_matrix(call, ids.len, columns, result);
    ss_value *labels = ss_new_array(arena, ss_value, ids.len);
    SS_TICKING (call->query, i, ids.len) {
        ss_value id = ss_item(&ids, i);
        labels[i] = ss_string(ss_str_copy(arena, ss_value_text(call->arena, &id)));
        if (id.type != SS_NULL)
            matrix->row_labels = ss_array(labels, ids.len);
    }
    return matrix;
}
