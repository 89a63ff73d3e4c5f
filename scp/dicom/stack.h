// Which images of a series form a stack, and where it lies. Geometry alone orders them; no pixel is read.
#pragma once

#include "scp/dicom/instance.h"

typedef struct {
    const Instance *instance;
    const CtImage *image;
    guint source;     // The instance's place among those that the stack was selected from.
    double height_mm; // Along the stack's normal.
} StackSlice;

// Missing slices, between the heights of the two that are there.
typedef struct {
    double from_mm, to_mm;
    int from_image, to_image;
} StackGap;

// It points into its instances, which must outlive it.
typedef struct {
    GArray *slices; // Of StackSlice, by height, no two at one position. May be empty.
    Vec3 normal;    // Towards the head.
    int images_of_kind[IMAGE_KINDS];
    int rival_images; // Those of other passes over the same region, which were left out.
    bool lossy;

    // With two slices or more:
    double spacing_mm, thickness_mm; // The usual ones; where no thickness is stated, the spacing stands for it.
    double widest_spacing_mm;        // Gaps apart.
    double greatest_thickness_mm;
    GArray *gaps; // Of StackGap.
} Stack;

// Selects the largest set of parallel slices of one size, axial ones before others, and one pass among them.
Stack *stack_select(const GPtrArray *instances);
void stack_destroy(Stack *stack);
DEFINE_AUTO(Stack, stack_destroy)

static inline const StackSlice *stack_slice(const Stack *stack, guint index)
{
    return &g_array_index(stack->slices, StackSlice, index);
}

bool stack_is_axial(const Stack *stack);
double stack_length_mm(const Stack *stack);

// The evenly spaced grid from the first slice to the last; `resampled` tells that its slices are not the stack's.
// Fails for a stack that is no volume of Hounsfield units, or is past the limits on size.
bool stack_grid(const Stack *stack, Grid *grid, bool *resampled, Error *error);
