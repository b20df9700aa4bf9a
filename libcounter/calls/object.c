/* Keeps the symbols of each loaded object that has called, or been called. */
#include "calls/object.h"

#include "calls/memory.h"
#include "calls/symbols.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

struct object {
    struct object *next;
    struct ctr_symbols symbols;
    char path[]; /* as the loader has it: empty for the executable */
};

struct search {
    uintptr_t address;
    struct dl_phdr_info found;
};

static struct object *objects;

static int holds_address(struct dl_phdr_info *loaded, size_t size, void *context)
{
    struct search *search = context;

    (void)size;
    for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];

        if (segment->p_type == PT_LOAD &&
            search->address - loaded->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            search->found = (struct dl_phdr_info){loaded->dlpi_addr, loaded->dlpi_name,
                                                  loaded->dlpi_phdr, loaded->dlpi_phnum};
            return 1;
        }
    }
    return 0;
}

static struct object *add_object(const struct dl_phdr_info *loaded)
{
    size_t size = strlen(loaded->dlpi_name) + 1;
    struct object *object = ctr_calls_allocate(sizeof(*object) + size);

    if (!object)
        return NULL;
    memcpy(object->path, loaded->dlpi_name, size);
    ctr_symbols_load(&object->symbols, *object->path ? object->path : "/proc/self/exe", loaded);
    while (!__atomic_compare_exchange_n(&objects, &object->next, object, true, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
        continue;
    return object;
}

static struct object *object_for(const struct dl_phdr_info *loaded)
{
    /* Pairs with the release in add_object(). */
    struct object *object = __atomic_load_n(&objects, __ATOMIC_ACQUIRE);

    while (object && strcmp(object->path, loaded->dlpi_name) != 0)
        object = object->next;
    return object ? object : add_object(loaded);
}

static const char *name_of(const struct object *object)
{
    const char *slash = strrchr(object->path, '/');

    if (!*object->path)
        return program_invocation_short_name;
    return slash ? slash + 1 : object->path;
}

struct ctr_place ctr_place_of(uintptr_t address)
{
    struct search search = {address};
    struct object *object = NULL;

    /* The object is on this thread's call stack, so it stays loaded. */
    if (dl_iterate_phdr(holds_address, &search))
        object = object_for(&search.found);
    if (!object)
        return (struct ctr_place){NULL, "unknown", address};
    uintptr_t offset = address - search.found.dlpi_addr;

    return (struct ctr_place){ctr_symbols_find(&object->symbols, offset), name_of(object), offset};
}
