#include "engine/format/format.h"

static const ss_format *const formats[] = {
    &ss_json_format, &ss_ndjson_format, &ss_javabin_format, &ss_xml_format, &ss_csv_format,
};

const ss_format *ss_find_format(ss_query *query, ss_str name)
{
    ss_nearest nearest = {.wrong = name};
    for (size_t i = 0; i < SS_COUNT(formats); i++) {
        if (ss_str_is(name, formats[i]->name))
            return formats[i];
        ss_nearest_offer(&nearest, ss_str_of(formats[i]->name));
    }
    return ss_fail(query, "unknown format wt=\"%.*s\"%s", SS_BRIEF(name), ss_nearest_hint(query, &nearest));
}
