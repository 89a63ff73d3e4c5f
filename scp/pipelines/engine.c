#include "scp/pipelines/engine.h"

#include "analysis/core/backend.h"
#include "scp/pipelines/analysis.h"

struct Engine {
    Backend *backend;
    EngineSettings settings;
    GHashTable *models; // By their Analysis.
    GThread *starter;
    Error failure; // Of the start.
};

static Engine *engine_new(const EngineSettings *settings)
{
    Engine *engine = g_new0(Engine, 1);
    engine->settings = (EngineSettings){settings->backend, g_strdup(settings->lung_model)};
    engine->models = g_hash_table_new(NULL, NULL);
    return engine;
}

// Loads the first model too, unless that is done.
static Backend *open_backend(Engine *engine)
{
    const void *first;
    return engine_model(engine, analysis_at(0), &first, &engine->failure)
               ? backend_open(&engine->settings.backend, &engine->failure)
               : NULL;
}

// What is slow about opening a GPU is done once in a process, so the thread that awaits the engine finds it done.
static void *warm_up(void *engine)
{
    backend_close(open_backend(engine));
    return NULL;
}

Engine *engine_start(const EngineSettings *settings)
{
    Engine *engine = engine_new(settings);
    engine->starter = g_thread_new("engine", warm_up, engine);
    return engine;
}

bool engine_await(Engine *engine, Error *error)
{
    g_clear_pointer(&engine->starter, g_thread_join);
    if (!engine->backend && !engine->failure.kind)
        engine->backend = open_backend(engine);
    if (!engine->backend)
        *error = engine->failure;
    return engine->backend != NULL;
}

Engine *engine_create(const EngineSettings *settings, Error *error)
{
    AUTO(Engine) engine = engine_new(settings);
    return engine_await(engine, error) ? STEAL(engine) : NULL;
}

void engine_destroy(Engine *engine)
{
    if (!engine)
        return;
    g_clear_pointer(&engine->starter, g_thread_join);
    for (size_t i = 0; analysis_at(i); i++)
        if (g_hash_table_contains(engine->models, analysis_at(i)))
            analysis_at(i)->model_destroy(g_hash_table_lookup(engine->models, analysis_at(i)));
    g_hash_table_unref(engine->models);
    g_clear_pointer(&engine->backend, backend_close);
    g_free(engine->settings.lung_model);
    g_free(engine);
}

const Backend *engine_backend(const Engine *engine)
{
    return engine->backend;
}

BackendSettings engine_backend_settings(const Engine *engine)
{
    BackendSettings settings = engine->settings.backend;
    settings.choice = engine->backend->host_memory ? BACKEND_CPU : BACKEND_CUDA;
    return settings;
}

bool engine_model(Engine *engine, const Analysis *analysis, const void **model, Error *error)
{
    *model = g_hash_table_lookup(engine->models, analysis);
    if (*model || !analysis->model_load)
        return true;
    void *loaded = analysis->model_load(&engine->settings, error);
    if (loaded)
        g_hash_table_insert(engine->models, (void *)analysis, loaded);
    *model = loaded;
    return loaded != NULL;
}
