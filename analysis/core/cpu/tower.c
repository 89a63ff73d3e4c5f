#include "analysis/core/cpu/tower.h"

#include <dnnl.h>
#include <dnnl_debug.h>
#include <omp.h>
#include <string.h>

#include "analysis/core/cpu/cpu.h"

enum { BATCH_BYTES = 512 << 10, BATCH_MOST = 16, RANK = 5 };

// Version 3 made memory descriptors opaque, and dropped the descriptors of operations.
#if DNNL_VERSION_MAJOR >= 3
typedef struct dnnl_memory_desc Layout;
#define layout_destroy dnnl_memory_desc_destroy
#else
typedef dnnl_memory_desc_t Layout;
#define layout_destroy free
#endif
typedef struct dnnl_memory Memory;
typedef struct dnnl_stream Stream;
typedef struct dnnl_primitive Primitive;
typedef struct dnnl_primitive_desc Choice;
typedef struct dnnl_primitive_attr Attributes;
typedef struct dnnl_post_ops PostOps;
DEFINE_AUTO(Layout, layout_destroy)
DEFINE_AUTO(Memory, dnnl_memory_destroy)
DEFINE_AUTO(Stream, dnnl_stream_destroy)
DEFINE_AUTO(Primitive, dnnl_primitive_destroy)
DEFINE_AUTO(Choice, dnnl_primitive_desc_destroy)
DEFINE_AUTO(Attributes, dnnl_primitive_attr_destroy)
DEFINE_AUTO(PostOps, dnnl_post_ops_destroy)

typedef struct {
    Choice *choice;
    Primitive *primitive;
    Memory *weights, *bias;
} PlannedLayer;

typedef struct {
    const Tower *tower;
    dnnl_engine_t engine;
    PlannedLayer layers[TOWER_LAYERS_MOST];
    int batch;
    size_t batch_values, scratchpad_bytes; // The most of any layer.
    CubeSource *source;
    const void *context;
    int count;
    float *outputs;
    dnnl_status_t status; // The first failure.
} Plan;

static void plan_destroy(Plan *plan)
{
    for (int i = 0; i < plan->tower->count; i++) {
        dnnl_memory_destroy(plan->layers[i].weights);
        dnnl_memory_destroy(plan->layers[i].bias);
        dnnl_primitive_destroy(plan->layers[i].primitive);
        dnnl_primitive_desc_destroy(plan->layers[i].choice);
    }
    dnnl_engine_destroy(plan->engine);
    free(plan);
}

DEFINE_AUTO(Plan, plan_destroy)

static bool ok(Plan *plan, dnnl_status_t status)
{
    dnnl_status_t none = dnnl_success;
    if (status != dnnl_success)
        __atomic_compare_exchange_n(&plan->status, &none, status, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return status == dnnl_success;
}

static Layout *layout_create(Plan *plan, int rank, const dnnl_dims_t sizes, dnnl_format_tag_t order)
{
#if DNNL_VERSION_MAJOR >= 3
    Layout *layout = NULL;
    ok(plan, dnnl_memory_desc_create_with_tag(&layout, rank, sizes, dnnl_f32, order));
#else
    Layout *layout = malloc(sizeof *layout);
    ok(plan, layout ? dnnl_memory_desc_init_by_tag(layout, rank, sizes, dnnl_f32, order) : dnnl_out_of_memory);
#endif
    return layout;
}

static Layout *values_layout(Plan *plan, int layer)
{
    const int side = tower_side(plan->tower, layer), channels = layer ? plan->tower->layers[layer - 1].outputs : 1;
    return layout_create(plan, RANK, (dnnl_dims_t){plan->batch, channels, side, side, side}, dnnl_ndhwc);
}

static Layout *weights_layout(Plan *plan, const Convolution *layer, dnnl_format_tag_t order)
{
    return layout_create(
        plan, RANK, (dnnl_dims_t){layer->outputs, layer->inputs, layer->kernel, layer->kernel, layer->kernel}, order);
}

static bool choose_convolution(Plan *plan, int index)
{
    const Convolution *layer = &plan->tower->layers[index];
    AUTO(Layout) from = values_layout(plan, index);
    AUTO(Layout) to = values_layout(plan, index + 1);
    AUTO(Layout) weights = weights_layout(plan, layer, dnnl_format_tag_any);
    AUTO(Layout) bias = layout_create(plan, 1, (dnnl_dims_t){layer->outputs}, dnnl_x);
    AUTO(Attributes) attributes = NULL;
    AUTO(PostOps) after = NULL;
    if (plan->status != dnnl_success || !ok(plan, dnnl_primitive_attr_create(&attributes))
        || !ok(plan, dnnl_post_ops_create(&after))
        || !ok(plan, dnnl_primitive_attr_set_scratchpad_mode(attributes, dnnl_scratchpad_mode_user)))
        return false;
    const dnnl_dims_t strides = {layer->stride, layer->stride, layer->stride}, none = {0};
    Choice **choice = &plan->layers[index].choice;
#if DNNL_VERSION_MAJOR >= 3
    return ok(plan, dnnl_post_ops_append_eltwise(after, dnnl_eltwise_relu, 0, 0))
           && ok(plan, dnnl_primitive_attr_set_post_ops(attributes, after))
           && ok(plan, dnnl_convolution_forward_primitive_desc_create(choice, plan->engine, dnnl_forward_inference,
                                                                      dnnl_convolution_direct, from, weights, bias, to,
                                                                      strides, none, none, none, attributes));
#else
    dnnl_convolution_desc_t operation;
    return ok(plan, dnnl_post_ops_append_eltwise(after, 1, dnnl_eltwise_relu, 0, 0))
           && ok(plan, dnnl_primitive_attr_set_post_ops(attributes, after))
           && ok(plan, dnnl_convolution_forward_desc_init(&operation, dnnl_forward_inference, dnnl_convolution_direct,
                                                          from, weights, bias, to, strides, none, none))
           && ok(plan, dnnl_primitive_desc_create(choice, &operation, attributes, plan->engine, NULL));
#endif
}

static const Layout *chosen(const PlannedLayer *layer, dnnl_query_t what, int index)
{
    return dnnl_primitive_desc_query_md(layer->choice, what, index);
}

// Puts the weights in the order that the chosen kernel wants.
static bool place_weights(Plan *plan, Stream *stream, int index)
{
    const Convolution *layer = &plan->tower->layers[index];
    PlannedLayer *planned = &plan->layers[index];
    const Layout *wanted = chosen(planned, dnnl_query_weights_md, 0);
    AUTO(Layout) stored = weights_layout(plan, layer, dnnl_odhwi);
    AUTO(Memory) from = NULL;
    AUTO(Choice) choice = NULL;
    AUTO(Primitive) reorder = NULL;
    return stored && ok(plan, dnnl_memory_create(&from, stored, plan->engine, layer->weights))
           && ok(plan, dnnl_memory_create(&planned->weights, wanted, plan->engine, DNNL_MEMORY_ALLOCATE))
           && ok(plan, dnnl_memory_create(&planned->bias, chosen(planned, dnnl_query_weights_md, 1), plan->engine,
                                          layer->bias))
           && ok(plan, dnnl_reorder_primitive_desc_create(&choice, stored, plan->engine, wanted, plan->engine, NULL))
           && ok(plan, dnnl_primitive_create(&reorder, choice))
           && ok(plan,
                 dnnl_primitive_execute(reorder, stream, 2,
                                        (dnnl_exec_arg_t[]){{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, planned->weights}}));
}

// oneDNN keeps the kernels that it has generated, so planning a tower again is quick.
static bool plan_layers(Plan *plan)
{
    AUTO(Stream) stream = NULL;
    if (!ok(plan, dnnl_engine_create(&plan->engine, dnnl_cpu, 0))
        || !ok(plan, dnnl_stream_create(&stream, plan->engine, dnnl_stream_default_flags)))
        return false;
    for (int i = 0; i < plan->tower->count; i++) {
        PlannedLayer *layer = &plan->layers[i];
        if (!choose_convolution(plan, i) || !ok(plan, dnnl_primitive_create(&layer->primitive, layer->choice))
            || !place_weights(plan, stream, i))
            return false;
        const size_t bytes = dnnl_memory_desc_get_size(chosen(layer, dnnl_query_scratchpad_md, 0));
        plan->scratchpad_bytes = bytes > plan->scratchpad_bytes ? bytes : plan->scratchpad_bytes;
    }
    return true;
}

static bool run_layer(Plan *plan, Stream *stream, const PlannedLayer *layer, float *from, float *to, void *scratchpad)
{
    AUTO(Memory) source = NULL;
    AUTO(Memory) target = NULL;
    AUTO(Memory) scratch = NULL;
    if (!ok(plan, dnnl_memory_create(&source, chosen(layer, dnnl_query_src_md, 0), plan->engine, from))
        || !ok(plan, dnnl_memory_create(&target, chosen(layer, dnnl_query_dst_md, 0), plan->engine, to))
        || !ok(plan,
               dnnl_memory_create(&scratch, chosen(layer, dnnl_query_scratchpad_md, 0), plan->engine, scratchpad)))
        return false;
    const dnnl_exec_arg_t arguments[] = {{DNNL_ARG_SRC, source},
                                         {DNNL_ARG_WEIGHTS, layer->weights},
                                         {DNNL_ARG_BIAS, layer->bias},
                                         {DNNL_ARG_DST, target},
                                         {DNNL_ARG_SCRATCHPAD, scratch}};
    return ok(plan, dnnl_primitive_execute(layer->primitive, stream, COUNT_OF(arguments), arguments));
}

static void run_batch(const void *context, int index, void *scratch)
{
    Plan *plan = (Plan *)context;
    const Tower *tower = plan->tower;
    float *values[2] = {scratch, (float *)scratch + plan->batch_values};
    const int first = index * plan->batch,
              count = first + plan->batch <= plan->count ? plan->batch : plan->count - first;
    for (int i = 0; i < plan->batch; i++)
        plan->source(plan->context, first + i % count, values[0] + i * tower_values(tower, 0));
    AUTO(Stream) stream = NULL;
    if (!ok(plan, dnnl_stream_create(&stream, plan->engine, dnnl_stream_default_flags)))
        return;
    for (int i = 0; i < tower->count; i++)
        if (!run_layer(plan, stream, &plan->layers[i], values[i % 2], values[(i + 1) % 2],
                       values[1] + plan->batch_values))
            return;
    const size_t outputs = tower_values(tower, tower->count);
    memcpy(plan->outputs + first * outputs, values[tower->count % 2], sizeof(float) * count * outputs);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the threads write the outputs.
bool cpu_tower_run(const Tower *tower, CubeSource *source, const void *context, int count, float *outputs, Error *error)
{
    size_t most_values = 1;
    for (int i = 0; i <= tower->count; i++)
        most_values = tower_values(tower, i) > most_values ? tower_values(tower, i) : most_values;
    const int batch = 1 + clamp_index((int)(BATCH_BYTES / sizeof(float) / most_values) - 1, BATCH_MOST);
    AUTO(Plan) plan = allocate(1, sizeof *plan, error);
    if (!plan)
        return false;
    *plan = (Plan){.tower = tower,
                   .batch = batch,
                   .batch_values = (batch * most_values / VECTOR_FLOATS + 1) * VECTOR_FLOATS,
                   .source = source,
                   .context = context,
                   .count = count,
                   .outputs = outputs};

    // A kernel is planned for as many threads as OpenMP offers at that moment, and here each has one.
    const int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    const bool planned = plan_layers(plan);
    omp_set_num_threads(threads);
    if (planned
        && !cpu_for_each((count + batch - 1) / batch, run_batch, plan,
                         2 * sizeof(float) * plan->batch_values + plan->scratchpad_bytes, error))
        return false;
    return plan->status == dnnl_success
           || FAIL(error, ERROR_SYSTEM, "oneDNN could not run the network: %s", dnnl_status2str(plan->status));
}
