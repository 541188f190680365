/* The bytes are the generator's choices, so coverage steers which graphs are made. */
#include "fuzz/quarry.h"
#include "fuzz/targets/targets.h"

bool graph_target(const uint8_t *data, size_t size)
{
    static struct vocabulary vocabulary;
    const struct sitting sitting = {&optimized_subject};
    struct choices choices = {.bytes = data, .size = size};
    struct quarry quarry;
    struct verdict verdict;
    lks_error err = {0};
    if (vocabulary.count == 0)
        demand(vocabulary_create(&vocabulary, nullptr, 0, &err) == LKS_OK, "%s", err.message);
    demand(quarry_make(&vocabulary, &sitting, &choices, &quarry, &err) == LKS_OK, "%s",
           err.message);
    quarry_examine(&quarry, &sitting, nullptr, &verdict);
    demand_no_failure(&verdict);
    lks_model_free(quarry.specimen.model);
    return true;
}
