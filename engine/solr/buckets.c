/* Decodes nested facet buckets into rows as they arrive. */
#include "engine/core/date.h"
#include "engine/solr/answer.h"
#include "engine/solr/read.h"

/* What a key of a bucket or a facet means. The values from FIRST_METRIC on are metrics. */
enum { UNSEEN, VAL, COUNT, BY, DOUBTS, MISSING, BUCKETS, IGNORED, FIRST_METRIC };

static const char *const key_names[IGNORED] = {
    [VAL] = "val",       [COUNT] = "count",     [BY] = "by",
    [DOUBTS] = "doubts", [MISSING] = "missing", [BUCKETS] = "buckets"};

/* Level 0 is the bucket of all matches, and level n a bucket of the nth key. */
typedef struct {
    ss_javabin_list bucket; /* the bucket's entries */
    ss_javabin_list facet;  /* those of its facet, once entered */
    ss_javabin_list list;   /* that facet's buckets, once entered */
    ss_value key;
    ss_arena arena; /* of the key */
    bool has_listed;
} level;

struct ss_bucket_reader {
    ss_query *query;
    const ss_bucket_read *read;
    ss_arena arena;
    ss_fetch *fetch;
    ss_answer answer;
    level *levels;
    size_t depth;
    ss_value **columns; /* the keys, the count, the metrics */
    bool begun, done, doubts_are_pending;
};

ss_bucket_reader *ss_buckets_open(ss_query *query, const ss_bucket_read *read)
{
    ss_bucket_reader *reader = ss_alloc(query, 1, sizeof *reader);
    *reader = (ss_bucket_reader){
        .query = query, .read = read, .arena = {.query = query}, .doubts_are_pending = read->has_doubts};
    reader->levels = ss_new_array(&reader->arena, level, read->keys.count + 1);
    for (size_t i = 0; i <= read->keys.count; i++)
        reader->levels[i].arena.query = query;
    reader->columns = ss_new_array(&reader->arena, ss_value *, read->keys.count + 1 + read->metrics.count);
    ss_params params = ss_with_key_filters(&reader->arena, read->params, &read->key_filters);
    reader->fetch = ss_fetch_open(query, read->shard, "select", &params);
    return reader;
}

void ss_buckets_close(ss_bucket_reader *reader)
{
    if (!reader)
        return;
    ss_fetch_close(reader->fetch);
    ss_javabin_free(&reader->answer.in);
    for (size_t i = 0; i <= reader->read->keys.count; i++)
        ss_arena_free(&reader->levels[i].arena);
    ss_arena_free(&reader->arena);
    ss_free(reader->query, reader);
}

static uint32_t read_meaning(ss_bucket_reader *reader, uint8_t tag)
{
    ss_javabin_key *key = ss_javabin_read_key(&reader->answer.in, tag);
    if (key->meaning != UNSEEN)
        return key->meaning;
    for (key->meaning = VAL; key->meaning < IGNORED; key->meaning++)
        if (ss_str_is(key->text, key_names[key->meaning]))
            return key->meaning;
    SS_EACH (metric, reader->read->metrics)
        if (ss_str_equal(metric->key, key->text))
            key->meaning = FIRST_METRIC + (uint32_t)(metric - reader->read->metrics.items);
    return key->meaning;
}

/* The key of a range is its text, "[from,to)". */
static ss_value start_of_range(const ss_field *field, ss_str range)
{
    ss_str from = {0};
    ss_value start = SS_NULL_VALUE;
    int64_t instant;
    range = ss_str_slice(range, range.len > 0, range.len);
    ss_str_split(&range, ',', &from);
    if (field->type == SS_FIELD_DATE && ss_parse_date(from, &instant))
        return ss_date(instant);
    ss_parse_number(from, &start);
    return start;
}

/* Facets compute with doubles, and some methods spell a boolean key out. */
static ss_value as_field_type(const ss_field *field, ss_value value)
{
    if (!field)
        return value;
    if (field->type == SS_FIELD_BOOL && value.type == SS_STRING)
        return ss_bool(value.len && (value.text[0] | 0x20) == 't');
    if (field->type != SS_FIELD_STRING && value.type == SS_STRING)
        return start_of_range(field, ss_as_str(&value));
    if (value.type != SS_DOUBLE || field->type == SS_FIELD_DOUBLE)
        return value;
    if (field->type == SS_FIELD_FLOAT)
        return ss_double(ss_widen_float((float)value.number));
    if (field->type == SS_FIELD_BOOL)
        return ss_bool(value.number != 0);
    int64_t integer;
    return ss_double_to_int(value.number, &integer) ? ss_int(integer) : value;
}

static void fail_inexact(ss_bucket_reader *reader)
{
    ss_refuse(reader->query, SS_INEXACT, SS_NOWHERE, "the shards cannot compute this exactly");
}

static void check_total(ss_bucket_reader *reader, const ss_value *count)
{
    if (count->type != SS_INT)
        ss_javabin_fail(&reader->answer.in);
    else if (count->integer > reader->read->max_matches)
        fail_inexact(reader);
    /* With no match Solr computes no facet. */
    reader->doubts_are_pending &= count->integer != 0;
}

static void check_doubts(ss_bucket_reader *reader, const ss_value *doubts)
{
    const ss_value *count = ss_get(doubts, "count");
    reader->doubts_are_pending = count->type != SS_INT || count->integer != 0;
}

static void read_entry(ss_bucket_reader *reader, ss_builder *out, uint8_t tag)
{
    const ss_bucket_read *read = reader->read;
    ss_javabin *in = &reader->answer.in;
    level *at = &reader->levels[reader->depth];
    bool innermost = reader->depth == read->keys.count;
    uint32_t meaning = read_meaning(reader, tag);
    if (meaning == BY && !innermost) {
        at->facet = ss_javabin_map(in, ss_javabin_byte(in));
        at->has_listed = false;
        return;
    }
    ss_value value = ss_javabin_value(in, innermost ? &out->arena : &at->arena);
    ss_value **results = reader->columns + read->keys.count;
    if (meaning == VAL && reader->depth)
        at->key = as_field_type(read->keys.items[reader->depth - 1].field, value);
    else if (meaning == DOUBTS)
        check_doubts(reader, &value);
    else if (meaning == COUNT && !reader->depth)
        check_total(reader, &value);
    if (innermost && meaning == COUNT)
        results[0][out->batch.rows] = value;
    else if (innermost && meaning >= FIRST_METRIC)
        results[1 + meaning - FIRST_METRIC][out->batch.rows] =
            as_field_type(read->metrics.items[meaning - FIRST_METRIC].field, value);
}

static void enter_bucket(ss_bucket_reader *reader, ss_builder *out, size_t depth, uint8_t tag)
{
    const ss_bucket_read *read = reader->read;
    level *at = &reader->levels[reader->depth = depth];
    at->bucket = ss_javabin_map(&reader->answer.in, tag);
    at->key = SS_NULL_VALUE;
    if (depth < read->keys.count)
        ss_arena_reset(&at->arena);
    for (size_t i = 0; depth == read->keys.count && i <= read->metrics.count; i++)
        reader->columns[depth + i][out->batch.rows] = SS_NULL_VALUE;
}

static void read_facet_entry(ss_bucket_reader *reader, ss_builder *out, uint8_t tag)
{
    ss_javabin *in = &reader->answer.in;
    level *at = &reader->levels[reader->depth];
    uint32_t meaning = read_meaning(reader, tag);
    if (meaning == BUCKETS) {
        at->list = ss_javabin_array(in, ss_javabin_byte(in));
        at->has_listed = true;
    } else if (meaning != MISSING) {
        ss_javabin_value(in, &at->arena);
    } else if (at->has_listed) {
        ss_javabin_fail(in); /* the rows would be out of order */
    } else {
        enter_bucket(reader, out, reader->depth + 1, ss_javabin_byte(in));
    }
}

static void add_row(ss_bucket_reader *reader, ss_builder *out)
{
    size_t keys = reader->read->keys.count;
    const ss_value *count = &reader->columns[keys][out->batch.rows];
    if (reader->doubts_are_pending)
        fail_inexact(reader);
    else if (count->type != SS_INT)
        ss_javabin_fail(&reader->answer.in);
    if (count->integer == 0)
        return;
    for (size_t i = 1; i <= keys; i++) {
        const ss_value *key = &reader->levels[i].key;
        reader->columns[i - 1][out->batch.rows] = i == keys ? *key : ss_value_copy(&out->arena, key);
    }
    out->batch.rows++;
}

static void step(ss_bucket_reader *reader, ss_builder *out)
{
    ss_javabin *in = &reader->answer.in;
    level *at = &reader->levels[reader->depth];
    uint8_t tag;
    if (reader->depth == reader->read->keys.count) {
        while (ss_javabin_next(in, &at->bucket, &tag))
            read_entry(reader, out, tag);
        add_row(reader, out);
    } else if (ss_javabin_next(in, &at->list, &tag)) {
        enter_bucket(reader, out, reader->depth + 1, tag);
        return;
    } else if (ss_javabin_next(in, &at->facet, &tag)) {
        read_facet_entry(reader, out, tag);
        return;
    } else if (ss_javabin_next(in, &at->bucket, &tag)) {
        read_entry(reader, out, tag);
        return;
    }
    reader->done = !reader->depth;
    reader->depth -= !reader->done;
}

static void begin_batch(ss_bucket_reader *reader, ss_builder *out)
{
    ss_value **column = reader->columns;
    SS_EACH (key, reader->read->keys)
        *column++ = ss_builder_column(out, key->name);
    *column++ = ss_builder_column(out, reader->read->count);
    SS_EACH (metric, reader->read->metrics)
        *column++ = ss_builder_column(out, metric->name);
}

bool ss_buckets_read(ss_bucket_reader *reader, ss_builder *out)
{
    ss_builder_reset(out);
    if (reader->done)
        return true;
    begin_batch(reader, out);
    if (!reader->begun) {
        reader->begun = true;
        if (!ss_answer_seek(&reader->answer, &reader->arena, reader->fetch, "facets"))
            return false;
        enter_bucket(reader, out, 0, ss_javabin_byte(&reader->answer.in));
    }
    while (!reader->done && !ss_builder_is_full(out) && !ss_failed(reader->query)) {
        step(reader, out);
        ss_tick(reader->query, 2);
    }
    if (reader->done && reader->doubts_are_pending)
        fail_inexact(reader);
    return !ss_failed(reader->query) && (!reader->done || ss_answer_finish(&reader->answer));
}
