/* The tables that end docs/operators.md are those of the code. `--write` makes them so. */
#include "model/file.h"
#include "model/limits.h"
#include "ref/table.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define PAGE "docs/operators.md"
#define MARK "<!-- `make operator-docs` writes everything below. -->\n"

/* Each comes before the sets that it contains. */
static const struct {
    const char *name;
    uint32_t types;
} sets[] = {
    {"any", ANY_TYPE},     {"number", NUMBERS}, {"float", FLOATS},
    {"integer", INTEGERS}, {"signed", SIGNED},  {"unsigned", UNSIGNED},
    {"index", INDICES},    {"float8", FLOAT8S}, {"narrow", TINY_INTEGERS},
};

/* Uses the sets from `first_set` on, and names the remaining types one by one. */
static void print_types(FILE *out, uint32_t types, int first_set)
{
    for (int s = first_set; s < COUNT_OF(sets); s++) {
        if ((types & sets[s].types) == sets[s].types) {
            fprintf(out, " %s", sets[s].name);
            types &= ~sets[s].types;
        }
    }
    for (lks_dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (dtype_in(dtype, types))
            fprintf(out, " %s", lks_dtype_name(dtype));
}

static void print_inputs(FILE *out, const struct op *op)
{
    for (int i = 0; i < MAX_OP_INPUTS && op->inputs[i].name; i++) {
        const struct op_input *input = &op->inputs[i];
        fprintf(out, "%s `%s%s%s`", i ? "," : "", input->name, input->flags & VARIADIC ? "..." : "",
                input->flags & OPTIONAL ? "?" : "");
        if (input->flags & SEQUENCE)
            fputs(" sequence", out);
        if (input->flags & SAME_TYPE && i > 0)
            fputs(" same", out);
        else
            print_types(out, input->types, 0);
    }
}

static void print_attrs(FILE *out, const struct op *op)
{
    for (int i = 0; i < MAX_OP_ATTRS && op->attrs[i].name; i++)
        fprintf(out, "%s `%s`", i ? "," : "", op->attrs[i].name);
}

static const char *domain_of(const struct op *op)
{
    return op->domain ? op->domain : "";
}

static int by_name(const struct op *a, const struct op *b)
{
    int order = strcmp(domain_of(a), domain_of(b));
    return order ? order : strcmp(a->name, b->name);
}

static int by_name_and_opset(const void *left, const void *right)
{
    const struct op *a = *(const struct op *const *)left, *b = *(const struct op *const *)right;
    return by_name(a, b) ? by_name(a, b) : a->since - b->since;
}

static void print_row(FILE *out, const struct op *op, const struct op *next)
{
    int last = next && by_name(op, next) == 0 ? next->since - 1 : MAX_OPSET;
    if (op->domain)
        fprintf(out, "| %s.%s | %d |", op->domain, op->name, op->since);
    else if (op->since == last)
        fprintf(out, "| %s | %d |", op->name, last);
    else
        fprintf(out, "| %s | %d-%d |", op->name, op->since, last);
    print_inputs(out, op);
    fputs(" |", out);
    print_attrs(out, op);
    fputs(" |\n", out);
}

static void print_tables(FILE *out)
{
    fputs("\n| Set | Types |\n|---|---|\n", out);
    for (int s = 0; s < COUNT_OF(sets); s++) {
        fprintf(out, "| %s |", sets[s].name);
        print_types(out, sets[s].types, s + 1);
        fputs(" |\n", out);
    }
    int count = op_row_count();
    const struct op **ops = test_calloc((size_t)count + 1, sizeof *ops);
    for (int i = 0; i < count; i++)
        ops[i] = op_row_at(i).f32;
    qsort(ops, (size_t)count, sizeof *ops, by_name_and_opset);
    fputs("\n| Operator | Opsets | Inputs | Attributes |\n|---|---|---|---|\n", out);
    for (int i = 0; i < count; i++)
        print_row(out, ops[i], ops[i + 1]);
    test_free(ops);
}

static void the_page_matches_the_table(void **state)
{
    const bool *rewrite = *state;
    lks_error err;
    struct mapped_file page;
    if (file_map(PAGE, &page, &err) != LKS_OK)
        fail_msg("%s", err.message);
    const char *mark = memmem(page.bytes, page.size, MARK, strlen(MARK));
    assert_non_null(mark);

    char *text = nullptr;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    assert_non_null(out);
    fwrite(page.bytes, 1, (size_t)(mark - (const char *)page.bytes) + strlen(MARK), out);
    print_tables(out);
    assert_int_equal(fclose(out), 0);
    bool fresh = size == page.size && memcmp(text, page.bytes, size) == 0;
    file_unmap(&page);

    if (!fresh && !*rewrite)
        fail_msg(PAGE " is stale: run `make operator-docs`");
    if (!fresh && file_write(PAGE, text, size, REPLACE_EXISTING, &err) != LKS_OK)
        fail_msg("%s", err.message);
    free(text);
}

int main(int argc, char **argv)
{
    bool rewrite = argc == 2 && strcmp(argv[1], "--write") == 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(the_page_matches_the_table, &rewrite),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
