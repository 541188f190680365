/* Which sanitizer is watching. Under AddressSanitizer, buffers must not share an allocation. */
#ifndef MODEL_SANITIZER_H
#define MODEL_SANITIZER_H

#define UNDER_ASAN __has_feature(address_sanitizer)
#define UNDER_TSAN __has_feature(thread_sanitizer)

#endif
