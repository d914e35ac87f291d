/* termVectors, and the choice of features among a matrix's columns. */
#include "engine/core/keytable.h"
#include "evaluators/clustering/shortlist.h"
#include "evaluators/numeric/sort.h"
#include "evaluators/terms/documents.h"

#include <math.h>

#define NO_COLUMN UINT32_MAX

typedef struct {
    uint32_t column;
    uint32_t documents;     /* that hold it */
    uint32_t last_document; /* counting from 1 */
} term;

typedef struct {
    ss_keytable ids;
    SS_LIST(term) terms;
    SS_LIST(uint32_t) occurrences; /* the terms of each document in turn */
    size_t *ends;                  /* of each document's occurrences */
} vocabulary;

typedef struct {
    int64_t least_length;
    double least_share, most_share;
    ss_str excluded;
} term_filter;

static bool read_filter(ss_call *call, term_filter *filter)
{
    *filter = (term_filter){3, 0.05, 0.5, ss_option_text(call, "exclude", SS_STR(""))};
    if (!ss_option_int(call, "minTermLength", 0, INT32_MAX, &filter->least_length) ||
        !ss_option_number(call, "minDocFreq", &filter->least_share) ||
        !ss_option_number(call, "maxDocFreq", &filter->most_share))
        return false;
    return (filter->least_share >= 0 && filter->least_share <= 1 && filter->most_share >= 0 &&
            filter->most_share <= 1) ||
           ss_call_fail(call, "minDocFreq and maxDocFreq must be shares from 0 to 1");
}

static bool passes(ss_query *query, const term_filter *filter, ss_str text, uint32_t holders,
                   size_t documents)
{
    if (holders < floor((double)documents * filter->least_share) ||
        holders > (double)documents * filter->most_share ||
        (int64_t)ss_str_utf16_length(text) < filter->least_length)
        return false;
    for (ss_str rest = filter->excluded, part; ss_str_split(&rest, ',', &part);) {
        ss_tick(query, 1 + text.len / 16);
        if (part.len && memmem(text.data, text.len, part.data, part.len))
            return false;
    }
    return true;
}

static bool count_document(ss_call *call, vocabulary *v, const ss_value *terms, uint32_t document)
{
    ss_arena *arena = &v->ids.arena;
    if (terms->type != SS_NULL && !ss_is_list(terms))
        return ss_call_fail(call, "terms must be an array in each tuple of argument 1, found %s",
                            ss_value_describe(call->query, terms));
    for (uint32_t i = 0; i < terms->len; i++) {
        ss_value text = ss_item(terms, i);
        if (text.type != SS_STRING)
            return ss_call_fail(call, "the terms in argument 1 must be strings, found %s",
                                ss_value_describe(call->query, &text));
        uint32_t id = ss_keytable_add_one(&v->ids, &text);
        if (id == v->terms.count)
            ss_push(arena, &v->terms, (term){.column = NO_COLUMN});
        v->terms.items[id].documents += v->terms.items[id].last_document != document + 1;
        v->terms.items[id].last_document = document + 1;
        ss_push(arena, &v->occurrences, id);
        ss_tick(call->query, 2);
    }
    v->ends[document] = v->occurrences.count;
    return true;
}

/* The terms that pass the filter, in order. */
static ss_values choose_features(ss_query *query, const vocabulary *v, const term_filter *filter,
                                 size_t documents)
{
    ss_values features = {0};
    SS_TICKING (query, id, v->terms.count) {
        const ss_value *text = ss_keytable_key(&v->ids, (uint32_t)id);
        if (passes(query, filter, ss_as_str(text), v->terms.items[id].documents, documents))
            ss_push(&query->arena, &features, ss_value_copy(&query->arena, text));
    }
    ss_sort_values(query, features.items, features.count);
    return features;
}

/* Gives the features their columns, and returns the weight of each: the rarer, the heavier. */
static double *place_features(ss_query *query, vocabulary *v, ss_values features, ss_matrix *matrix)
{
    double *rarities = ss_new_numbers(&v->ids.arena, features.count);
    ss_entry *frequencies = ss_new_array(&query->arena, ss_entry, features.count);
    SS_TICKING (query, column, features.count) {
        term *t = &v->terms.items[ss_keytable_find_one(&v->ids, &features.items[column])];
        t->column = (uint32_t)column;
        rarities[column] = log((double)(matrix->rows + 1) / (t->documents + 1.0)) + 1;
        frequencies[column] = (ss_entry){ss_as_str(&features.items[column]), ss_int(t->documents)};
    }
    matrix->column_labels = ss_array(features.items, features.count);
    matrix->attributes = ss_tuple_of(&query->arena, {"docFreqs", ss_tuple(frequencies, features.count)});
    return rarities;
}

static void weigh_terms(ss_query *query, const vocabulary *v, const double *rarities, ss_matrix *matrix)
{
    for (size_t row = 0, next = 0; row < matrix->rows; row++) {
        double *cells = memset(matrix->cells + row * matrix->columns, 0, matrix->columns * sizeof(double));
        for (; next < v->ends[row]; next++) {
            uint32_t column = v->terms.items[v->occurrences.items[next]].column;
            if (column != NO_COLUMN)
                cells[column]++;
            ss_tick(query, 1);
        }
        SS_TICKING (query, column, matrix->columns)
            if (cells[column] > 0)
                cells[column] = sqrt(cells[column]) * rarities[column];
    }
}

static bool term_vectors(ss_call *call, const ss_value *args, ss_value *result)
{
    term_filter filter;
    ss_value documents;
    if (!read_filter(call, &filter) || !ss_arg_field_of_tuples(call, args, SS_STR("terms"), &documents))
        return false;
    vocabulary v = {.ends = ss_new_array(call->arena, size_t, documents.len)};
    ss_keytable_init(&v.ids, call->query, 1);
    bool has_terms = false;
    SS_TICKING (call->query, i, documents.len) {
        ss_value terms = ss_item(&documents, i);
        has_terms |= terms.type != SS_NULL;
        if (!count_document(call, &v, &terms, (uint32_t)i))
            return false;
    }
    if (!has_terms)
        return ss_call_fail(call, "the tuples of argument 1 have no field named terms");
    ss_values features = choose_features(call->query, &v, &filter, documents.len);
    ss_matrix *matrix = ss_result_documents(call, args, features.count, result);
    if (!matrix)
        return false;
    weigh_terms(call->query, &v, place_features(call->query, &v, features, matrix), matrix);
    ss_keytable_free(&v.ids);
    return true;
}

static const ss_matrix *arg_features(ss_call *call, const ss_value *args)
{
    const ss_matrix *matrix = ss_as_matrix(&args[0]);
    if (!matrix || matrix->column_labels.type == SS_NULL)
        return ss_call_expected(call, 0, "a matrix with column labels", &args[0]);
    return matrix;
}

static bool top_features(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_matrix *matrix = arg_features(call, args);
    int64_t k;
    if (!matrix || !ss_arg_count_between(call, args, 1, 0, INT32_MAX, &k))
        return false;
    ss_shortlist top = ss_new_shortlist(call->arena, SS_MIN((size_t)k, matrix->columns));
    ss_value *rows = ss_new_array(call->arena, ss_value, matrix->rows);
    SS_TICKING (call->query, row, matrix->rows) {
        /* Counting from the last column gives it the tie. */
        const double *end = matrix->cells + (row + 1) * matrix->columns;
        top.count = 0;
        SS_TICKING (call->query, back, matrix->columns)
            if (*--end > 0)
                ss_shortlist_offer(&top, (ss_candidate){-*end, back});
        ss_shortlist_sort(call->query, &top);
        ss_value *labels = ss_new_array(call->arena, ss_value, top.count);
        SS_TICKING (call->query, i, top.count)
            labels[i] = ss_item(&matrix->column_labels, matrix->columns - 1 - top.items[i].index);
        rows[row] = ss_array(labels, top.count);
    }
    *result = ss_array(rows, matrix->rows);
    return true;
}

static bool feature_select(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_query *query = call->query;
    const ss_matrix *matrix = arg_features(call, args);
    if (!matrix || !ss_is_list(&args[1]))
        return ss_call_expected(call, 1, "an array of labels", &args[1]);
    ss_keytable wanted;
    ss_keytable_init(&wanted, query, 1);
    SS_TICKING (query, i, args[1].len) {
        ss_value label = ss_item(&args[1], i);
        ss_keytable_add_one(&wanted, &label);
    }
    ss_values labels = {0};
    size_t *columns = ss_new_array(&wanted.arena, size_t, matrix->columns);
    SS_TICKING (query, column, matrix->columns) {
        ss_value label = ss_item(&matrix->column_labels, column);
        if (ss_keytable_find_one(&wanted, &label) != SS_NO_SUCH_KEY) {
            columns[labels.count] = column;
            ss_push(&query->arena, &labels, label);
        }
    }
    ss_matrix *selected = ss_result_matrix(call, matrix->rows, labels.count, result);
    selected->row_labels = matrix->row_labels;
    selected->column_labels = ss_array(labels.items, labels.count);
    for (size_t row = 0; row < matrix->rows; row++)
        SS_TICKING (query, i, labels.count)
            selected->cells[row * labels.count + i] = ss_matrix_row(matrix, row).items[columns[i]];
    ss_keytable_free(&wanted);
    return true;
}

#define LABELLED "setColumnLabels(matrix(array(2, 7, 1), array(8, 0, 6)), array(\"ash\", \"elm\", \"oak\"))"

static const ss_function functions[] = {
    {.doc = {"termVectors", "termVectors(tuples, minTermLength=3, minDocFreq=0.05, maxDocFreq=0.5, exclude=)",
             "A matrix of TF-IDF weights, with a row for each tuple and a column for each term in the field "
             "`terms`.",
             "let(d=list(tuple(id=a, terms=array(\"oak\", \"elm\")), tuple(id=b, terms=array(\"elm\", "
             "\"yew\"))), "
             "c=getColumnLabels(termVectors(d)))",
             "[\"oak\", \"yew\"]"},
     .min_args = 1,
     .max_args = 1,
     .options = "minTermLength minDocFreq maxDocFreq exclude",
     .flags = SS_TAKES_TABLES,
     .row = term_vectors},
    {.doc = {"topFeatures", "topFeatures(matrix, k)",
             "For each row, the labels of the k columns with the highest positive values.",
             "topFeatures(" LABELLED ", 2)", "[[\"elm\", \"ash\"], [\"ash\", \"oak\"]]"},
     .min_args = 2,
     .max_args = 2,
     .row = top_features},
    {.doc = {"featureSelect", "featureSelect(matrix, labels)",
             "The columns that have one of the labels, in the matrix's order.",
             "featureSelect(" LABELLED ", array(\"oak\", \"ash\"))", "[[2.0, 1.0], [8.0, 6.0]]"},
     .min_args = 2,
     .max_args = 2,
     .row = feature_select},
};

const ss_family ss_term_vectors_family = SS_FAMILY("Text analysis", functions);
