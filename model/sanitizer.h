/* Whether AddressSanitizer is watching, in which case buffers must not share an allocation. */
#ifndef MODEL_SANITIZER_H
#define MODEL_SANITIZER_H

#if defined(__SANITIZE_ADDRESS__)
#define UNDER_ASAN 1
#elif defined(__has_feature)
#define UNDER_ASAN __has_feature(address_sanitizer)
#else
#define UNDER_ASAN 0
#endif

#endif
