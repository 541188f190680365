/* An ONNX file as a tree of protobuf fields, each of which knows what it is for. */
#ifndef FUZZ_MUTATOR_TREE_H
#define FUZZ_MUTATOR_TREE_H

#include "model/formats/wire.h"

enum role {
    ROLE_OTHER,
    ROLE_DIM,
    ROLE_DTYPE,
    ROLE_NUMBER, /* an integer of an attribute or a tensor */
    ROLE_SMALL,  /* a version, or a number that names a kind */
    ROLE_FLOAT,
    ROLE_EDGE, /* a value's name */
    ROLE_OP,
    ROLE_KEY,   /* an attribute's name */
    ROLE_WORD,  /* another text */
    ROLE_PLACE, /* an external tensor's location, offset or length */
    ROLE_DATA,
    /* Messages, from here on. */
    ROLE_MODEL,
    ROLE_OPSET,
    ROLE_FUNCTION,
    ROLE_GRAPH,
    ROLE_NODE,
    ROLE_ATTRIBUTE,
    ROLE_TERMINAL,
    ROLE_TYPE,
    ROLE_CONTAINER,
    ROLE_DENSE,
    ROLE_SHAPE,
    ROLE_DIMENSION,
    ROLE_TENSOR,
    ROLE_ENTRY,
    ROLE_SPARSE,
    ROLE_COUNT
};

struct twig {
    enum role role;
    int number, wire_type;
    int64_t value;       /* of a varint */
    struct span content; /* of any other field that is no message */
    int64_t excess;      /* of the length that is written over the true one */
    struct twig *parent, *children, *next;
    bool dropped;
};

/* Zero it to start, and free it with arena_free. */
struct tree {
    struct arena arena;
    struct twig root;
    struct twig **twigs; /* all but the root */
    int count;
    lks_error err;
};

/* Borrows from `bytes`. A part that is not protobuf stays one field of bytes. */
lks_status tree_read(struct tree *tree, struct span bytes);
/* Adds a field after the others of a message. Its role follows from its number. */
lks_status tree_add(struct tree *tree, struct twig *parent, int number, int wire_type,
                    struct twig **twig);
/* Adds a copy of `from` and all under it, as the field `number` of `parent`. */
lks_status tree_copy(struct tree *tree, const struct twig *from, struct twig *parent, int number);
/* Gives the size, or 0 if that is over `capacity`. */
size_t tree_write(const struct tree *tree, uint8_t *bytes, size_t capacity);

#endif
