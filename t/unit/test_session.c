/* Whole sessions over answers that arrive in pieces, cut off or damaged, and under every budget. */
#include "t/unit/memory_solr.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { ROWS = 40 };

static const char *const pipeline = "sort(hashJoin(" WIDE_EXPORT ",hashed=rollup(" WIDE_EXPORT
                                    ",over=country,count(*),max(customer)),on=country),by=\"amount desc\")";

/* The answer up to its closing tuple, whose time varies. */
static char *rows_of(char *answer)
{
    char *closing = strstr(answer, "{\"EOF\"");
    assert_non_null(closing);
    *closing = '\0';
    return answer;
}

static void assert_fails_with(char *answer, const char *cause)
{
    assert_non_null(strstr(answer, "{\"EXCEPTION\":"));
    assert_non_null(strstr(answer, cause));
    free(answer);
}

static void assert_same_rows(char *answer, const char *expected)
{
    assert_string_equal(rows_of(answer), expected);
    free(answer);
}

static void forget_cluster(memory_solr *solr)
{
    ss_catalog_destroy(solr->catalog);
    solr->catalog = ss_catalog_create();
}

static void rows_do_not_depend_on_where_answers_are_split(void **unused)
{
    (void)unused;
    memory_solr solr;
    memory_solr_init(&solr, WIDE_BY_ID, ROWS);
    char *whole = rows_of(memory_solr_ask(&solr, WIDE_EXPORT));
    assert_non_null(strstr(whole, "[{\"id\":\"s00000000\","));
    assert_non_null(strstr(whole, "{\"id\":\"s00000039\","));
    solr.hesitates = true;
    for (solr.piece_size = 1; solr.piece_size < 130; solr.piece_size++) {
        forget_cluster(&solr);
        assert_same_rows(memory_solr_ask(&solr, WIDE_EXPORT), whole);
    }
    free(whole);
    memory_solr_free(&solr);
}

static void an_answer_that_ends_at_any_byte_is_an_error(void **unused)
{
    (void)unused;
    memory_solr solr;
    memory_solr_init(&solr, WIDE_BY_ID, ROWS);
    while (solr.exports[2].len--)
        assert_fails_with(memory_solr_ask(&solr, WIDE_EXPORT), "s2 of sales");
    memory_solr_free(&solr);
}

static void a_damaged_answer_still_ends_the_stream(void **unused)
{
    (void)unused;
    static const unsigned char damages[] = {0x00, 0x0B, 0x0C, 0x0D, 0x0F, 0x15, 0x3F, 0x9F, 0xE0, 0xFF};
    memory_solr solr;
    memory_solr_init(&solr, WIDE_BY_ID, ROWS / 4);
    bytes *answers[] = {&solr.cluster, &solr.schema, &solr.exports[0]};
    for (size_t i = 0; i < SS_COUNT(answers); i++) {
        for (size_t at = 0; at < answers[i]->len; at++) {
            char sound = answers[i]->data[at];
            answers[i]->data[at] = (char)damages[at % SS_COUNT(damages)];
            forget_cluster(&solr);
            char *answer = memory_solr_ask(&solr, pipeline);
            assert_non_null(strstr(answer, "\"EOF\":true"));
            free(answer);
            answers[i]->data[at] = sound;
        }
    }
    memory_solr_free(&solr);
}

static void every_budget_gives_the_rows_or_names_the_limit(void **unused)
{
    (void)unused;
    memory_solr solr;
    memory_solr_init(&solr, WIDE_BY_ID, ROWS);
    char *whole = rows_of(memory_solr_ask(&solr, pipeline));
    char *answer = NULL;
    for (solr.policy.max_memory = 0;; solr.policy.max_memory += 1500) {
        forget_cluster(&solr);
        answer = memory_solr_ask(&solr, pipeline);
        if (!strstr(answer, "EXCEPTION"))
            break;
        assert_fails_with(answer, "solrstream_max_memory");
    }
    assert_in_range(solr.policy.max_memory, 1, 2 << 20);
    assert_same_rows(answer, whole);
    free(whole);
    memory_solr_free(&solr);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_do_not_depend_on_where_answers_are_split),
        cmocka_unit_test(an_answer_that_ends_at_any_byte_is_an_error),
        cmocka_unit_test(a_damaged_answer_still_ends_the_stream),
        cmocka_unit_test(every_budget_gives_the_rows_or_names_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
