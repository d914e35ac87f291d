/* The one order of values, as comparison, hash and sort key; and numbers and dates as text. */
#include "engine/core/date.h"
#include "engine/core/number.h"
#include "engine/exec/sorter.h"
#include "engine/exec/sortkey.h"

#include <math.h>
#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

static void run_in_query(void **state)
{
    ss_query query;
    ss_policy policy = {.max_memory = 64 << 20};
    assert_true(ss_query_init(&query, &policy, NULL));
    query.draw_state = 1;
    ss_task_start(query.task, *(ss_task_body **)*state, &query);
    while (ss_task_run(query.task) != SS_TASK_FINISHED)
        ;
    assert_false(ss_failed(&query));
    ss_query_destroy(&query);
}

static int sign(int number)
{
    return (number > 0) - (number < 0);
}

static void keys_and_hashes_agree_with_comparison(void *argument)
{
    ss_query *query = argument;
    const ss_value pair[] = {ss_int(1), ss_string(SS_STR("a"))};
    const ss_value values[] = {
        SS_NULL_VALUE,
        ss_bool(false),
        ss_bool(true),
        ss_double(-INFINITY),
        ss_int(INT64_MIN),
        ss_double(-0x1p63),
        ss_int(-(1LL << 53) - 1),
        ss_int(-1),
        ss_double(-0.0),
        ss_int(0),
        ss_double(5e-324),
        ss_double(8),
        ss_int(8),
        ss_double(0x1p53),
        ss_int((1LL << 53) + 1),
        ss_int(INT64_MAX - 1),
        ss_int(INT64_MAX),
        ss_double(0x1p63),
        ss_double(INFINITY),
        ss_double(NAN),
        ss_double(-NAN),
        ss_date(-1),
        ss_date(0),
        ss_string(SS_STR("")),
        ss_string(SS_STR("\0")),
        ss_string(SS_STR("a")),
        ss_string(SS_STR("a\0")),
        ss_string(SS_STR("abcdefghi")),
        ss_string(SS_STR("ｚ")),
        ss_string(SS_STR("😀")),
        ss_array(pair, 0),
        ss_array(pair, 1),
        ss_array(pair, 2),
        ss_vector((const double[]){1}, 1),
        ss_tuple(&(ss_entry){SS_STR("a"), ss_int(1)}, 1),
    };
    const ss_name *name = ss_intern_text(query, "v");
    ss_batch batch = {SS_COUNT(values), 1, &name, (const ss_value *[]){values}};
    ss_sort_keys *keys = ss_new(&query->arena, ss_sort_keys);
    keys->bytes.query = query;
    for (int variant = 0; variant < 4; variant++) {
        ss_sort_key key = {name, variant & 1, variant & 2 ? SS_NULLS_GREATEST : SS_NULLS_LEAST};
        ss_sort_keys_encode(keys, &(ss_order){&key, 1, 1}, &batch);
        for (uint32_t a = 0; a < batch.rows; a++) {
            for (uint32_t b = 0; b < batch.rows; b++) {
                int order = ss_key_compare(&key, &values[a], &values[b]);
                assert_int_equal(sign(ss_str_compare(ss_sort_key_of(keys, a), ss_sort_key_of(keys, b))),
                                 sign(order));
                assert_true(order || ss_value_hash(&values[a], 7) == ss_value_hash(&values[b], 7));
            }
        }
    }
}

/* Texts with long common beginnings and many ties, each with its place in the input. */
static void add_random_batch(ss_sorter *sorter, ss_builder *rows, const ss_order *order, int64_t *place)
{
    static const char letters[] = "aaaaaaaaaaaaaaaaaaaaaaaaaaabaaaaaaaaaaaaaaaaaaaaaac";
    ss_query *query = rows->arena.query;
    ss_builder_reset(rows);
    while (!ss_builder_is_full(rows)) {
        ss_builder_add_row(rows);
        ss_builder_set(rows, order->items[0].name,
                       ss_string((ss_str){letters + ss_draw(query) % 20, ss_draw(query) % 32}));
        ss_builder_set(rows, order->items[1].name, ss_int((*place)++));
    }
    assert_true(ss_sorter_add(sorter, &rows->batch));
}

static void sorts_are_stable(void *argument)
{
    ss_query *query = argument;
    ss_sort_key keys[] = {{.name = ss_intern_text(query, "text"), .descending = true},
                          {.name = ss_intern_text(query, "place")}};
    ss_builder rows;
    ss_builder_init(&rows, query);
    for (int64_t limit = -1; limit < 5000; limit += 1700) {
        ss_sorter *sorter = ss_sorter_create(query, (ss_order){keys, 1, 1}, limit);
        int64_t added = 0, given = 0;
        while (added < 20000)
            add_random_batch(sorter, &rows, &(ss_order){keys, 2, 2}, &added);
        ss_value last[2] = {ss_string(SS_STR("z"))};
        for (const ss_batch *batch; (batch = ss_sorter_next(sorter));) {
            for (uint32_t row = 0; row < batch->rows; row++, given++) {
                ss_value text = ss_batch_column(batch, keys[0].name)[row],
                         place = ss_batch_column(batch, keys[1].name)[row];
                int order = ss_key_compare(&keys[0], &last[0], &text);
                assert_true(order < 0 || (order == 0 && last[1].integer < place.integer));
                last[0] = text;
                last[1] = place;
            }
        }
        assert_int_equal(given, limit < 0 ? added : limit);
        ss_sorter_free(sorter);
    }
}

static void assert_prints(ss_query *query, ss_value value, const char *text)
{
    assert_string_equal(ss_value_text(&query->arena, &value).data, text);
}

static void numbers_print_as_in_java_and_read_back(void *argument)
{
    ss_query *query = argument;
    assert_prints(query, ss_double(3), "3.0");
    assert_prints(query, ss_double(-0.0), "-0.0");
    assert_prints(query, ss_double(0.001), "0.001");
    assert_prints(query, ss_double(0.0001), "1.0E-4");
    assert_prints(query, ss_double(9999999.5), "9999999.5");
    assert_prints(query, ss_double(1e7), "1.0E7");
    assert_prints(query, ss_double(0.1 + 0.2), "0.30000000000000004");
    assert_prints(query, ss_double(ss_widen_float(2.9F)), "2.9");
    for (int i = 0; i < 50000; i++) {
        double digits = (double)(ss_draw(query) >> ss_draw(query) % 64);
        double number = digits / pow(10, (double)(ss_draw(query) % 24));
        char text[SS_NUMBER_TEXT + 1] = {0};
        ss_format_double(text, number);
        assert_true(strtod(text, NULL) == number);
        text[ss_shortest_float(text, (float)number)] = '\0';
        assert_true(ss_widen_float((float)number) == strtod(text, NULL));
    }
}

static void dates_print_as_in_solr_and_read_back(void *argument)
{
    ss_query *query = argument;
    assert_prints(query, ss_date(0), "1970-01-01T00:00:00Z");
    assert_prints(query, ss_date(-1), "1969-12-31T23:59:59.999Z");
    assert_prints(query, ss_date(1709251199250), "2024-02-29T23:59:59.250Z");
    for (int i = 0; i < 50000; i++) {
        int64_t instant = (int64_t)(ss_draw(query) % 300000000000000) - 60000000000000, read = 0;
        char text[SS_DATE_TEXT];
        assert_true(ss_parse_date((ss_str){text, ss_format_date(text, instant, false)}, &read));
        assert_int_equal(read, instant);
    }
}

#define IN_QUERY(body)                                                                                       \
    {                                                                                                        \
        .name = #body, .test_func = run_in_query, .initial_state = &(ss_task_body *)                         \
        {                                                                                                    \
            body                                                                                             \
        }                                                                                                    \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_QUERY(keys_and_hashes_agree_with_comparison),
        IN_QUERY(sorts_are_stable),
        IN_QUERY(numbers_print_as_in_java_and_read_back),
        IN_QUERY(dates_print_as_in_solr_and_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
