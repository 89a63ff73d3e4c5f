#include "analysis/core/quantile.h"

// Hoare's selection.
float quantile(float *values, int count, double share)
{
    const int rank = (int)(share * (count - 1) + 0.5);
    for (int low = 0, high = count - 1; low < high;) {
        const float pivot = values[rank];
        int up = low, down = high;
        while (up <= down) {
            while (values[up] < pivot)
                up++;
            while (values[down] > pivot)
                down--;
            if (up <= down) {
                const float swapped = values[up];
                values[up++] = values[down];
                values[down--] = swapped;
            }
        }
        if (down < rank)
            low = up;
        if (rank < up)
            high = down;
    }
    return values[rank];
}
