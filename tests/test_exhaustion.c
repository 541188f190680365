/* The Nth allocation or thread fails, for every N: a clean error, no leak and a working engine. */
#include "conformance/generator/script.h"
#include "lockstep/engine.h"
#include "lockstep/ref.h"
#include "model/formats/digest.h"
#include "tests/support/expect.h"

#include <errno.h>
#include <pthread.h>

#define MAX_BLOCKS 4096

/* Requests left before one is refused. Below zero none is. */
static int countdown = -1;
static void *blocks[MAX_BLOCKS];
static int block_count, thread_count;
static lks_error err;

int __real_posix_memalign(void **block, size_t alignment, size_t size);
void __real_free(void *block);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument);
int __real_pthread_join(pthread_t thread, void **result);
typeof(__real_posix_memalign) __wrap_posix_memalign;
typeof(__real_free) __wrap_free;
typeof(__real_pthread_create) __wrap_pthread_create;
typeof(__real_pthread_join) __wrap_pthread_join;

static bool refuse(void)
{
    return countdown >= 0 && countdown-- == 0;
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size)
{
    int error = refuse() ? ENOMEM : __real_posix_memalign(block, alignment, size);
    assert_true(block_count < MAX_BLOCKS);
    if (!error)
        blocks[block_count++] = *block;
    return error;
}

void __wrap_free(void *block)
{
    for (int i = 0; i < block_count; i++)
        if (blocks[i] == block)
            blocks[i] = blocks[--block_count];
    __real_free(block);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument)
{
    int error = refuse() ? EAGAIN : __real_pthread_create(thread, attributes, start, argument);
    thread_count += !error;
    return error;
}

int __wrap_pthread_join(pthread_t thread, void **result)
{
    thread_count--;
    return __real_pthread_join(thread, result);
}

/* Whether the call failed, which it may only for want of what was refused. */
static bool exhausted(lks_status status)
{
    if (status != LKS_OK && (status != LKS_RESOURCES || countdown >= 0))
        fail_msg("status %d: %s", status, err.message);
    return status != LKS_OK;
}

static struct digest digest_and_free(lks_tensor *t)
{
    struct digest digest = tensor_digest(t);
    lks_tensor_free(t);
    return digest;
}

/* Each call that fails is made again, and must then succeed. */
#define AT_SECOND_TRY(call)                                                                        \
    do {                                                                                           \
        if (exhausted(call))                                                                       \
            assert_ok(call, err);                                                                  \
    } while (0)

static void run_both(const struct specimen *s)
{
    lks_engine *engine;
    lks_ref *ref;
    AT_SECOND_TRY(lks_ref_create(s->model, 0, &ref, &err));
    AT_SECOND_TRY(lks_engine_create(s->model, &(lks_engine_options){4}, &engine, &err));
    for (int set = 0; set < s->set_count; set++) {
        lks_tensor wanted = {0}, got = {0};
        AT_SECOND_TRY(lks_ref_run(ref, s->sets[set], &wanted, nullptr, &err));
        AT_SECOND_TRY(lks_engine_run(engine, s->sets[set], &got, nullptr, &err));
        assert_string_equal(digest_and_free(&got).text, digest_and_free(&wanted).text);
    }
    lks_engine_free(engine);
    lks_ref_free(ref);
}

static void every_request_may_fail(void **state)
{
    int n = 0;
    for (bool refused = true; refused; n++) {
        struct specimen s;
        assert_ok(script_build("script", *state, 1, &s, &err), err);
        countdown = n;
        run_both(&s);
        refused = countdown < 0;
        countdown = -1;
        lks_model_free(s.model);
        assert_int_equal(block_count, 0);
        assert_int_equal(thread_count, 0);
    }
    assert_true(n > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        {"a_chain_at_two_sizes", every_request_may_fail,
         .initial_state =
             "y = Relu(Conv(f32[1,3,12|8,10|18], const f32[8,3,3,3], pads=[1,1,1,1])); "
             "y = Add(y, Conv(y, const f32[8,1,3,3], group=8, pads=[1,1,1,1])); "
             "y = GlobalAveragePool(MaxPool(y, kernel_shape=[2,2], strides=[2,2])); "
             "Softmax(MatMul(Flatten(y), Transpose(const f32[5,8])))"},
        {"shapes_that_depend_on_data", every_request_may_fail,
         .initial_state = "x = f32[9|5]; Exp(Gather(x, NonZero(Greater(x, 0.0))))"},
        {"a_loop", every_request_may_fail,
         .initial_state = "_, all = Loop(3, _, f32[4|7], body={i, go, s -> t = Tanh(s); "
                          "return go, t, Neg(t)}); Relu(all)"},
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
