/* Calls libiberty, which is the demangler of binutils. */
#include "common/base/demangle.h"

#include <stddef.h>

#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

char *demangle_rust(const char *symbol)
{
    return rust_demangle(symbol, DMGL_NO_OPTS);
}

char *demangle(const char *symbol, bool with_parameters)
{
    /* Rust's older symbols are valid C++ too, so Rust is tried first. */
    char *name = demangle_rust(symbol);

    return name ? name : cplus_demangle_v3(symbol, with_parameters ? DMGL_PARAMS : DMGL_NO_OPTS);
}
