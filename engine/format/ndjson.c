/* wt=ndjson: a line of JSON for each tuple. The last line is the tuple with EOF, as in Solr's JSON. */
#include "engine/format/json.h"

static void put_line(ss_writer *writer, const ss_value *tuple)
{
    ss_put_json(&writer->out, tuple);
    ss_put_char(&writer->out, '\n');
}

static bool begin(ss_writer *writer)
{
    if (writer->explanation) {
        ss_value first = ss_tuple(&(ss_entry){SS_STR("explanation"), *writer->explanation}, 1);
        put_line(writer, &first);
    }
    return true;
}

static bool put_rows(ss_writer *writer, const ss_batch *batch, uint32_t *row, size_t enough)
{
    ss_put_json_rows(writer, batch, row, enough, '\n');
    return true;
}

const ss_format ss_ndjson_format = {
    .name = "ndjson",
    .content_type = "application/x-ndjson",
    .begin = begin,
    .rows = put_rows,
    .end = put_line,
    .document = put_line,
};
