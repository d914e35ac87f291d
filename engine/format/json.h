/* JSON text, for the formats that are made of it. */
#pragma once

#include "engine/format/format.h"

/* Writes rows as ss_format.rows does, each as an object on one line, with `after` behind it. */
void ss_put_json_rows(ss_writer *writer, const ss_batch *batch, uint32_t *row, size_t enough, char after);
