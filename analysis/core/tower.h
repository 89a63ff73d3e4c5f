// A stack of 3-D convolutions that turns a cube of voxels into a vector.
#pragma once

#include <stddef.h>

enum { TOWER_LAYERS_MOST = 12, TOWER_CHANNELS_MOST = 256, TOWER_SIDE_MOST = 33 };

// Without padding, and followed by max(0, x).
typedef struct {
    int inputs, outputs; // Channels.
    int kernel, stride;
    float *weights; // [output][z][y][x][input]
    float *bias;
} Convolution;

// The first layer has one input, and the last leaves one voxel. Values are laid out as [z][y][x][channel].
typedef struct {
    int count;
    Convolution layers[TOWER_LAYERS_MOST];
} Tower;

// The side of the cube that goes into a layer; for `count`, 1.
static inline int tower_side(const Tower *tower, int layer)
{
    int side = 1;
    for (int i = tower->count - 1; i >= layer; i--)
        side = (side - 1) * tower->layers[i].stride + tower->layers[i].kernel;
    return side;
}

// How many values go into a layer; for `count`, how many come out of the tower.
static inline size_t tower_values(const Tower *tower, int layer)
{
    const size_t side = tower_side(tower, layer);
    return side * side * side * (layer ? tower->layers[layer - 1].outputs : 1);
}

static inline size_t convolution_inputs(const Convolution *layer)
{
    return (size_t)layer->kernel * layer->kernel * layer->kernel * layer->inputs;
}
