/* Writing dates by a pattern of Java's DateTimeFormatter, as timeseries() labels its buckets. */
#pragma once

#include "engine/expr/bind.h"

/* The text of a column's dates, in UTC. NULL if `pattern` is none. */
const ss_scalar *ss_bind_date_format(ss_binding *call, const ss_name *column, const ss_node *pattern);
