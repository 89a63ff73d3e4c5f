#include "analysis/cone_beam/axis.h"

enum {
    COARSE_PARTS = 48, // A quick look blurs over this part of the columns.
    FINEST_BLUR = 3,   // In columns.
    QUICK_VIEWS = 45,
    CLOSE_VIEWS = 360,
    CLOSE_STEPS = 4, // Each way.
};

#define SEARCHED_WIDTH 0.4 // Of the detector, each way from its centre.
#define QUICK_STEP 0.1     // In columns,
#define FINEST_STEP 0.02   // as this is.
#define WORST_MISMATCH 0.6

// Moves the axis to the best of the columns up to `steps` steps each way, and returns its mismatch.
static double search(const Sinogram *sinogram, Guess *best, int steps, double step)
{
    const Guess start = *best;
    double least = INFINITY;
#pragma omp parallel for ordered schedule(dynamic) if (steps > 1)
    for (int i = -steps; i <= steps; i++) {
        Guess tried = start;
        tried.axis += i * step;
        const double mismatch = sinogram_compare(sinogram, tried).whole.mismatch;
#pragma omp ordered
        if (mismatch < least) {
            least = mismatch;
            *best = tried;
        }
    }
    return least;
}

Guess axis_guess(const Sinogram *sinogram, double angles)
{
    const double columns = sinogram->geometry.columns;
    Guess guess = {0.5 * (columns - 1), angles, fmax(columns / COARSE_PARTS, FINEST_BLUR), QUICK_VIEWS};
    double step = guess.blur / 2;
    search(sinogram, &guess, (int)(SEARCHED_WIDTH * columns / step), step);
    while (step > QUICK_STEP) {
        step /= 2;
        search(sinogram, &guess, 1, step);
    }
    return guess;
}

bool axis_find(const Sinogram *sinogram, double *offset_mm, Error *error)
{
    Guess guess = axis_guess(sinogram, 1);
    guess.views = CLOSE_VIEWS;
    double least = sinogram_compare(sinogram, guess).whole.mismatch, step = guess.blur / 2;
    while (step > FINEST_STEP) {
        step /= 2;
        guess.blur = fmax(guess.blur / 2, FINEST_BLUR);
        least = fmin(least, search(sinogram, &guess, CLOSE_STEPS, step));
    }
    if (least >= WORST_MISMATCH)
        return FAIL(error, ERROR_INPUT,
                    "the axis cannot be found: opposite views agree nowhere in rows %d to %d; check the angles and "
                    "detector.axis, or state offset_mm",
                    sinogram->first_row, sinogram->first_row + sinogram->rows - 1);
    *offset_mm = sinogram_offset_mm(sinogram, guess.axis);
    return true;
}
