#include "tests/support/towers.h"

#include "tests/support/backends.h"
#include "tests/support/check.h"

Tower *test_tower(uint32_t seed)
{
    Tower *tower = malloc(sizeof *tower);
    *tower = (Tower){
        4,
        {{1, 6, 3, 1, NULL, NULL}, {6, 16, 3, 2, NULL, NULL}, {16, 32, 3, 1, NULL, NULL}, {32, 20, 3, 1, NULL, NULL}}};
    for (Convolution *layer = tower->layers; layer < tower->layers + tower->count; layer++) {
        const size_t inputs = convolution_inputs(layer);
        layer->weights = calloc(inputs * layer->outputs, sizeof(float));
        layer->bias = calloc(layer->outputs, sizeof(float));
        for (size_t i = 0; i < inputs * layer->outputs; i++)
            layer->weights[i] = (float)((test_random(&seed) - 0.5) * 5 / sqrt((double)inputs));
        for (int i = 0; i < layer->outputs; i++)
            layer->bias[i] = (float)(test_random(&seed) - 0.5);
    }
    return tower;
}

void test_tower_destroy(Tower *tower)
{
    for (int i = 0; i < tower->count; i++) {
        free(tower->layers[i].weights);
        free(tower->layers[i].bias);
    }
    free(tower);
}

// Frees `values`.
static float *convolve(const Tower *tower, int index, float *values)
{
    const Convolution *layer = &tower->layers[index];
    const int from = tower_side(tower, index), to = tower_side(tower, index + 1), k = layer->kernel,
              stride = layer->stride;
    float *outputs = calloc(tower_values(tower, index + 1), sizeof(float));
    for (int i = 0; i < to * to * to * layer->outputs; i++) {
        const int output = i % layer->outputs, voxel = i / layer->outputs;
        double sum = layer->bias[output];
        for (int j = 0; j < k * k * k * layer->inputs; j++) {
            const int tap = j / layer->inputs;
            const size_t at =
                voxel_offset(int3_of(from, from, from), voxel % to * stride + tap % k,
                             voxel / to % to * stride + tap / k % k, voxel / to / to * stride + tap / k / k);
            sum += (double)layer->weights[output * convolution_inputs(layer) + j]
                   * values[at * layer->inputs + j % layer->inputs];
        }
        outputs[i] = (float)fmax(sum, 0);
    }
    free(values);
    return outputs;
}

static float *describe_plainly(const Tower *tower, const Volume *scan, View view)
{
    const int side = tower_side(tower, 0);
    float *values = calloc(tower_values(tower, 0), sizeof(float));
    for (int i = 0; i < side * side * side; i++) {
        int step[3] = {i % side - side / 2, i / side % side - side / 2, i / side / side - side / 2};
        for (int axis = 0; axis < 3; axis++)
            step[axis] *= view.mirrors >> axis & 1 ? -1 : 1;
        values[i] = patch_value(scan->f32[voxel_offset_clamped(volume_size(scan), view.site.x + step[0],
                                                               view.site.y + step[1], view.site.z + step[2])]);
    }
    for (int layer = 0; layer < tower->count; layer++)
        values = convolve(tower, layer, values);
    return values;
}

void assert_views_follow_the_definition(const Backend *backend, int count)
{
    AUTO(Tower) tower = test_tower(1);
    AUTO(Volume) scan = test_noise(31, 23, 17, VOXEL_F32, -1100, 700, 2);
    AUTO(Volume) near = test_bring(backend, scan);
    const size_t width = tower_values(tower, tower->count);
    AUTO_FREE View *views = calloc(count, sizeof *views);
    AUTO_FREE float *features = calloc(count * width, sizeof *features);
    for (int i = 0; i < count; i++)
        views[i] = (View){{i * 7 % 31, i * 5 % 23, i * 3 % 17}, i % 8};
    Error error = {0};
    assert_ok(backend->lung->describe_views(backend, near, views, count, tower, features, &error), error);
    double total = 0;
    for (int i = 0; i < count; i++) {
        AUTO_FREE float *expected = describe_plainly(tower, scan, views[i]);
        for (size_t f = 0; f < width; f++) {
            assert_near(features[i * width + f], expected[f], 1e-4);
            total += expected[f];
        }
    }
    assert_true(total > count);
}
