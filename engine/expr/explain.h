/* What Solr's tools ask about the language itself. Both answers are tuples in the query's arena. */
#pragma once

#include "engine/core/value.h"
#include "engine/expr/syntax.h"

/* For explain=true: the tree of an expression that has been bound, as Solr's Admin UI draws it. */
const ss_value *ss_explain_expression(ss_query *query, const ss_node *root);

/* For action=plugins: each function's name, with what stands for its Java class. */
ss_value ss_list_plugins(ss_query *query);
