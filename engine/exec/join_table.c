#include "engine/exec/join_table.h"

#include "engine/core/date.h"
#include "engine/core/number.h"
#include "engine/exec/operator.h"

#define NO_ENTRY UINT32_MAX

void ss_join_keys_init(ss_join_keys *keys, ss_query *query, const ss_join *join)
{
    keys->columns = ss_new_array(&query->arena, const ss_value *, join->left_keys.count);
    ss_builder_init(&keys->converted, query);
}

/* The value that is written exactly so, if there is one. So "3" finds 3, and "03" stays different from both.
 */
static bool spelled_value(ss_str text, ss_value *value)
{
    char again[SS_MAX((size_t)SS_NUMBER_TEXT, (size_t)SS_DATE_TEXT)];
    int64_t integer;
    if (!text.len || !(ss_is_digit(text.data[0]) || text.data[0] == '-')) {
        *value = ss_bool(ss_str_is(text, "true"));
        return value->integer || ss_str_is(text, "false");
    }
    if (text.data[text.len - 1] == 'Z' && ss_parse_date(text, &integer)) {
        *value = ss_date(integer);
        return ss_str_equal(text, (ss_str){again, ss_format_date(again, integer, false)});
    }
    if (!ss_parse_number(text, value))
        return false;
    if (value->type == SS_INT)
        return ss_str_equal(text, (ss_str){again, ss_format_int(again, value->integer)});
    /* As a number "3.0" would be the same key as the text "3". */
    return !ss_double_to_int(value->number, &integer) &&
           ss_str_equal(text, (ss_str){again, ss_format_double(again, value->number)});
}

void ss_join_keys_read(ss_join_keys *keys, const ss_join *join, const ss_names *names, const ss_batch *batch)
{
    ss_batch_columns(batch, names, keys->columns);
    if (!join->text_matches)
        return;
    ss_builder_view(&keys->converted, batch);
    for (size_t i = 0; i < names->count; i++) {
        const ss_value *column = keys->columns[i];
        ss_value *own = NULL, value;
        for (uint32_t row = 0; row < batch->rows; row++) {
            if (column[row].type != SS_STRING || !spelled_value(ss_as_str(&column[row]), &value))
                continue;
            if (!own)
                keys->columns[i] = own = ss_builder_column(&keys->converted, names->items[i]);
            own[row] = value;
        }
        ss_tick(keys->converted.arena.query, batch->rows);
    }
}

void ss_join_table_init(ss_join_table *table, ss_query *query, const ss_join *join)
{
    table->query = query;
    table->join = join;
    ss_join_keys_init(&table->keys, query, join);
    ss_keytable_init(&table->distinct, query, join->left_keys.count);
    ss_rowstore_init(&table->store, query);
    ss_builder_init(&table->out, query);
    table->evaluation.arena = &table->out.arena;
    table->condition = join->condition ? ss_compile(join->condition, &table->evaluation) : NULL;
}

void ss_join_table_clear(ss_join_table *table)
{
    ss_keytable_free(&table->distinct);
    ss_rowstore_clear(&table->store);
    ss_free(table->query, table->last_of_key);
    ss_free(table->query, table->entries);
    table->last_of_key = NULL;
    table->entries = NULL;
    table->key_capacity = table->count = table->capacity = table->listed = 0;
}

void ss_join_table_free(ss_join_table *table)
{
    ss_join_table_clear(table);
    ss_rowstore_free(&table->store);
    ss_builder_free(&table->keys.converted);
    ss_builder_free(&table->out);
}

static void make_room(ss_join_table *table, uint32_t rows)
{
    if (table->count > UINT32_MAX / 2)
        ss_abort(table->query, "a join may hold at most %u rows in memory", UINT32_MAX / 2);
    if (table->count + rows > table->capacity) {
        table->capacity += table->capacity / 2 + rows;
        table->entries = ss_realloc(table->query, table->entries, table->capacity, sizeof(ss_join_entry));
    }
    if (table->distinct.capacity > table->key_capacity) {
        table->key_capacity = table->distinct.capacity;
        table->last_of_key =
            ss_realloc(table->query, table->last_of_key, table->key_capacity, sizeof(uint32_t));
    }
}

void ss_join_table_add(ss_join_table *table, const ss_batch *right)
{
    const ss_join *join = table->join;
    bool keys_suffice = (join->type == SS_JOIN_SEMI || join->type == SS_JOIN_ANTI) && !join->condition;
    uint32_t known = table->distinct.count;
    ss_join_keys_read(&table->keys, join, &join->right_keys, right);
    ss_keytable_add(&table->distinct, table->keys.columns, right->rows, table->ids);
    make_room(table, right->rows);
    ss_rowstore_begin(&table->store, right);
    for (uint32_t row = 0; row < right->rows; row++) {
        uint32_t *last = &table->last_of_key[table->ids[row]];
        bool is_new = table->ids[row] == known;
        if (keys_suffice && !is_new)
            continue;
        uint32_t added = table->count++;
        table->entries[added] = (ss_join_entry){.row = ss_rowstore_add(&table->store, row, (ss_str){0}),
                                                .next = is_new ? added : table->entries[*last].next};
        if (!is_new)
            table->entries[*last].next = added;
        known += is_new;
        *last = added;
    }
}

void ss_join_table_probe(ss_join_table *table, const ss_batch *left)
{
    const ss_names *names = &table->join->left_keys;
    ss_join_keys_read(&table->keys, table->join, names, left);
    ss_keytable_find(&table->distinct, table->keys.columns, left->rows, table->ids);
    for (size_t i = 0; i < names->count; i++)
        for (uint32_t row = 0; row < left->rows; row++)
            if (table->keys.columns[i][row].type == SS_NULL)
                table->ids[row] = SS_NO_SUCH_KEY;
    memset(table->left_matched, 0, left->rows);
    table->left = left;
    table->row = 0;
    table->candidate = NO_ENTRY;
}

/* Pairs of a left row and an entry. A left row that may have to stand alone is followed by NO_ENTRY. */
typedef struct {
    uint32_t count;
    uint16_t rows[SS_BATCH_ROWS];
    uint32_t entries[SS_BATCH_ROWS];
} pairs;

static void add_pair(pairs *list, uint32_t row, uint32_t entry)
{
    list->rows[list->count] = (uint16_t)row;
    list->entries[list->count++] = entry;
}

static void list_candidates(ss_join_table *table, pairs *list)
{
    ss_join_type type = table->join->type;
    bool one_suffices = type == SS_JOIN_SEMI || type == SS_JOIN_ANTI;
    bool may_stand_alone = type != SS_JOIN_INNER && type != SS_JOIN_SEMI;
    list->count = 0;
    while (list->count < SS_BATCH_ROWS - 1 && table->row < table->left->rows) {
        uint32_t id = table->ids[table->row];
        bool has_candidate = id != SS_NO_SUCH_KEY && !(one_suffices && table->left_matched[table->row]);
        if (has_candidate) {
            uint32_t last = table->last_of_key[id];
            table->candidate = table->entries[table->candidate == NO_ENTRY ? last : table->candidate].next;
            add_pair(list, table->row, table->candidate);
            if (table->candidate != last)
                continue;
        }
        if (may_stand_alone && (!has_candidate || table->condition))
            add_pair(list, table->row, NO_ENTRY);
        table->row++;
        table->candidate = NO_ENTRY;
    }
    ss_tick(table->query, SS_BATCH_ROWS);
}

static const ss_batch *put_together(ss_join_table *table, const pairs *list, bool with_right)
{
    const ss_packed_row *rows[SS_BATCH_ROWS];
    ss_builder_gather(&table->out, table->left, list->rows, list->count);
    for (uint32_t i = 0; with_right && i < list->count; i++)
        rows[i] = list->entries[i] == NO_ENTRY ? NULL : table->entries[list->entries[i]].row;
    if (with_right)
        ss_rowstore_unpack(&table->store, rows, list->count, &table->out);
    return &table->out.batch;
}

/* Sets holds[i] for the pairs with an entry that meet the condition. */
static bool test_condition(ss_join_table *table, const pairs *list, bool *holds)
{
    pairs real = {0};
    uint16_t places[SS_BATCH_ROWS], chosen[SS_BATCH_ROWS];
    uint32_t count;
    for (uint32_t i = 0; i < list->count; i++) {
        places[real.count] = (uint16_t)i;
        holds[i] = false;
        if (list->entries[i] != NO_ENTRY)
            add_pair(&real, list->rows[i], list->entries[i]);
    }
    if (!ss_select_rows(table->condition, put_together(table, &real, true), chosen, &count))
        return false;
    for (uint32_t i = 0; i < count; i++)
        holds[places[chosen[i]]] = true;
    return true;
}

const ss_batch *ss_join_table_next(ss_join_table *table)
{
    if (!table->left || table->row == table->left->rows) {
        table->left = NULL;
        return NULL;
    }
    ss_join_type type = table->join->type;
    bool only_left = type == SS_JOIN_SEMI || type == SS_JOIN_ANTI, holds[SS_BATCH_ROWS];
    pairs list;
    list_candidates(table, &list);
    if (table->condition && !test_condition(table, &list, holds))
        return NULL;
    uint32_t candidates = list.count;
    list.count = 0;
    for (uint32_t i = 0; i < candidates; i++) {
        uint32_t row = list.rows[i], entry = list.entries[i];
        bool is_match = entry != NO_ENTRY && (!table->condition || holds[i]);
        bool is_first = !table->left_matched[row];
        if (is_match ? !only_left || (type == SS_JOIN_SEMI && is_first) : entry == NO_ENTRY && is_first)
            add_pair(&list, row, entry);
        table->left_matched[row] |= is_match;
        if (is_match && type == SS_JOIN_FULL)
            table->entries[entry].matched = true;
    }
    return put_together(table, &list, !only_left);
}

const ss_batch *ss_join_table_unmatched(ss_join_table *table)
{
    const ss_packed_row *rows[SS_BATCH_ROWS];
    uint32_t count = 0;
    for (; table->listed < table->count && count < SS_BATCH_ROWS; table->listed++, ss_tick(table->query, 1))
        if (!table->entries[table->listed].matched)
            rows[count++] = table->entries[table->listed].row;
    ss_builder_reset(&table->out);
    table->out.batch.rows = count;
    ss_rowstore_unpack(&table->store, rows, count, &table->out);
    return count ? &table->out.batch : NULL;
}
