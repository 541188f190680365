#include "conformance/runner/suite.h"

#include "conformance/runner/generated_case.h"
#include "conformance/runner/model_case.h"
#include "conformance/runner/stored.h"
#include "conformance/runner/stored_case.h"

lks_status suite_add_generated(struct suite *suite, bool full, struct filters *filters,
                               lks_error *err)
{
    struct catalog *catalog = &suite->catalog;
    int kept = catalog->count;
    TRY(catalog_add_all(catalog, full, err));
    for (int i = kept; i < catalog->count; i++)
        if (filters_admit(filters, catalog->cases[i].name, false))
            catalog->cases[kept++] = catalog->cases[i];
    catalog->count = kept;
    return LKS_OK;
}

lks_status suite_add_folder(struct suite *suite, const char *folder, struct filters *filters,
                            lks_error *err)
{
    struct paths found = {0};
    TRY(stored_find(folder, &suite->catalog.arena, &found, err));
    for (int i = 0; i < found.count; i++)
        if (filters_admit(filters, found.items[i], true))
            TRY(paths_add(&suite->folders, &suite->catalog.arena, found.items[i], err));
    return LKS_OK;
}

static void run_case(const void *list, int index, const struct sitting *sitting, void *note,
                     struct verdict *verdict)
{
    const struct suite *suite = list;
    if (index >= suite->catalog.count)
        stored_case_run(sitting, suite->folders.items[index - suite->catalog.count], note, verdict);
    else if (suite->catalog.cases[index].sweep->traits & SWEEP_MODEL)
        model_case_run(sitting, &suite->catalog.cases[index], note, verdict);
    else
        generated_case_run(sitting, &suite->catalog.cases[index], note, verdict);
}

static const char *describe_case(const void *list, int index, const char **words)
{
    const struct suite *suite = list;
    if (index >= suite->catalog.count)
        return words[0] = suite->folders.items[index - suite->catalog.count];
    words[0] = "--filter";
    return words[1] = suite->catalog.cases[index].name;
}

struct case_list suite_list(const struct suite *suite)
{
    return (struct case_list){suite, suite->catalog.count + suite->folders.count, run_case,
                              describe_case};
}
