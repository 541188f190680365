#include "conformance/generator/catalog.h"

#include "conformance/generator/grid.h"
#include "model/integers.h"

#include <string.h>
#include <xxhash.h>

#define FULL_PER_QUICK 10

#define CASES(family) extern const struct sweep family##_sweeps[];
#include "cases.h"
#undef CASES

static const struct sweep *const families[] = {
#define CASES(family) family##_sweeps,
#include "cases.h"
#undef CASES
};

uint64_t case_seed(const char *name)
{
    return XXH3_64bits(name, strlen(name));
}

/* Element `index` of a seeded permutation of 0 to size - 1: a Feistel network, walked until in
 * range. */
static int64_t permuted(uint64_t seed, int64_t size, int64_t index)
{
    int half = 1;
    while ((uint64_t)size > UINT64_C(1) << 2 * half)
        half++;
    uint64_t mask = (UINT64_C(1) << half) - 1;
    uint64_t x = (uint64_t)index;
    do {
        for (uint64_t round = 0; round < 6; round++)
            x = (x & mask) << half | ((x >> half ^ random_at(seed + round, x & mask)) & mask);
    } while (x >= (uint64_t)size);
    return (int64_t)x;
}

static int64_t tier_size(const struct sweep *sweep, const struct grid *grid, bool full)
{
    if (!full && sweep->traits & SWEEP_FULL_ONLY)
        return 0;
    int64_t most = !full ? sweep->quick : sweep->full ? sweep->full : sweep->quick * FULL_PER_QUICK;
    return most ? min64(most, grid->size) : grid->size;
}

static lks_status parse_axes(struct catalog *catalog, const struct sweep *sweep, struct grid **grid,
                             lks_error *err)
{
    TRY(ARENA_NEW(&catalog->arena, *grid, 1, err));
    if (grid_parse(sweep->axes, &catalog->arena, *grid, err) == LKS_OK)
        return LKS_OK;
    error_prefix(err, "%s", sweep->name);
    return error_status(err);
}

static lks_status add_case(struct catalog *catalog, const struct sweep *sweep,
                           const struct grid *grid, int64_t crossing, lks_error *err)
{
    struct script_text name;
    name.length = 0;
    script_append(&name, "%s", sweep->name);
    grid_name(grid, crossing, &name);
    const char *kept = arena_string(&catalog->arena, name.text, strlen(name.text), err);
    struct generated_case *c =
        kept ? ARENA_PUSH(&catalog->arena, catalog->cases, catalog->count, err) : nullptr;
    if (!c)
        return error_status(err);
    *c = (struct generated_case){kept, sweep, grid, crossing};
    return LKS_OK;
}

lks_status catalog_add(struct catalog *catalog, const struct sweep *sweep, bool full,
                       lks_error *err)
{
    struct grid *grid;
    TRY(parse_axes(catalog, sweep, &grid, err));
    int64_t count = tier_size(sweep, grid, full);
    uint64_t seed = case_seed(sweep->name);
    for (int64_t i = 0; i < count; i++)
        TRY(add_case(catalog, sweep, grid, count < grid->size ? permuted(seed, grid->size, i) : i,
                     err));
    return LKS_OK;
}

lks_status catalog_add_all(struct catalog *catalog, bool full, lks_error *err)
{
    for (int f = 0; f < COUNT_OF(families); f++)
        for (const struct sweep *sweep = families[f]; sweep->name; sweep++)
            TRY(catalog_add(catalog, sweep, full, err));
    return LKS_OK;
}

lks_status catalog_add_named(struct catalog *catalog, const char *name, lks_error *err)
{
    for (int f = 0; f < COUNT_OF(families); f++)
        for (const struct sweep *sweep = families[f]; sweep->name; sweep++) {
            size_t length = strlen(sweep->name);
            struct grid *grid;
            if (strncmp(name, sweep->name, length) != 0 || !strchr("/", name[length]))
                continue;
            TRY(parse_axes(catalog, sweep, &grid, err));
            int64_t crossing = grid_find(grid, name + length);
            if (crossing >= 0)
                return add_case(catalog, sweep, grid, crossing, err);
        }
    return FAIL(err, LKS_INVALID, "there is no case named %s", name);
}

lks_status case_script(const struct generated_case *c, struct script_text *script, lks_error *err)
{
    struct script_text written;
    written.length = script->length = 0;
    if (c->sweep->write)
        c->sweep->write(&written, &(struct random){~case_seed(c->name)});
    return grid_substitute(c->grid, c->crossing, c->sweep->write ? written.text : c->sweep->script,
                           script, err);
}

lks_status case_build(const struct generated_case *c, uint64_t seed, struct specimen *specimen,
                      lks_error *err)
{
    struct script_text script;
    *specimen = (struct specimen){0};
    TRY(case_script(c, &script, err));
    return script_build(c->name, script.text, case_seed(c->name) ^ seed, specimen, err);
}
