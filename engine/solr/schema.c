#include "engine/solr/schema.h"

#include "engine/solr/ask.h"
#include "engine/solr/catalog.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_NAME_BYTES = 512 };

static const struct {
    const char *classes;
    ss_field_type type;
} known_classes[] = {
    {"StrField UUIDField", SS_FIELD_STRING},
    {"TextField SortableTextField", SS_FIELD_TEXT},
    {"BoolField", SS_FIELD_BOOL},
    {"IntPointField TrieIntField", SS_FIELD_INT},
    {"LongPointField TrieLongField", SS_FIELD_LONG},
    {"FloatPointField TrieFloatField", SS_FIELD_FLOAT},
    {"DoublePointField TrieDoubleField", SS_FIELD_DOUBLE},
    {"DatePointField TrieDateField", SS_FIELD_DATE},
    {"DenseVectorField ScalarQuantizedDenseVectorField BinaryQuantizedDenseVectorField", SS_FIELD_VECTOR},
};

static ss_field_type type_of_class(ss_str class)
{
    static const char package[] = "org.apache.solr.schema.";
    for (size_t i = 0; ss_str_starts(class, package) && i < SS_COUNT(known_classes); i++)
        if (ss_str_among(ss_str_slice(class, strlen(package), class.len), known_classes[i].classes))
            return known_classes[i].type;
    return SS_FIELD_OTHER;
}

static ss_field read_field(ss_arena *arena, const ss_entry *about, const ss_value *types)
{
    ss_str flags = ss_get_text(&about->value, "flags");
    ss_tick(arena->query, 8 + types->len / 4);
    return (ss_field){
        .name = ss_str_copy(arena, about->name),
        .type =
            type_of_class(ss_get_text(ss_get_str(types, ss_get_text(&about->value, "type")), "className")),
        .indexed = ss_str_has(flags, 'I'),
        .stored = ss_str_has(flags, 'S'),
        .doc_values = ss_str_has(flags, 'D'),
        .multi_valued = ss_str_has(flags, 'M'),
        .sort_missing_first = ss_str_has(flags, 'f'),
        .sort_missing_last = ss_str_has(flags, 'l'),
        .required = ss_is_true(ss_get(&about->value, "required")),
    };
}

static int by_name(const void *a, const void *b)
{
    return ss_str_compare(((const ss_field *)a)->name, ((const ss_field *)b)->name);
}

static int longest_first(const void *a, const void *b)
{
    return (int)((const ss_field *)b)->name.len - (int)((const ss_field *)a)->name.len;
}

static const ss_schema *read_schema(ss_arena *arena, const ss_shard *shard, const ss_value *answer)
{
    const ss_value *about = ss_get(answer, "schema"), *types = ss_get(about, "types");
    const ss_value *rows = ss_get(ss_get(answer, "index"), "numDocs");
    ss_schema *schema = ss_new(arena, ss_schema);
    schema->unique_key = ss_str_copy(arena, ss_get_text(about, "uniqueKeyField"));
    schema->shard_rows = rows->type == SS_INT ? rows->integer : 0;
    SS_EACH (entry, ss_entries_of(ss_get(about, "fields")))
        ss_push(arena, &schema->fields, read_field(arena, entry, types));
    SS_EACH (entry, ss_entries_of(ss_get(about, "dynamicFields")))
        ss_push(arena, &schema->patterns, read_field(arena, entry, types));
    if (!schema->fields.count)
        return ss_fail(arena->query, "%.*s did not describe its fields", SS_FMT(shard->collection));
    qsort(schema->fields.items, schema->fields.count, sizeof(ss_field), by_name);
    if (schema->patterns.count)
        qsort(schema->patterns.items, schema->patterns.count, sizeof(ss_field), longest_first);
    return schema;
}

static const void *load_schema(ss_arena *arena, const void *shard)
{
    ss_arena scratch = {.query = arena->query};
    ss_params params = {0};
    ss_params_add(&scratch, &params, "show", SS_STR("schema"));
    ss_params_add(&scratch, &params, "numTerms", SS_STR("0"));
    ss_params_add(&scratch, &params, "distrib", SS_STR("false"));
    const ss_value *answer = ss_ask(&scratch, shard, "admin/luke", &params);
    const ss_schema *schema = answer ? read_schema(arena, shard, answer) : NULL;
    ss_arena_free(&scratch);
    return schema;
}

const ss_schema *ss_get_schema(ss_query *query, const ss_shard *shard, bool current)
{
    ss_catalog_request request = {
        .key = ss_sprintf(&query->arena, "schema %.*s %lld", SS_FMT(shard->collection),
                          (long long)shard->created),
        .load = load_schema,
        .argument = shard,
        .cost_factor = 100,
        .least_ms = 2000,
        .most_ms = 5000,
    };
    return ss_catalog_get(query, &request, current);
}

/* Any other character could turn a name into syntax in fl, sort or a facet. */
static bool is_safe_name(ss_str name)
{
    for (size_t i = 0; i < name.len; i++) {
        unsigned char c = (unsigned char)name.data[i];
        if (c < 0x80 && !isalpha(c) && c != '_' && !(i && (isdigit(c) || c == '.' || c == '-')))
            return false;
    }
    return name.len && name.len <= MAX_NAME_BYTES;
}

bool ss_field_has_simple_name(const ss_field *field)
{
    for (size_t i = 0; i < field->name.len; i++)
        if (!isalnum((unsigned char)field->name.data[i]) && field->name.data[i] != '_')
            return false;
    return is_safe_name(field->name) && !ss_str_among(field->name, "true false");
}

const ss_field *ss_schema_find(const ss_schema *schema, ss_str name)
{
    const ss_field *declared = bsearch(&(ss_field){.name = name}, schema->fields.items, schema->fields.count,
                                       sizeof(ss_field), by_name);
    if (declared || !is_safe_name(name))
        return declared;
    SS_EACH (pattern, schema->patterns)
        if (ss_str_glob(pattern->name, name))
            return pattern;
    return NULL;
}
