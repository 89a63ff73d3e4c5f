#include "scp/pipelines/engine.h"

#include "scp/pipelines/analysis.h"

struct Engine {
    Backend *backend;
    GPtrArray *models; // In the order of the analyses.
};

Engine *engine_create(const EngineSettings *settings, Error *error)
{
    AUTO(Engine) engine = g_new0(Engine, 1);
    engine->models = g_ptr_array_new();
    for (size_t i = 0; analysis_at(i); i++) {
        void *model = analysis_at(i)->model_load(settings, error);
        if (!model)
            return NULL;
        g_ptr_array_add(engine->models, model);
    }
    engine->backend = backend_open(&settings->backend, error);
    return engine->backend ? STEAL(engine) : NULL;
}

void engine_destroy(Engine *engine)
{
    if (!engine)
        return;
    for (guint i = 0; i < engine->models->len; i++)
        analysis_at(i)->model_destroy(engine->models->pdata[i]);
    g_ptr_array_unref(engine->models);
    g_clear_pointer(&engine->backend, backend_close);
    g_free(engine);
}

const Backend *engine_backend(const Engine *engine)
{
    return engine->backend;
}

const void *engine_model(const Engine *engine, const Analysis *analysis)
{
    guint i = 0;
    while (analysis_at(i) != analysis)
        i++;
    return engine->models->pdata[i];
}
