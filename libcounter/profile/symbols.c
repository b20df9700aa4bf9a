/*
 * Indexes a symbol table where it lies, since libelf and qsort would both call malloc. The code is
 * cut into stretches of equal size, and each has a list of the functions that start in it.
 */
#include "profile/symbols.h"

#include "profile/memory.h"

#define STRETCH_SIZE 1024

struct ctr_symbols {
    const ElfW(Sym) * table;
    size_t count;
    const char *names;
    size_t names_size;
    uintptr_t code_start;
    size_t stretch_count;
    /* The lists hold indexes into the table. Its first entry is no symbol, so 0 ends a list. */
    uint32_t *first_in_stretch;
    uint32_t *next_in_stretch; /* for each symbol */
};

/* Sets the table and its names from the section of this type, if the file has a sound one. */
static bool find_table(struct ctr_symbols *symbols, const struct ctr_image *image, unsigned type)
{
    const ElfW(Ehdr) *header = ctr_image_at(image, 0, sizeof(*header));

    if (!header)
        return false;
    const ElfW(Shdr) *sections =
        ctr_image_at(image, header->e_shoff, header->e_shnum * sizeof(*sections));

    for (size_t i = 0; sections && i < header->e_shnum; i++) {
        const ElfW(Shdr) *table = &sections[i];

        if (table->sh_type != type || table->sh_link >= header->e_shnum)
            continue;
        const ElfW(Shdr) *names = &sections[table->sh_link];

        symbols->table = ctr_image_at(image, table->sh_offset, table->sh_size);
        symbols->count = table->sh_size / sizeof(*symbols->table);
        symbols->names = ctr_image_at(image, names->sh_offset, names->sh_size);
        symbols->names_size = names->sh_size;
        if (symbols->table && symbols->count && symbols->names && symbols->names_size &&
            symbols->names[symbols->names_size - 1] == '\0')
            return true;
    }
    return false;
}

/* Makes the stretches cover all executable segments, which ELF lists in order of address. */
static void measure_code(struct ctr_symbols *symbols, const struct dl_phdr_info *loaded)
{
    for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];
        uintptr_t end = segment->p_vaddr + segment->p_memsz;

        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        if (!symbols->stretch_count)
            symbols->code_start = segment->p_vaddr;
        symbols->stretch_count = (end - symbols->code_start) / STRETCH_SIZE + 1;
    }
}

/* For an address before the code, the result wraps, and so is past the last stretch. */
static size_t stretch_of(const struct ctr_symbols *symbols, uintptr_t address)
{
    return (address - symbols->code_start) / STRETCH_SIZE;
}

static void index_symbol(struct ctr_symbols *symbols, uint32_t index)
{
    const ElfW(Sym) *symbol = &symbols->table[index];
    size_t stretch = stretch_of(symbols, symbol->st_value);

    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF)
        return;
    if (!symbol->st_size || symbol->st_name >= symbols->names_size ||
        stretch >= symbols->stretch_count)
        return;
    symbols->next_in_stretch[index] = symbols->first_in_stretch[stretch];
    symbols->first_in_stretch[stretch] = index;
}

const struct ctr_symbols *ctr_symbols_index(const struct ctr_image *image,
                                            const struct dl_phdr_info *loaded)
{
    static const struct ctr_symbols empty;
    struct ctr_symbols *symbols = ctr_profile_allocate(sizeof(*symbols));

    if (!symbols)
        return &empty;
    if (!find_table(symbols, image, SHT_SYMTAB) && !find_table(symbols, image, SHT_DYNSYM))
        return &empty;
    measure_code(symbols, loaded);
    symbols->first_in_stretch = ctr_profile_allocate(symbols->stretch_count * sizeof(uint32_t));
    symbols->next_in_stretch = ctr_profile_allocate(symbols->count * sizeof(uint32_t));
    if (!symbols->first_in_stretch || !symbols->next_in_stretch)
        return &empty;
    /* Global symbols come last in the table, and so are found before their local aliases. */
    for (size_t i = 1; i < symbols->count; i++)
        index_symbol(symbols, i);
    return symbols;
}

const char *ctr_symbols_find(const struct ctr_symbols *symbols, uintptr_t address)
{
    bool saw_earlier_function = false;

    /*
     * A long function starts some stretches before the address, so the search goes backwards.
     * Functions do not overlap: once one has ended before the address, none further back holds it.
     */
    for (size_t stretch = stretch_of(symbols, address);
         stretch < symbols->stretch_count && !saw_earlier_function; stretch--) {
        uint32_t index = symbols->first_in_stretch[stretch];

        for (; index; index = symbols->next_in_stretch[index]) {
            const ElfW(Sym) *symbol = &symbols->table[index];

            if (symbol->st_value > address)
                continue;
            if (address - symbol->st_value < symbol->st_size)
                return symbols->names + symbol->st_name;
            saw_earlier_function = true;
        }
    }
    return NULL;
}
