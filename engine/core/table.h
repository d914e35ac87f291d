/*
 * A whole stream, held by column: what let() binds to a variable. Reading the variable gives an array of
 * tuples, which is built on first use. Only a function with SS_TAKES_TABLES is handed the table itself.
 */
#pragma once

#include "engine/core/batch.h"

typedef struct ss_table ss_table;

/* It lives as long as the query. */
ss_table *ss_table_create(ss_query *query);

/* Copies the rows. */
void ss_table_add(ss_table *table, const ss_batch *batch);

/* Instead of rows: a whole column, borrowed, and as long as any other. False if the name is taken. */
bool ss_table_lend(ss_table *table, const ss_name *name, ss_value list);

/* No row may be added after this. */
ss_value ss_table_value(ss_table *table);

/* NULL if `value` is no table. */
const ss_table *ss_as_table(const ss_value *value);

uint32_t ss_table_rows(const ss_table *table);

/* Without a copy: a vector if every row has a number of one type there, else an array with nulls in place. */
ss_value ss_table_column(const ss_table *table, const ss_name *name);

/* The array of tuples if `value` is a table, and otherwise `value`. */
const ss_value *ss_without_table(const ss_value *value);

/* Begins a batch with the rows from `first` on: none at the end. */
void ss_table_read(const ss_table *table, uint32_t first, ss_builder *out);
