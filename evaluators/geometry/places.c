/* latlonVectors: the places of documents as a matrix. */
#include "engine/core/number.h"
#include "evaluators/terms/documents.h"

static bool read_place(const ss_value *value, double *place)
{
    if (value->type != SS_STRING)
        return false;
    ss_str rest = ss_as_str(value), part;
    for (size_t i = 0; i < 2; i++) {
        ss_value number;
        if (!ss_str_split(&rest, ',', &part) || !ss_parse_number(ss_str_trim(part), &number))
            return false;
        place[i] = ss_as_double(&number);
    }
    return !ss_str_split(&rest, ',', &part);
}

static bool latlon_vectors(ss_call *call, const ss_value *args, ss_value *result)
{
    static const ss_value labels[] = {SS_STRING_CONSTANT("lat"), SS_STRING_CONSTANT("lon")};
    ss_str field = ss_option_text(call, "field", (ss_str){0});
    ss_value places;
    if (!field.len)
        return ss_call_fail(call, "the parameter field is missing");
    if (!ss_arg_field_of_tuples(call, args, field, &places))
        return false;
    ss_matrix *matrix = ss_result_documents(call, args, 2, result);
    if (!matrix)
        return false;
    matrix->column_labels = ss_array(labels, 2);
    for (size_t row = 0; row < matrix->rows; row++) {
        ss_value place = ss_item(&places, row);
        if (!read_place(&place, matrix->cells + 2 * row))
            return ss_call_fail(
                call,
                "%.*s must be \"latitude,longitude\" in each tuple of argument 1, found %s at index %zu",
                SS_BRIEF(field), ss_value_describe(call->query, &place), row);
        ss_tick(call->query, 5);
    }
    return true;
}

static const ss_function functions[] = {
    {.doc = {"latlonVectors", "latlonVectors(tuples, field=)",
             "A matrix of the latitudes and longitudes in a field, with the ids as its row labels.",
             "let(t=list(tuple(id=paris, at=\"48.86,2.35\")), m=latlonVectors(t, field=at))",
             "[[48.86, 2.35]]"},
     .min_args = 1,
     .max_args = 1,
     .options = "field",
     .flags = SS_TAKES_TABLES,
     .row = latlon_vectors},
};

const ss_family ss_places_family = SS_FAMILY("Geometry", functions);
