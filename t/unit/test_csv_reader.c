/* The CSV reader gives the same rows, or the same error, wherever its text is split. */
#include "engine/format/csv_reader.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

typedef struct {
    ss_query query;
    ss_str text;
    size_t piece;
    ss_buffer rows;
} reading;

static void take_rows(reading *r, ss_csv_reader *reader)
{
    for (ss_csv_row row; !ss_failed(&r->query) && ss_csv_next(reader, &row);) {
        ss_put_format(&r->rows, "%lld", (long long)row.line);
        for (size_t i = 0; i < row.width; i++)
            ss_put_format(&r->rows, " %s=%.*s", row.names[i]->text.data, SS_FMT(row.cells[i]));
        ss_put_char(&r->rows, '/');
    }
}

static void read_in_pieces(void *argument)
{
    reading *r = argument;
    ss_csv_reader *reader = ss_csv_create(&r->query, (ss_csv_dialect){.quotes = true});
    ss_csv_begin(reader, SS_STR("f"));
    for (size_t at = 0; at < r->text.len && !ss_failed(&r->query); at += r->piece) {
        ss_csv_feed(reader, ss_str_slice(r->text, at, SS_MIN(at + r->piece, r->text.len)));
        take_rows(r, reader);
    }
    ss_csv_end(reader);
    take_rows(r, reader);
    ss_put_text(&r->rows, r->query.error.message);
    ss_put_char(&r->rows, '\0');
}

static void expect_in_pieces(ss_str text, size_t piece, const char *expected)
{
    static const ss_policy policy = {.max_memory = 256 << 20};
    reading r = {.text = text, .piece = piece, .rows.query = &r.query};
    assert_true(ss_query_init(&r.query, &policy, NULL));
    ss_task_start(r.query.task, read_in_pieces, &r);
    while (ss_task_run(r.query.task) != SS_TASK_FINISHED)
        ;
    assert_string_equal(r.rows.data, expected);
    ss_query_destroy(&r.query);
}

static void expect(ss_str text, const char *expected)
{
    for (size_t piece = 1; piece <= text.len; piece++)
        expect_in_pieces(text, piece, expected);
}

static void reads_saved_text(void **state)
{
    (void)state;
    expect(SS_STR("\xEF\xBB\xBF"
                  "a;b\r\n;\r\n\"x\r\n\"\"y\"\"\";é\r\n\r\n1,5;\r3;4"),
           "3 a=x\n\"y\" b=é/6 a=1,5 b=/7 a=3 b=4/");
}

static void names_what_is_wrong(void **state)
{
    (void)state;
    expect(SS_STR("a,b\n1,2\n\"3,4\n5,6\n"), "2 a=1 b=2/f, line 3: a quote is never closed");
    expect(SS_STR("a\ncaf\xE9\n"), "f, line 2: the text is not UTF-8; save the file in that encoding");
    expect(SS_STR("a\0,\0b\0\n\0"),
           "f, line 1: the text has a NUL byte; if it is UTF-16, save the file as UTF-8");
}

static void refuses_an_endless_row(void **state)
{
    (void)state;
    static char text[SS_MAX_CSV_ROW + 100];
    memset(text, 'x', sizeof text);
    expect_in_pieces((ss_str){text, sizeof text}, 1 << 16,
                     "f, line 1: the row is longer than 16 MB; is a quote not closed?");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_saved_text),
        cmocka_unit_test(names_what_is_wrong),
        cmocka_unit_test(refuses_an_endless_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
