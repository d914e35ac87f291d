#include "engine/solr/query/fields.h"

#include "engine/core/number.h"
#include "engine/solr/query/escape.h"
#include "engine/solr/query/lexer.h"

#include <ctype.h>

static size_t skip_spaces_and(ss_query *query, ss_str text, size_t at, char also)
{
    for (; at < text.len && (ss_is_space(text.data[at]) || text.data[at] == also); at++)
        ss_tick(query, 1);
    return at;
}

/* From `at` to the next space, comma or colon that is outside quotes and brackets. */
static ss_span item_at(ss_query *query, ss_placed_text list, size_t at)
{
    ss_str text = list.text;
    ss_span item = {list, at, at};
    for (size_t depth = 0; item.to < text.len;) {
        ss_tick(query, 1);
        char c = text.data[item.to];
        if (!depth && (ss_is_space(c) || c == ',' || c == ':'))
            break;
        depth += ss_char_among(c, "([{");
        depth -= depth && ss_char_among(c, ")]}");
        size_t next = ss_char_among(c, "'\"") ? ss_closing_quote(query, text, item.to) : item.to + 1;
        item.to = next ? next : text.len;
    }
    return item;
}

static bool is_computed(ss_str item)
{
    ss_value number;
    return ss_str_has(item, '(') || ss_char_among(item.data[0], "[{$'\"") || ss_parse_number(item, &number) ||
           ss_str_is(item, "_docid_");
}

static bool check_column(ss_query *query, const ss_source *source, ss_span item, ss_scan_column *column)
{
    ss_str text = ss_span_text(item);
    if (!text.len)
        return ss_fail_at(query, ss_span_place(item), "expected a field in \"%.*s\"",
                          SS_BRIEF(item.whole.text));
    *column = (ss_scan_column){.name = ss_intern(query, text)};
    if (ss_str_is(text, "score") || is_computed(text)) {
        column->function = text;
        return ss_str_is(text, "score") ||
               ss_passes_unparsed(query, text.data[0] == '[' ? "a transformer" : "a function", item);
    }
    return (column->field = ss_checked_field(query, source, text, item));
}

static bool is_glob(ss_str text)
{
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (c < 0x80 && !isalnum(c) && !ss_char_among((char)c, "_.-*?"))
            return false;
    }
    return ss_str_has(text, '*') || ss_str_has(text, '?');
}

static void add_pattern(ss_query *query, ss_strs *patterns, ss_str glob)
{
    ss_tick(query, patterns->count);
    SS_EACH (known, *patterns)
        if (ss_str_equal(*known, glob))
            return;
    ss_push(&query->arena, patterns, glob);
}

static bool add_column(ss_query *query, ss_scan_columns *columns, ss_scan_column column, ss_span item)
{
    ss_tick(query, columns->count);
    SS_EACH (known, *columns) {
        if (known->name != column.name)
            continue;
        bool same = column.field ? known->field && ss_str_equal(known->field->name, column.field->name)
                                 : ss_str_equal(known->function, column.function);
        return same || ss_fail_at(query, ss_span_place(item), "fl gives the name \"%.*s\" to two fields",
                                  SS_BRIEF(column.name->text));
    }
    ss_push(&query->arena, columns, column);
    return true;
}

bool ss_check_field_list(ss_query *query, const ss_source *source, ss_placed_text fl,
                         ss_scan_columns *columns, ss_strs *patterns)
{
    ss_str text = fl.text;
    for (size_t at = 0; (at = skip_spaces_and(query, text, at, ',')) < text.len;) {
        ss_span name = item_at(query, fl, at), value = name;
        at = skip_spaces_and(query, text, name.to, ' ');
        if (name.to > name.from && at < text.len && text.data[at] == ':') {
            value = item_at(query, fl, skip_spaces_and(query, text, at + 1, ' '));
            at = value.to;
        }
        ss_scan_column column;
        if (value.from == name.from && is_glob(ss_span_text(name))) {
            add_pattern(query, patterns, ss_span_text(name));
        } else {
            if (!check_column(query, source, value, &column))
                return false;
            column.name = ss_intern(query, ss_span_text(name));
            if (!add_column(query, columns, column, name))
                return false;
        }
        if (columns->count + patterns->count > SS_MAX_COLUMNS)
            return ss_fail_at(query, fl.at, "fl names more than %d fields", SS_MAX_COLUMNS);
    }
    return columns->count || patterns->count || ss_fail_at(query, fl.at, "fl names no field");
}

bool ss_check_sort(ss_query *query, const ss_source *source, ss_placed_text sort, ss_sort_clauses *clauses)
{
    ss_str text = sort.text;
    size_t at = skip_spaces_and(query, text, 0, ',');
    do {
        ss_span by = item_at(query, sort, at);
        ss_span word = item_at(query, sort, skip_spaces_and(query, text, by.to, ' '));
        ss_str direction = ss_span_text(word);
        ss_sort_clause clause = {.descending = ss_str_is_nocase(direction, "desc")};
        if (!check_column(query, source, by, &clause.by))
            return false;
        if (!clause.descending && !ss_str_is_nocase(direction, "asc"))
            return ss_fail_at(query, ss_span_place(word), "sort needs asc or desc after \"%.*s\"",
                              SS_BRIEF(ss_span_text(by)));
        if (clauses->count == SS_MAX_COLUMNS)
            return ss_fail_at(query, sort.at, "sort names more than %d fields", SS_MAX_COLUMNS);
        ss_push(&query->arena, clauses, clause);
        at = skip_spaces_and(query, text, word.to, ',');
    } while (at < text.len);
    return true;
}
