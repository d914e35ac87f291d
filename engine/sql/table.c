#include "engine/sql/table.h"

#include "engine/solr/ask.h"

const ss_field sql_query_field = {.name = {"_query_", 7}, .type = SS_FIELD_TEXT, .required = true};

ss_sql_type sql_field_type(const ss_field *field)
{
    if (ss_field_is_integer(field))
        return SS_SQL_BIGINT;
    if (ss_field_is_number(field) || field->type == SS_FIELD_VECTOR)
        return SS_SQL_DOUBLE;
    return field->type == SS_FIELD_BOOL   ? SS_SQL_BOOLEAN
           : field->type == SS_FIELD_DATE ? SS_SQL_TIMESTAMP
                                          : SS_SQL_VARCHAR;
}

sql_table *sql_open_table(ss_query *query, ss_str name, ss_position at)
{
    sql_table *table = ss_new(&query->arena, sql_table);
    table->at = at;
    if (!ss_respell_collection(query, &name) || !(table->source = ss_open_source(query, name, at)))
        return NULL;
    table->declared = ss_source_fields(query, table->source);
    return table;
}

const sql_column *sql_field_column(ss_query *query, sql_table *table, const ss_field *field, ss_position at)
{
    ss_tick(query, 1 + table->columns.count / 4);
    SS_EACH (known, table->columns)
        if (ss_str_equal((*known)->field->name, field->name))
            return *known;
    sql_column *column = sql_column_new(query, field->name, sql_field_type(field), sql_field_is_array(field));
    column->table = table;
    column->field = field;
    column->at = at;
    ss_push(&query->arena, &table->columns, column);
    return column;
}

const sql_column *sql_score_column(ss_query *query, sql_table *table)
{
    if (!table->score) {
        sql_column *score = sql_column_new(query, SS_STR("score"), SS_SQL_DOUBLE, false);
        score->table = table;
        table->score = score;
    }
    return table->score;
}

static size_t place_of(ss_query *query, const ss_fields *fields, ss_str name)
{
    size_t place = 0;
    while (place < fields->count && !ss_str_equal(fields->items[place]->name, name))
        place++;
    ss_tick(query, 1 + place / 4);
    return place;
}

static void insert(ss_query *query, ss_fields *fields, size_t place, const ss_field *field)
{
    ss_push(&query->arena, fields, field);
    memmove(fields->items + place + 1, fields->items + place, (fields->count - 1 - place) * sizeof field);
    fields->items[place] = field;
}

static ss_params own_shard_params(ss_arena *arena)
{
    ss_params params = {0};
    ss_params_add(arena, &params, "distrib", SS_STR("false"));
    return params;
}

/* The declared fields, and the dynamic ones that a shard has values for; by name. */
static bool fields_in_use(ss_query *query, const ss_source *source, ss_fields *fields)
{
    ss_arena scratch = {.query = query};
    ss_params params = own_shard_params(&scratch);
    ss_params_add(&scratch, &params, "numTerms", SS_STR("0"));
    ss_params_add(&scratch, &params, "includeIndexFieldFlags", SS_STR("false"));
    const ss_value *answers = ss_ask_shards(&scratch, &source->shards, "admin/luke", &params);
    if (!answers || !ss_refresh_schemas(query, source))
        return false;
    *fields = ss_source_fields(query, source);
    for (size_t shard = 0; shard < source->shards.count; shard++) {
        ss_entries in_use = ss_entries_of(ss_get(&answers[shard], "fields"));
        SS_EACH (entry, in_use) {
            size_t place = 0;
            while (place < fields->count && ss_str_compare(fields->items[place]->name, entry->name) < 0)
                place++;
            ss_tick(query, 1 + place / 4);
            bool is_known = place < fields->count && ss_str_equal(fields->items[place]->name, entry->name);
            const ss_field *field = is_known ? NULL : ss_source_find_field(query, source, entry->name);
            if (field)
                insert(query, fields, place, field);
        }
    }
    ss_arena_free(&scratch);
    return true;
}

/* A field that is new to `ordered` goes behind the one that it follows in this document. */
static void follow_document(ss_query *query, const ss_value *document, const ss_fields *all,
                            ss_fields *ordered)
{
    size_t next = 0;
    ss_entries entries = ss_entries_of(document);
    SS_EACH (entry, entries) {
        size_t known = place_of(query, all, entry->name), place = place_of(query, ordered, entry->name);
        if (place < ordered->count)
            next = place + 1;
        else if (known < all->count)
            insert(query, ordered, next++, all->items[known]);
    }
}

/* A schema keeps no order of its fields, but a document keeps the one that it was written in. */
bool sql_star_fields(ss_query *query, const ss_source *source, ss_fields *fields)
{
    ss_fields all, shown = {0};
    if (!fields_in_use(query, source, &all))
        return false;
    SS_EACH (field, all)
        if (sql_is_readable(*field) && !ss_str_among((*field)->name, "_version_ _root_ _nest_path_ _text_"))
            ss_push(&query->arena, &shown, *field);
    ss_arena scratch = {.query = query};
    ss_params params = own_shard_params(&scratch);
    ss_params_add(&scratch, &params, "q", SS_STR("*:*"));
    ss_params_add(&scratch, &params, "fl", SS_STR("*"));
    ss_params_add(&scratch, &params, "sort", SS_STR("_docid_ asc"));
    ss_params_add(&scratch, &params, "rows", SS_STR("10"));
    const ss_value *answer = ss_ask(&scratch, source->shards.items[0], "select", &params);
    if (!answer)
        return false;
    const ss_value *documents = ss_get(ss_get(answer, "response"), "docs");
    *fields = (ss_fields){0};
    for (uint32_t i = 0; documents->type == SS_ARRAY && i < documents->len; i++)
        follow_document(query, &documents->items[i], &shown, fields);
    SS_EACH (field, shown)
        if (place_of(query, fields, (*field)->name) == fields->count)
            ss_push(&query->arena, fields, *field);
    ss_arena_free(&scratch);
    return true;
}
