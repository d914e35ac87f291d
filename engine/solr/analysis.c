/*
 * Solr's field analysis takes one text a request, and answers at length. But most analyzers treat each word
 * between spaces on its own: then only the words not seen before are sent, thousands to a request.
 */
#include "engine/solr/analysis.h"

#include "engine/core/keytable.h"
#include "engine/solr/ask.h"

enum { REQUEST_BYTES = 8192, REQUESTS_AT_ONCE = 8, MAX_REMEMBERED_BYTES = 16 << 20 };

/* Stages, among Lucene's own, that look at nothing beyond one word. */
static const char *const wordwise_stages[] = {
    "*.StandardTokenizer",
    "*.WhitespaceTokenizer",
    "*.LetterTokenizer",
    "*LowerCaseFilter",
    "*.UpperCaseFilter",
    "*.StopFilter",
    "*StemFilter",
    "*.SnowballFilter",
    "*NormalizationFilter",
    "*.ASCIIFoldingFilter",
    "*.EnglishPossessiveFilter",
    "*KeywordMarkerFilter",
    "*.ElisionFilter",
    "*.LengthFilter",
    "*.DecimalDigitFilter",
    "*.StemmerOverrideFilter",
    "*.ApostropheFilter",
};

struct ss_analyzer {
    const ss_shard *shard;
    const ss_field *field;
    bool by_word;       /* a piece is a word, and not a whole text; until Solr's stages say otherwise */
    ss_keytable pieces; /* its arena also holds their terms */
    SS_LIST(ss_values) terms;
};

/* The pieces from `first` up to `end` go in one request. */
typedef struct {
    uint32_t first, end;
} share;

static ss_analyzer *open_analyzer(ss_query *query, ss_str name, ss_position at)
{
    if (!query->collection.len)
        return ss_fail_at(query, at, "analyze: the request's path must name a collection");
    const ss_source *source = ss_open_source(query, query->collection, at);
    const ss_field *field = source ? ss_source_field(query, source, name, at) : NULL;
    if (!field)
        return NULL;
    ss_analyzer *analyzer = ss_new(&query->arena, ss_analyzer);
    *analyzer = (ss_analyzer){.shard = source->members.items[0].first_shard,
                              .field = field,
                              .by_word = field->type == SS_FIELD_TEXT};
    ss_keytable_init(&analyzer->pieces, query, 1);
    return analyzer;
}

static void forget(ss_analyzer *analyzer)
{
    ss_keytable_free(&analyzer->pieces);
    memset(&analyzer->terms, 0, sizeof analyzer->terms);
}

static bool separates_words(char c)
{
    return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

static bool next_piece(const ss_analyzer *analyzer, ss_str *rest, ss_value *piece)
{
    size_t from = 0;
    while (analyzer->by_word && from < rest->len && separates_words(rest->data[from]))
        from++;
    size_t to = analyzer->by_word ? from : rest->len;
    while (to < rest->len && !separates_words(rest->data[to]))
        to++;
    *piece = ss_string(ss_str_slice(*rest, from, to));
    *rest = ss_str_slice(*rest, to, rest->len);
    ss_tick(analyzer->pieces.arena.query, 2 + to / 16);
    return piece->len;
}

static ss_str piece_at(const ss_analyzer *analyzer, uint32_t id)
{
    return ss_as_str(ss_keytable_key(&analyzer->pieces, id));
}

static ss_params request_for(ss_arena *arena, const ss_analyzer *analyzer, share *pieces)
{
    ss_buffer text = {.query = arena->query};
    do {
        if (text.len)
            ss_put_char(&text, ' ');
        ss_put(&text, piece_at(analyzer, pieces->end++));
    } while (analyzer->by_word && pieces->end < analyzer->pieces.count && text.len < REQUEST_BYTES);
    ss_params params = {0};
    ss_params_add(arena, &params, "analysis.fieldname", analyzer->field->name);
    ss_params_add(arena, &params, "analysis.fieldvalue", ss_buffer_finish(&text, arena));
    return params;
}

static bool is_wordwise(ss_str stage)
{
    for (size_t i = 0; i < SS_COUNT(wordwise_stages); i++)
        if (ss_str_glob(ss_str_of(wordwise_stages[i]), stage))
            return ss_str_starts(stage, "org.apache.lucene.analysis.");
    return false;
}

static void remember(ss_analyzer *analyzer, share pieces, const ss_value *tokens)
{
    ss_arena *arena = &analyzer->pieces.arena;
    uint32_t token = 0;
    int64_t next_start = 0;
    for (uint32_t id = pieces.first; id < pieces.end; id++) {
        ss_values terms = {0};
        next_start += (int64_t)ss_str_utf16_length(piece_at(analyzer, id)) + 1;
        for (; token < tokens->len; token++) {
            if (analyzer->by_word && ss_get(&tokens->items[token], "start")->integer >= next_start)
                break;
            ss_push(arena, &terms, ss_string(ss_str_copy(arena, ss_get_text(&tokens->items[token], "text"))));
            ss_tick(arena->query, 4);
        }
        ss_push(arena, &analyzer->terms, terms);
    }
}

/* Clears `by_word` instead, if the analyzer turns out to look beyond a word. */
static bool read_answer(ss_analyzer *analyzer, share pieces, const ss_value *answer)
{
    const ss_value *fields = ss_get(ss_get(answer, "analysis"), "field_names");
    ss_entries stages = ss_entries_of(ss_get(ss_get_str(fields, analyzer->field->name), "index"));
    if (!stages.count || stages.items[stages.count - 1].value.type != SS_ARRAY)
        return ss_fail(analyzer->pieces.arena.query, "analyze: Solr gave no terms for the field %.*s",
                       SS_BRIEF(analyzer->field->name));
    SS_EACH (stage, stages)
        if (analyzer->by_word && !is_wordwise(stage->name))
            return analyzer->by_word = false;
    remember(analyzer, pieces, &stages.items[stages.count - 1].value);
    return true;
}

static bool ask_for_new_pieces(ss_query *query, ss_analyzer *analyzer)
{
    ss_arena scratch = {.query = query};
    bool going = true;
    while (going && analyzer->terms.count < analyzer->pieces.count) {
        share shares[REQUESTS_AT_ONCE];
        ss_params requests[REQUESTS_AT_ONCE];
        size_t count = 0;
        for (uint32_t next = (uint32_t)analyzer->terms.count;
             count < REQUESTS_AT_ONCE && next < analyzer->pieces.count; next = shares[count++].end) {
            shares[count] = (share){next, next};
            requests[count] = request_for(&scratch, analyzer, &shares[count]);
        }
        const ss_value *answers = ss_ask_many(&scratch, analyzer->shard, "analysis/field", requests, count);
        going = answers;
        for (size_t i = 0; going && i < count; i++)
            going = read_answer(analyzer, shares[i], &answers[i]);
        ss_arena_reset(&scratch);
    }
    ss_arena_free(&scratch);
    return going;
}

static bool learn(ss_query *query, ss_analyzer *analyzer, const ss_value *texts, size_t count)
{
    ss_value piece;
    for (size_t i = 0; i < count; i++)
        for (ss_str rest = ss_as_str(&texts[i]); next_piece(analyzer, &rest, &piece);)
            ss_keytable_add_one(&analyzer->pieces, &piece);
    if (ask_for_new_pieces(query, analyzer))
        return true;
    forget(analyzer);
    return !ss_failed(query) && learn(query, analyzer, texts, count);
}

bool ss_analyze(ss_arena *arena, ss_analyzer **analyzer, ss_str field, ss_position at, ss_value *texts,
                size_t count)
{
    if (!*analyzer)
        *analyzer = open_analyzer(arena->query, field, at);
    ss_analyzer *known = *analyzer;
    if (known && known->pieces.arena.size > MAX_REMEMBERED_BYTES)
        forget(known);
    if (!known || !learn(arena->query, known, texts, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        ss_values terms = {0};
        ss_value piece;
        for (ss_str rest = ss_as_str(&texts[i]); next_piece(known, &rest, &piece);) {
            ss_values found = known->terms.items[ss_keytable_find_one(&known->pieces, &piece)];
            SS_EACH (term, found)
                ss_push(arena, &terms, *term);
        }
        texts[i] = ss_array(terms.items, terms.count);
    }
    return true;
}
