#include "worker/gpu/object.h"

#include <elf.h>
#include <string.h>

/* The code comes from a compiler or from the checksummed cache, so its offsets are trusted. */
typedef struct {
    const char *bytes;
    const Elf64_Ehdr *header;
    const Elf64_Shdr *sections;
    const Elf64_Sym *symbols;
    size_t symbol_count;
    const char *names;
} Object;

static Object open_object(GBytes *code)
{
    gsize size = 0;
    Object object = {.bytes = g_bytes_get_data(code, &size)};
    if (size < sizeof(Elf64_Ehdr) || memcmp(object.bytes, ELFMAG, SELFMAG) != 0)
        return object;
    object.header = (const void *)object.bytes;
    object.sections = (const void *)(object.bytes + object.header->e_shoff);
    /* Relocations refer to the dynamic symbols of a shared object, which a cubin is not. */
    Elf64_Word wanted = object.header->e_type == ET_DYN ? SHT_DYNSYM : SHT_SYMTAB;
    for (int i = 0; i < object.header->e_shnum; i++) {
        const Elf64_Shdr *section = &object.sections[i];
        if (section->sh_type != wanted)
            continue;
        object.symbols = (const void *)(object.bytes + section->sh_offset);
        object.symbol_count = section->sh_size / sizeof(Elf64_Sym);
        object.names = object.bytes + object.sections[section->sh_link].sh_offset;
    }
    return object;
}

static const char *name_at(const Object *object, Elf64_Addr address)
{
    for (size_t i = 0; i < object->symbol_count; i++)
        if (object->symbols[i].st_value == address && object->symbols[i].st_size)
            return object->names + object->symbols[i].st_name;
    return NULL;
}

static const char *follow(const Object *object, const Elf64_Sym *pointer)
{
    for (int i = 0; i < object->header->e_shnum; i++) {
        const Elf64_Shdr *section = &object->sections[i];
        bool applies = object->header->e_type == ET_DYN ? section->sh_flags & SHF_ALLOC
                                                        : section->sh_info == pointer->st_shndx;
        if (!applies || (section->sh_type != SHT_RELA && section->sh_type != SHT_REL))
            continue;
        for (size_t at = 0; at < section->sh_size; at += section->sh_entsize) {
            Elf64_Rela relocation = {0};
            memcpy(&relocation, object->bytes + section->sh_offset + at,
                   MIN(section->sh_entsize, sizeof relocation));
            size_t symbol = ELF64_R_SYM(relocation.r_info);
            if (relocation.r_offset == pointer->st_value)
                return symbol ? object->names + object->symbols[symbol].st_name
                              : name_at(object, relocation.r_addend);
        }
    }
    return NULL;
}

const char *object_pointee(GBytes *code, const char *pointer)
{
    Object object = open_object(code);
    for (size_t i = 0; i < object.symbol_count; i++)
        if (strcmp(object.names + object.symbols[i].st_name, pointer) == 0)
            return follow(&object, &object.symbols[i]);
    return NULL;
}

GArray *object_variables(GBytes *code)
{
    Object object = open_object(code);
    GArray *variables = g_array_new(FALSE, FALSE, sizeof(ObjectVariable));
    for (size_t i = 0; i < object.symbol_count; i++) {
        const Elf64_Sym *symbol = &object.symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT ||
            symbol->st_shndx >= object.header->e_shnum)
            continue;
        const Elf64_Shdr *section = &object.sections[symbol->st_shndx];
        ObjectVariable variable = {object.names + symbol->st_name, section->sh_type == SHT_NOBITS};
        if (section->sh_flags & SHF_WRITE)
            g_array_append_val(variables, variable);
    }
    return variables;
}

char **object_kernels(GBytes *code)
{
    enum {
        STO_CUDA_ENTRY = 0x10
    };
    Object object = open_object(code);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (size_t i = 0; i < object.symbol_count; i++) {
        const Elf64_Sym *symbol = &object.symbols[i];
        g_autofree char *name = g_strdup(object.names + symbol->st_name);
        /* AMD gives each kernel a descriptor, NAME.kd. */
        bool described = g_str_has_suffix(name, ".kd");
        if (described)
            *strrchr(name, '.') = '\0';
        if (described ||
            (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_other & STO_CUDA_ENTRY))
            g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}
