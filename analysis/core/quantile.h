// Order statistics.
#pragma once

// The value that `share` of the values lie below. Reorders them; there is at least one.
float quantile(float *values, int count, double share);
