/* Functions' names as they are in the source, from their symbols. Each result is to free(). */
#ifndef COMMON_BASE_DEMANGLE_H
#define COMMON_BASE_DEMANGLE_H

#include <stdbool.h>

/* A path such as app::parse, with no hash. NULL if the symbol is not Rust's. */
char *demangle_rust(const char *symbol);

/* Such as app::parse, or with parameters app::parse(char const*). NULL if it is not C++ or Rust. */
char *demangle(const char *symbol, bool with_parameters);

#endif
