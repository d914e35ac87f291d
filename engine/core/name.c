#include "engine/core/name.h"

#include "engine/core/keytable.h"

/* Longer names are compared by their beginnings. */
enum { COMPARED_BYTES = 64 };

struct ss_name_table {
    ss_keytable texts;
    SS_LIST(ss_name *) by_id;
};

const ss_name *ss_intern(ss_query *query, ss_str text)
{
    if (!query->names) {
        ss_name_table *fresh = ss_new(&query->arena, ss_name_table);
        ss_keytable_init(&fresh->texts, query, 1);
        query->names = fresh;
    }
    ss_name_table *table = query->names;
    ss_value key = ss_string(text);
    uint32_t id = ss_keytable_add_one(&table->texts, &key);
    if (id == table->by_id.count) {
        ss_name *name = ss_new(&query->arena, ss_name);
        name->text = ss_str_copy(&query->arena, text);
        ss_push(&query->arena, &table->by_id, name);
    }
    return table->by_id.items[id];
}

const ss_name *ss_find_name(ss_query *query, ss_str text)
{
    ss_value key = ss_string(text);
    uint32_t id = query->names ? ss_keytable_find_one(&query->names->texts, &key) : SS_NO_SUCH_KEY;
    return id == SS_NO_SUCH_KEY ? NULL : query->names->by_id.items[id];
}

const ss_name *ss_hidden_name(ss_query *query, ss_str label)
{
    ss_name *name = ss_new(&query->arena, ss_name);
    *name = (ss_name){.text = ss_str_copy(&query->arena, label), .hidden = true};
    return name;
}

void ss_bind_variable(const ss_name *name, const ss_value *value)
{
    ((ss_name *)name)->variable = value;
}

bool ss_names_contain(const ss_names *names, const ss_name *name)
{
    SS_EACH (other, *names)
        if (*other == name)
            return true;
    return false;
}

/* Edits from `a` to `b`, ignoring case. Swapping two neighbours is one edit. */
static size_t edit_distance(ss_str a, ss_str b)
{
    uint8_t cost[COMPARED_BYTES + 1][COMPARED_BYTES + 1];
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            int differs = !ss_str_equal_nocase(ss_str_slice(a, i - 1, i), ss_str_slice(b, j - 1, j));
            int best = SS_MIN(SS_MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                best = SS_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a.len][b.len];
}

void ss_nearest_offer(ss_nearest *nearest, ss_str known)
{
    size_t distance =
        edit_distance(ss_str_clip(nearest->wrong, COMPARED_BYTES), ss_str_clip(known, COMPARED_BYTES));
    if (!nearest->best.len || distance < nearest->distance) {
        nearest->best = known;
        nearest->distance = distance;
    }
}

const char *ss_nearest_hint(ss_query *query, const ss_nearest *nearest)
{
    if (!nearest->best.len)
        return "";
    return ss_sprintf(&query->arena, "; the nearest is \"%.*s\"", SS_BRIEF(nearest->best)).data;
}
