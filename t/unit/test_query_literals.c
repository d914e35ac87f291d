/* Values go into queries as data, and ranges hold exactly the values that the gateway would accept. */
#include "engine/solr/query/escape.h"
#include "engine/solr/query/literal.h"

#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

#define FIELD(kind) (&(const ss_field){.name = SS_STR("f"), .type = (kind), .indexed = true})
#define TEXT(literal) ss_string(SS_STR(literal))
#define FROM(value) ((ss_bound){(value), true})
#define PAST(value) ((ss_bound){(value), false})
#define OPEN ((ss_bound){SS_NULL_VALUE, false})

typedef struct {
    ss_query query;
    ss_buffer out;
} fixture;

static void expect(fixture *f, const char *text)
{
    assert_string_equal(ss_buffer_finish(&f->out, &f->query.arena).data, text);
    f->out = (ss_buffer){.query = &f->query};
}

static void expect_term(fixture *f, ss_field_type type, ss_value value, const char *text)
{
    ss_put_term(&f->out, FIELD(type), &value);
    expect(f, text);
}

static void expect_range(fixture *f, ss_field_type type, ss_bound low, ss_bound high, const char *text)
{
    ss_put_range(&f->out, FIELD(type), low, high);
    expect(f, text);
}

static void terms(void **state)
{
    fixture *f = *state;
    expect_term(f, SS_FIELD_STRING, TEXT("a\" OR ${b}\\"), "f:\"a\\\" OR $\\{b}\\\\\"");
    expect_term(f, SS_FIELD_STRING, ss_int(3), "f:\"3\"");
    expect_term(f, SS_FIELD_STRING, TEXT("\xff"), SS_NO_DOCUMENTS);
    expect_term(f, SS_FIELD_STRING, SS_NULL_VALUE, SS_NO_DOCUMENTS);
    expect_term(f, SS_FIELD_INT, TEXT("-3"), "f:\"-3\"");
    expect_term(f, SS_FIELD_INT, ss_double(2), "f:\"2\"");
    expect_term(f, SS_FIELD_INT, ss_double(2.5), SS_NO_DOCUMENTS);
    expect_term(f, SS_FIELD_INT, ss_int(1LL << 31), SS_NO_DOCUMENTS);
    expect_term(f, SS_FIELD_FLOAT, ss_double(2.9), "f:\"2.9\"");
    expect_term(f, SS_FIELD_FLOAT, ss_double(2.90000001), SS_NO_DOCUMENTS);
    expect_term(f, SS_FIELD_DOUBLE, ss_int(0), "f:[-0.0 TO 0.0]");
    expect_term(f, SS_FIELD_DOUBLE, ss_int((1LL << 53) + 1), SS_NO_DOCUMENTS);
    expect_term(f, SS_FIELD_BOOL, TEXT("maybe"), SS_NO_DOCUMENTS);
    expect_term(f, SS_FIELD_DATE, TEXT("2024-01-05"), "f:\"2024-01-05T00:00:00Z\"");
}

static void integer_ranges(void **state)
{
    fixture *f = *state;
    expect_range(f, SS_FIELD_INT, FROM(ss_double(2.5)), FROM(ss_double(7.5)), "f:[3 TO 7]");
    expect_range(f, SS_FIELD_INT, FROM(ss_double(-7.5)), FROM(ss_double(-2.5)), "f:[-7 TO -3]");
    expect_range(f, SS_FIELD_INT, PAST(ss_int(2)), PAST(ss_double(7)), "f:[3 TO 6]");
    expect_range(f, SS_FIELD_INT, OPEN, FROM(ss_double(1e30)), "f:[* TO 2147483647]");
    expect_range(f, SS_FIELD_INT, PAST(ss_int(INT32_MAX)), OPEN, SS_NO_DOCUMENTS);
    expect_range(f, SS_FIELD_LONG, OPEN, PAST(ss_int(INT64_MIN)), SS_NO_DOCUMENTS);
    expect_range(f, SS_FIELD_LONG, PAST(ss_double(-0x1p63)), PAST(ss_double(0x1p63)),
                 "f:[-9223372036854775807 TO 9223372036854775807]");
    expect_range(f, SS_FIELD_LONG, FROM(ss_double(NAN)), OPEN, SS_NO_DOCUMENTS);
}

static void real_ranges(void **state)
{
    fixture *f = *state;
    expect_range(f, SS_FIELD_FLOAT, OPEN, PAST(ss_double(2.90000001)), "f:[* TO 2.9]");
    expect_range(f, SS_FIELD_FLOAT, PAST(ss_double(2.9)), OPEN, "f:[2.9000003 TO *]");
    expect_range(f, SS_FIELD_FLOAT, FROM(ss_double(1e300)), OPEN, "f:[Infinity TO *]");
    expect_range(f, SS_FIELD_FLOAT, OPEN, FROM(ss_double(1e300)), "f:[* TO 3.4028235E38]");
    expect_range(f, SS_FIELD_DOUBLE, FROM(ss_int(0)), FROM(ss_double(-0.0)), "f:[-0.0 TO 0.0]");
    expect_range(f, SS_FIELD_DOUBLE, FROM(ss_int((1LL << 53) + 1)), OPEN, "f:[9.007199254740994E15 TO *]");
    expect_range(f, SS_FIELD_DOUBLE, PAST(ss_double(INFINITY)), OPEN, SS_NO_DOCUMENTS);
    expect_range(f, SS_FIELD_DOUBLE, OPEN, PAST(ss_double(NAN)), "f:[* TO Infinity]");
}

static void string_ranges(void **state)
{
    fixture *f = *state;
    expect_range(f, SS_FIELD_STRING, PAST(TEXT("a\\")), FROM(TEXT("*")), "f:{\"a\\u005c\" TO \"*\"]");
    expect_range(f, SS_FIELD_STRING, FROM(TEXT("")), FROM(TEXT("")), "f:[* TO \"\\u0000\"}");
    expect_range(f, SS_FIELD_STRING, PAST(TEXT("")), OPEN, "f:[\"\\u0000\" TO *]");
    expect_range(f, SS_FIELD_STRING, OPEN, PAST(TEXT("")), SS_NO_DOCUMENTS);
}

static void patterns(void **state)
{
    fixture *f = *state;
    const ss_wildcards like = {'%', '_', SS_STR("!")};
    ss_put_pattern(&f->out, FIELD(SS_FIELD_STRING), SS_STR("a* b!%_%"), &like);
    expect(f, "f:a\\*\\ b%?*");
    ss_put_pattern(&f->out, FIELD(SS_FIELD_STRING), SS_STR("OR"), &like);
    expect(f, "f:\\OR");
    assert_true(ss_pattern_scans_terms(SS_STR("_a"), &like));
    assert_false(ss_pattern_scans_terms(SS_STR("%"), &like));
    assert_false(ss_pattern_scans_terms(SS_STR("!%a"), &like));
}

static const char *filter(fixture *f, ss_field_type type, size_t count, const ss_value *keys)
{
    return ss_keys_filter(&f->query.arena, FIELD(type), keys, count).data;
}

static void key_lists(void **state)
{
    fixture *f = *state;
    assert_string_equal(filter(f, SS_FIELD_INT, 3, (ss_value[]){TEXT("07"), ss_double(0.5), ss_double(2)}),
                        "{!terms cache=false f=\"f\"}7,2");
    assert_string_equal(filter(f, SS_FIELD_INT, 1, (ss_value[]){TEXT("x")}), "");
    assert_string_equal(filter(f, SS_FIELD_STRING, 1, (ss_value[]){TEXT("")}),
                        "{!terms cache=false f=\"f\"},");
    assert_string_equal(filter(f, SS_FIELD_DOUBLE, 1, (ss_value[]){ss_int(0)}), "{!terms f=\"f\"}0.0,-0.0");

    const char *list = filter(f, SS_FIELD_STRING, 2, (ss_value[]){TEXT("a,b"), TEXT("c")});
    const char *separator = strstr(list, "separator=") + strlen("separator=");
    int len = (int)strcspn(separator, "}");
    assert_string_equal(separator + len, ss_sprintf(&f->query.arena, "}a,b%.*sc", len, separator).data);
    assert_null(memchr(separator, ',', (size_t)len));
}

static void escapes(void **state)
{
    fixture *f = *state;
    assert_true(ss_put_unescaped(&f->out, SS_STR("\\u005f\\n\\\\u0041\\ud83d\\uDE00"), false));
    expect(f, "_n\\u0041😀");
    assert_true(ss_put_unescaped(&f->out, SS_STR("\\n"), true));
    expect(f, "\n");
    const char *const malformed[] = {"a\\", "\\u12", "\\u12g4", "\\ud83dx", "\\ude00"};
    for (size_t i = 0; i < SS_COUNT(malformed); i++)
        assert_false(ss_put_unescaped(&f->out, ss_str_of(malformed[i]), false));
}

/* With fuel that never runs out, nothing here needs the query's task. */
static int begin(void **state)
{
    static const ss_policy policy = {.max_memory = 1 << 20};
    static fixture f;
    *state = &f;
    if (!ss_query_init(&f.query, &policy, NULL))
        return -1;
    f.query.fuel = INT64_MAX;
    f.out = (ss_buffer){.query = &f.query};
    return 0;
}

static int end(void **state)
{
    ss_query_destroy(&((fixture *)*state)->query);
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(terms),         TEST(integer_ranges), TEST(real_ranges),
                                       TEST(string_ranges), TEST(patterns),       TEST(key_lists),
                                       TEST(escapes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
