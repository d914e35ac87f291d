#pragma once

#include "engine/core/scalar.h"

bool ss_monte_carlo(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results);
