/*
 * Keeps a list of the objects that have been loaded. Each one's file is mapped as soon as it is
 * known of, because the file may later be replaced, or be out of reach after chdir, chroot or
 * setuid. Its symbols are indexed only when one is first wanted.
 */
#include "profile/object.h"

#include "profile/aside.h"
#include "profile/memory.h"
#include "profile/symbols.h"
#include "write/atomic.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

struct ctr_object {
    struct ctr_object *next;
    struct ctr_image image;
    const struct ctr_symbols *symbols; /* NULL until they are indexed */
    char path[];                       /* as the loader has it: empty for the executable */
};

struct ctr_object_search {
    uintptr_t address;
    struct dl_phdr_info *found;
};

static struct ctr_object *objects;

__attribute__((weak)) void ctr_object_was_loaded(const struct dl_phdr_info *loaded,
                                                 const struct ctr_image *image)
{
}

static struct ctr_object *add_object(const struct dl_phdr_info *loaded)
{
    size_t path_size = strlen(loaded->dlpi_name) + 1;
    struct ctr_object *object = ctr_profile_allocate(sizeof(*object) + path_size);

    if (!object)
        return NULL;
    memcpy(object->path, loaded->dlpi_name, path_size);
    object->image = ctr_image_map(loaded);
    /* Each failure puts the list's present head in object->next. */
    while (!compare_and_swap(&objects, &object->next, object))
        continue;
    ctr_object_was_loaded(loaded, &object->image);
    return object;
}

/* The path does not settle it: a plug-in can be unloaded, rebuilt, and loaded again. */
static bool is_same_object(const struct ctr_object *object, const struct dl_phdr_info *loaded)
{
    if (strcmp(object->path, loaded->dlpi_name) != 0)
        return false;
    return !object->image.bytes || ctr_image_matches(&object->image, loaded);
}

/* Finds an object in the list, or adds it. Returns NULL if there is no memory. */
static struct ctr_object *object_for(const struct dl_phdr_info *loaded)
{
    /* Pairs with the store in add_object(). */
    struct ctr_object *object = follow(&objects);

    for (; object; object = object->next)
        if (is_same_object(object, loaded))
            return object;
    return add_object(loaded);
}

static int add_if_new(struct dl_phdr_info *loaded, size_t size, void *is_first)
{
    /* The loader's count of loads, as of the last walk. Its lock is held while this is used. */
    static unsigned long long loads_seen;

    if (*(bool *)is_first && loaded->dlpi_adds == loads_seen)
        return 1;
    *(bool *)is_first = false;
    loads_seen = loaded->dlpi_adds;
    object_for(loaded);
    return 0;
}

static void add_new_objects(void *unused)
{
    bool is_first = true;

    dl_iterate_phdr(add_if_new, &is_first);
}

__attribute__((constructor)) static void notice_loading(void)
{
    ctr_run_aside(add_new_objects, NULL);
}

/*
 * With glibc, every object calls a function of this name as it is loaded, if there is one. So
 * plug-ins are noticed too, unless the program was linked with -pg, and so has its own.
 */
__attribute__((weak, visibility("default"))) void __gmon_start__(void);

void __gmon_start__(void)
{
    notice_loading();
}

/*
 * Finds the object without the loader's lock, where libc has a way. If one thread held that lock
 * as another forked, the child would wait for it for ever.
 */
static bool find_loaded_without_lock(uintptr_t address, struct dl_phdr_info *loaded)
{
#ifdef DLFO_STRUCT_HAS_EH_DBASE
    struct dl_find_object found;

    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    loaded->dlpi_addr = found.dlfo_link_map->l_addr;
    loaded->dlpi_name = found.dlfo_link_map->l_name;
    if (!*loaded->dlpi_name) {
        loaded->dlpi_phdr = (const void *)getauxval(AT_PHDR);
        loaded->dlpi_phnum = getauxval(AT_PHNUM);
        return ctr_loaded_holds(loaded, address);
    }
    /* Linkers start a library with its ELF header, and put the list of segments just after. */
    const ElfW(Ehdr) *header = found.dlfo_map_start;

    if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_phoff == sizeof(*header)) {
        loaded->dlpi_phdr = (const void *)(header + 1);
        loaded->dlpi_phnum = header->e_phnum;
        return true;
    }
#endif
    return false;
}

static int take_if_it_holds_address(struct dl_phdr_info *loaded, size_t size, void *context)
{
    struct ctr_object_search *search = context;

    if (!ctr_loaded_holds(loaded, search->address))
        return 0;
    *search->found = (struct dl_phdr_info){loaded->dlpi_addr, loaded->dlpi_name, loaded->dlpi_phdr,
                                           loaded->dlpi_phnum};
    return 1;
}

static bool find_loaded(uintptr_t address, struct dl_phdr_info *loaded)
{
    struct ctr_object_search search = {address, loaded};

    return find_loaded_without_lock(address, loaded) ||
           dl_iterate_phdr(take_if_it_holds_address, &search);
}

/* Threads that get here together each make an index, and either will do. */
static const struct ctr_symbols *symbols_of(struct ctr_object *object,
                                            const struct dl_phdr_info *loaded)
{
    /* Pairs with the store below. */
    const struct ctr_symbols *symbols = follow(&object->symbols);

    if (!symbols) {
        symbols = ctr_symbols_index(&object->image, loaded);
        publish(&object->symbols, symbols);
    }
    return symbols;
}

static const char *base_name_of(const struct ctr_object *object)
{
    const char *slash = strrchr(object->path, '/');

    if (!*object->path)
        return program_invocation_short_name;
    return slash ? slash + 1 : object->path;
}

struct ctr_location ctr_locate(uintptr_t address)
{
    struct dl_phdr_info loaded;
    struct ctr_object *object = NULL;

    if (find_loaded(address, &loaded))
        object = object_for(&loaded);
    if (!object)
        return (struct ctr_location){.file = "unknown", .offset = address};
    uintptr_t offset = address - loaded.dlpi_addr;

    return (struct ctr_location){
        .function = ctr_symbols_find(symbols_of(object, &loaded), offset),
        .file = base_name_of(object),
        .offset = offset,
    };
}
