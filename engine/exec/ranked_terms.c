/*
 * significantTerms() and features(). Solr cuts each shard's terms off before it adds them up, so that a term
 * may be counted on some shards only. Here every shard counts for every term.
 */
#include "engine/core/keytable.h"
#include "engine/core/number.h"
#include "engine/core/sort.h"
#include "engine/exec/operator.h"
#include "engine/plan/terms.h"
#include "engine/solr/terms.h"

#include <inttypes.h>
#include <math.h>

#define INT32_MAX_TEXT SS_STR("2147483647")

typedef struct {
    ss_value text;
    double score;
    int64_t foreground; /* the matches that have it */
    int64_t background; /* all documents that have it */
} term;

typedef struct {
    ss_op base;
    const ss_term_ranking *ranking;
    ss_arena arena, answers;
    ss_keytable texts;
    SS_LIST(term) terms; /* numbered as in `texts` until they are sorted */
    int64_t documents;
    bool ranked;
    size_t sent;
} terms_op;

static bool terms_open(ss_op *op)
{
    terms_op *self = (terms_op *)op;
    self->ranking = op->plan->term_ranking;
    self->arena.query = self->answers.query = op->query;
    ss_keytable_init(&self->texts, op->query, 1);
    return true;
}

static void terms_close(ss_op *op)
{
    terms_op *self = (terms_op *)op;
    ss_keytable_free(&self->texts);
    ss_arena_free(&self->arena);
    ss_arena_free(&self->answers);
}

static term *term_named(terms_op *self, ss_str name)
{
    ss_value text = ss_string(name);
    uint32_t id = ss_keytable_add_one(&self->texts, &text);
    ss_tick(self->base.query, 4);
    if (id == self->terms.count)
        ss_push(&self->arena, &self->terms, (term){.text = *ss_keytable_key(&self->texts, id)});
    return &self->terms.items[id];
}

static int best_first(const void *left, const void *right)
{
    const term *a = left, *b = right;
    return a->score != b->score ? (a->score < b->score) - (a->score > b->score)
                                : ss_str_compare(ss_as_str(&a->text), ss_as_str(&b->text));
}

/* Sorts the first `count` terms, and says how many of them are wanted. */
static size_t keep_best(terms_op *self, size_t count)
{
    ss_sort_items(self->base.query, self->terms.items, count, sizeof(term), best_first);
    return SS_MIN(count, (size_t)self->ranking->limit);
}

static uint32_t entries_of(const ss_value *tuple)
{
    return tuple->type == SS_TUPLE ? tuple->len : 0;
}

/* The enum method needs no docValues, and with so high a minDf it leaves the filter cache alone. */
static bool count_foreground(terms_op *self)
{
    const ss_term_ranking *ranking = self->ranking;
    const ss_param facet[] = {
        {SS_STR("facet"), SS_STR("true")},
        {SS_STR("facet.field"), ranking->field->name},
        {SS_STR("facet.method"), ranking->field->doc_values ? SS_STR("fc") : SS_STR("enum")},
        {SS_STR("facet.enum.cache.minDf"), INT32_MAX_TEXT},
        {SS_STR("facet.limit"), SS_STR("-1")},
        {SS_STR("facet.mincount"), SS_STR("1")},
        {SS_STR("facet.sort"), SS_STR("index")},
        {{0}, {0}},
    };
    const ss_value *answers = ss_ask_about_matches(&self->answers, ranking->source, &ranking->search, facet);
    for (size_t s = 0; answers && s < ranking->source->shards.count; s++) {
        const ss_value *counts =
            ss_get_str(ss_get(ss_get(&answers[s], "facet_counts"), "facet_fields"), ranking->field->name);
        for (uint32_t i = 0; i < entries_of(counts); i++) {
            if ((int64_t)counts->entries[i].name.len < ranking->significant.min_length)
                continue;
            term *found = term_named(self, counts->entries[i].name);
            found->foreground += counts->entries[i].value.integer;
            found->score = (double)found->foreground;
        }
    }
    return answers;
}

/* Solr reckons in 32 bits. */
static double significance(int64_t foreground, int64_t background, int64_t documents)
{
    float rarity = (float)(log((double)((float)(documents + 1) / (float)(background + 1))) + 1);
    return ss_widen_float((float)(log((double)foreground) + 1) * rarity);
}

static bool is_within_limits(const ss_term_ranking *ranking, int64_t doc_freq, int64_t documents)
{
    float least = (float)ranking->significant.min_doc_freq, most = (float)ranking->significant.max_doc_freq;
    float count = (float)doc_freq, share = count / (float)SS_MAX(documents, 1);
    return doc_freq && (least < 1 ? share : count) >= least && (most < 1 ? share : count) <= most;
}

/* Scores `count` terms from `first` on, and moves those within the limits to follow the *kept best. */
static bool count_background(terms_op *self, size_t first, size_t count, size_t *kept)
{
    const ss_term_ranking *ranking = self->ranking;
    ss_arena_reset(&self->answers);
    ss_value *texts = ss_new_array(&self->answers, ss_value, count);
    for (size_t i = 0; i < count; i++)
        texts[i] = self->terms.items[first + i].text;
    const ss_shard_counts *shards =
        ss_count_documents(&self->answers, ranking->source, ranking->field, texts, count);
    for (size_t i = 0; shards && i < count; i++) {
        term counted = self->terms.items[first + i];
        bool wanted = false;
        self->documents = 0;
        for (size_t s = 0; s < ranking->source->shards.count; s++) {
            self->documents += shards[s].documents;
            counted.background += shards[s].counts[i];
            wanted |= is_within_limits(ranking, shards[s].counts[i], shards[s].documents);
        }
        ss_tick(self->base.query, 4);
        counted.score = significance(counted.foreground, counted.background, self->documents);
        if (wanted)
            self->terms.items[(*kept)++] = counted;
    }
    return shards;
}

/*
 * A term scores best if only matches have it. Up to the square root of the number of documents, that best
 * score grows with the foreground, so the long tail of rare terms need seldom be looked up.
 */
static bool rest_cannot_win(const terms_op *self, int64_t foreground, size_t kept)
{
    return kept && kept == (size_t)self->ranking->limit && foreground <= self->documents / (foreground + 1) &&
           significance(foreground, foreground, self->documents) < self->terms.items[kept - 1].score;
}

static bool rank_significant(terms_op *self)
{
    if (!count_foreground(self))
        return false;
    (void)keep_best(self, self->terms.count);
    size_t kept = 0;
    for (size_t first = 0; first < self->terms.count; first += SS_TERMS_AT_ONCE) {
        if (rest_cannot_win(self, self->terms.items[first].foreground, kept))
            break;
        if (!count_background(self, first, SS_MIN(self->terms.count - first, SS_TERMS_AT_ONCE), &kept))
            return false;
        if (kept >= (size_t)self->ranking->limit)
            kept = keep_best(self, kept);
    }
    self->terms.count = keep_best(self, kept);
    return true;
}

/* The score is the sum of each shard's information gain, which is NaN where no match has the term. */
static bool rank_features(terms_op *self)
{
    const ss_term_ranking *ranking = self->ranking;
    const ss_param gain[] = {
        {SS_STR("fq"), SS_STR("{!igain}")},
        {SS_STR("field"), ranking->field->name},
        {SS_STR("outcome"), ranking->features.outcome->name},
        {SS_STR("positiveLabel"), ss_sprintf(&self->arena, "%" PRId64, ranking->features.positive_label)},
        {SS_STR("numTerms"), INT32_MAX_TEXT},
        {{0}, {0}},
    };
    const ss_value *answers = ss_ask_about_matches(&self->answers, ranking->source, &ranking->search, gain);
    for (size_t s = 0; answers && s < ranking->source->shards.count; s++) {
        const ss_value *gains = ss_get(&answers[s], "featuredTerms"),
                       *counts = ss_get(&answers[s], "docFreq");
        self->documents += ss_get(&answers[s], "numDocs")->integer;
        for (uint32_t i = 0; i < entries_of(counts); i++)
            if (counts->entries[i].value.type == SS_INT && counts->entries[i].value.integer)
                term_named(self, counts->entries[i].name)->foreground += counts->entries[i].value.integer;
        for (uint32_t i = 0; i < entries_of(gains); i++)
            if (gains->entries[i].value.type == SS_DOUBLE && !isnan(gains->entries[i].value.number))
                term_named(self, gains->entries[i].name)->score += gains->entries[i].value.number;
    }
    self->terms.count = keep_best(self, self->terms.count);
    return answers;
}

static void set(terms_op *self, const char *name, ss_value value)
{
    ss_builder_set(&self->base.out, ss_intern_text(self->base.query, name), value);
}

static void describe_significant(terms_op *self, const term *best)
{
    set(self, "term", best->text);
    set(self, "score", ss_double(best->score));
    set(self, "foreground", ss_int(best->foreground));
    set(self, "background", ss_int(best->background));
}

static void describe_feature(terms_op *self, const term *best)
{
    ss_str name = self->ranking->features.set;
    set(self, "id", ss_string(ss_sprintf(&self->base.out.arena, "%.*s_%zu", SS_FMT(name), self->sent)));
    set(self, "index_i", ss_int((int64_t)self->sent));
    set(self, "term_s", best->text);
    set(self, "score_f", ss_double(best->score));
    set(self, "featureSet_s", ss_string(name));
    set(self, "idf_d", ss_double(log((double)self->documents / (double)(best->foreground + 1))));
}

static const ss_batch *terms_next(ss_op *op)
{
    terms_op *self = (terms_op *)op;
    bool is_features = op->plan->kind == SS_PLAN_FEATURES;
    if (!self->ranked && !(is_features ? rank_features : rank_significant)(self))
        return NULL;
    self->ranked = true;
    ss_builder_reset(&op->out);
    while (self->sent < self->terms.count && !ss_builder_is_full(&op->out)) {
        ss_tick(op->query, 16);
        ss_builder_add_row(&op->out);
        (is_features ? describe_feature : describe_significant)(self, &self->terms.items[self->sent++]);
    }
    return op->out.batch.rows ? &op->out.batch : NULL;
}

const ss_op_class ss_ranked_terms_op = {
    .size = sizeof(terms_op), .open = terms_open, .next = terms_next, .close = terms_close};
