#include "engine/core/order.h"

static int compare_with_null(ss_nulls nulls, const ss_value *present)
{
    if (nulls != SS_NULLS_AS_ZERO)
        return nulls == SS_NULLS_LEAST ? 1 : -1;
    ss_value zero = present->type == SS_DATE ? ss_date(0) : ss_int(0);
    return ss_value_compare(present, &zero);
}

int ss_key_compare(const ss_sort_key *key, const ss_value *a, const ss_value *b)
{
    int order;
    if ((a->type == SS_NULL) == (b->type == SS_NULL))
        order = ss_value_compare(a, b);
    else
        order = b->type == SS_NULL ? compare_with_null(key->nulls, a) : -compare_with_null(key->nulls, b);
    return key->descending ? -order : order;
}

bool ss_order_satisfies(const ss_order *have, const ss_order *want)
{
    if (have->count < want->count)
        return false;
    for (size_t i = 0; i < want->count; i++) {
        const ss_sort_key *a = &have->items[i], *b = &want->items[i];
        if (a->name != b->name || a->descending != b->descending || a->nulls != b->nulls)
            return false;
    }
    return true;
}

bool ss_order_groups(const ss_order *order, const ss_names *keys)
{
    SS_EACH (key, *keys) {
        size_t at = 0;
        for (; at < order->count; at++) {
            const ss_sort_key *sorted = &order->items[at];
            if (sorted->nulls == SS_NULLS_AS_ZERO || !ss_names_contain(keys, sorted->name))
                return false;
            if (sorted->name == *key)
                break;
        }
        if (at == order->count)
            return false;
    }
    return true;
}

void ss_put_order(ss_buffer *buffer, const ss_order *order)
{
    SS_EACH (key, *order) {
        ss_put_format(buffer, "%s%s %s", key == order->items ? "" : ", ", key->name->text.data,
                      key->descending ? "desc" : "asc");
        if (key->nulls == SS_NULLS_GREATEST)
            ss_put_text(buffer, key->descending ? " nulls first" : " nulls last");
    }
}
