#include "conformance/engines/plugin.h"

#include "conformance/engines/kernel.h"
#include "conformance/outputs.h"
#include "conformance/text.h"
#include "model/fpmode.h"
#include "model/system.h"
#include "ref/interpreter.h"

#include <dlfcn.h>

struct library {
    const char *path, *option;
    const lks_plugin *plugin; /* once it is loaded, which it then stays */
    atomic_bool is_prompt;
};

struct instance {
    struct arena arena;
    struct setup setup;
    struct delegation delegation;
    lks_ref *ref;
    struct kernel *kernels; /* by node id */
    bool took_any;
};

static lks_status check_plugin(const lks_plugin *plugin, const char *option, lks_error *err)
{
    if (!plugin)
        return FAIL(err, LKS_INVALID, "the plug-in refuses the option '%s'", option);
    if (plugin->version != LKS_PLUGIN_VERSION)
        return FAIL(err, LKS_INVALID,
                    "the plug-in has version %d, and this Lockstep takes %d; set .version to "
                    "LKS_PLUGIN_VERSION and compile it against this Lockstep's header",
                    plugin->version, LKS_PLUGIN_VERSION);
    if (!plugin->name || !plugin->takes || !plugin->run)
        return FAIL(err, LKS_INVALID, "a plug-in must set name, takes and run");
    return LKS_OK;
}

static lks_status plugin_start(const struct subject *subject, lks_error *err)
{
    struct library *library = subject->state;
    if (library->plugin)
        return LKS_OK;
    /* A library that is linked with -ffast-math changes the mode as it loads. */
    fenv_t mode = fpmode_enter();
    void *handle = dlopen(library->path, RTLD_NOW | RTLD_LOCAL);
    fpmode_leave(&mode);
    if (!handle)
        return FAIL(err, LKS_INVALID, "%s", dlerror());
    const lks_plugin *(*entry)(const char *option) = dlsym(handle, "lockstep_plugin");
    if (!entry)
        return FAIL(err, LKS_INVALID,
                    "it defines no lockstep_plugin, which lockstep/plugin.h declares");
    const lks_plugin *plugin = entry(library->option);
    TRY(check_plugin(plugin, library->option, err));
    if (plugin->arithmetic)
        TRY(arithmetic_declare(&subject->foreign->arithmetic, plugin->arithmetic, err));
    TEXT_ADD(subject->foreign->description, "%s", plugin->name);
    library->plugin = plugin;
    return LKS_OK;
}

static void plugin_close(void *opened)
{
    struct instance *instance = opened;
    const lks_plugin *plugin = instance->delegation.plugin;
    for (int n = 0; instance->kernels && n < instance->setup.model->node_count; n++)
        if (instance->kernels[n].packed && plugin->release)
            plugin->release(instance->kernels[n].packed);
    lks_ref_free(instance->ref);
    arena_free(&instance->arena);
    memory_free(instance);
}

static lks_status plugin_open(const struct subject *subject, const struct setup *setup,
                              void **opened, lks_error *err)
{
    struct library *library = subject->state;
    TRY(plugin_start(subject, err));
    struct instance *instance = memory_alloc(nullptr, 1, sizeof *instance, err);
    if (!instance)
        return error_status(err);
    *instance = (struct instance){.setup = *setup,
                                  .delegation = {library->plugin, &instance->setup,
                                                 &library->is_prompt, .side = GUARD_START}};
    if (ARENA_NEW(&instance->arena, instance->kernels, setup->model->node_count, err) != LKS_OK ||
        lks_ref_create(setup->model, setup->max_memory, &instance->ref, err) != LKS_OK) {
        plugin_close(instance);
        return error_status(err);
    }
    *opened = instance;
    return LKS_OK;
}

static lks_status evaluate(void *user, struct frame *frame, const struct node *node, lks_error *err)
{
    struct instance *instance = user;
    struct kernel *kernel = &instance->kernels[node->id];
    bool taken;
    lks_status status = kernel_offer(&instance->delegation, frame, node, kernel, &taken, err);
    instance->took_any |= taken;
    if (status != LKS_OK || taken)
        return status;
    double start = system_now_ms();
    TRY(frame_run(frame, node, err));
    kernel->report = (struct node_report){NODE_FALLBACK, .ms = system_now_ms() - start};
    return LKS_OK;
}

static lks_status plugin_run(void *opened, const lks_tensor *inputs, lks_tensor *outputs,
                             int poison, const lks_run_options *options, lks_error *err)
{
    struct instance *instance = opened;
    struct delegation *delegation = &instance->delegation;
    struct observer observer = {.user = instance, .evaluate = evaluate};
    int count = instance->setup.model->graph.output_count;
    delegation->poison = poison;
    delegation->side = delegation->side == GUARD_END ? GUARD_START : GUARD_END;
    struct arena arena = {0};
    lks_tensor *results;
    lks_status status = ARENA_NEW(&arena, results, count, err);
    if (status == LKS_OK)
        status = ref_run(instance->ref, inputs, results, options, &observer, err);
    if (status == LKS_OK && !instance->took_any) {
        tensors_free(results, count);
        status = FAIL(err, LKS_UNSUPPORTED, "the plug-in takes none of the nodes");
    }
    if (status == LKS_OK)
        outputs_replace(results, outputs, count);
    arena_free(&arena);
    return status;
}

static struct node_report plugin_node_report(void *opened, const struct node *node)
{
    return ((const struct instance *)opened)->kernels[node->id].report;
}

lks_status plugin_subject(const char *path, const char *option, struct arena *arena,
                          struct subject *subject, lks_error *err)
{
    struct library *library;
    TRY(ARENA_NEW(arena, library, 1, err));
    *library = (struct library){path, option};
    subject->state = library;
    subject->foreign->by_node = true;
    subject->foreign->start = plugin_start;
    subject->open = plugin_open;
    subject->run = plugin_run;
    subject->close = plugin_close;
    subject->node_report = plugin_node_report;
    return LKS_OK;
}
