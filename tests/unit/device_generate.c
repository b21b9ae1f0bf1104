/* The default device against the host: a GPU if there is one, else the emulator. */
#include "device_fixture.h"

#include "run/exec/device_generate.h"

static Generator *generator_for(const char *text, const Format *format, Layout layout)
{
    GeneratorTarget target = {.name = "x", .format = format, .layout = layout, .seed = 7};
    Generator *generator = generator_new(text, NO_LOCATION, &target, NULL);
    ck_assert_msg(generator, "%s was refused", text);
    return generator;
}

static DeviceTensor *tensor_for(const Generator *generator, const Format *format, Layout layout)
{
    TensorSpec spec = {.name = "x", .format = format, .layout = layout, .generator = generator};
    DeviceTensor *tensor = device_tensor_new(device, &spec, true, NULL);
    ck_assert(tensor);
    device_tensor_choose_guard_byte(tensor, 0);
    return tensor;
}

typedef bool Producer(const DeviceTensor *tensor, int64_t first, int64_t count, Address to,
                      Error **error);

static bool generate_values(const DeviceTensor *tensor, int64_t first, int64_t count, Address to,
                            Error **error)
{
    return device_generate_values(device, &tensor->spec, first, count, to, error);
}

static bool gives(Producer *produce, const DeviceTensor *tensor, int64_t first, int64_t count,
                  const double *expected)
{
    Range all = {.size = count * (int64_t)sizeof(double)};
    Address to = device_allocate(device, all.size, "doubles", all, NULL);
    g_autoptr(ShmBuffer) doubles = shm_buffer_new(all.size, NULL);
    SUCCEEDS(produce, tensor, first, count, to);
    SUCCEEDS(device_download, device, to, doubles, &all, 1);
    device_release(device, to);
    return memcmp(doubles->data, expected, (size_t)all.size) == 0;
}

static void compare_with_host(const char *text, const Format *format, Layout layout)
{
    g_autoptr(Generator) generator = generator_for(text, format, layout);
    DeviceTensor *tensor = tensor_for(generator, format, layout);
    int64_t count = layout_elements(&layout), first = count / 3;
    g_autoptr(ShmBuffer) doubles = shm_buffer_new(count * (int64_t)sizeof(double), NULL);
    double *values = doubles->data;
    ck_assert(generator_values(generator, 0, count, values, NULL));
    g_autoptr(TensorHandle) handle = handle_of_doubles(doubles, &layout);
    g_autoptr(ShmBuffer) expected = device_tensor_encode(tensor, handle, NULL);

    ck_assert(device_generate_supports(&tensor->spec));
    SUCCEEDS(device_generate, tensor);
    g_autoptr(ShmBuffer) got = device_tensor_download(tensor, NULL);
    ck_assert_msg(memcmp(got->data, expected->data, (size_t)(tensor->bytes + 2 * tensor->guard)) ==
                      0,
                  "the bytes of %s in %s", text, format->name);
    ck_assert_msg(gives(generate_values, tensor, first, count - first, values + first),
                  "the values of %s in %s", text, format->name);
    device_tensor_free(tensor);
}

/* With padding and with the axes out of order. Both span an odd number of elements. */
static Layout layout_number(int number)
{
    int64_t rows = g_getenv("HIPLENS_TEST_FULL") ? 701 : 7;
    Layout layout = {.rank = 3, .shape = {3, rows, 27}, .strides = {1, 86, 3}};
    return number % 2 ? layout : layout_packed(&layout);
}

START_TEST(every_generator_gives_the_hosts_bits)
{
    const char *const others[] = {"integers -1e15 1e15", "permutation 100000", "diagonal -inf 3",
                                  "constant -nan",       "normal 0.1 1e-39",   "sequential -1"};
    const Format *f64 = format_find("f64"), *f32 = format_find("f32");
    for (int g = 0; device && generator_info_at(g)->example; g++)
        if (!generator_expression(generator_info_at(g)->example))
            compare_with_host(generator_info_at(g)->example, f64, layout_number(g));
    for (int g = 0; device && g < (int)G_N_ELEMENTS(others); g++)
        compare_with_host(others[g], f32, layout_number(g));
    for (int f = 0; device && format_at(f); f++) {
        compare_with_host("special", format_at(f), layout_number(0));
        compare_with_host("uniform -9.1 300.3", format_at(f), layout_number(1));
    }
    if (device)
        compare_with_host("permutation", f32, (Layout){0});
}
END_TEST

START_TEST(any_bytes_decode_as_on_the_host)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int f = 0; device && format_at(f); f++) {
        DeviceTensor *tensor = tensor_for(NULL, format_at(f), layout_number(f));
        g_autoptr(ShmBuffer) bytes = device_tensor_encode_uniform(tensor, 0, NULL);
        Tensor view = device_tensor_view(tensor, bytes);
        for (int64_t i = 0; i < tensor->bytes; i++) /* with many NaNs */
            ((uint8_t *)view.data)[i] = (uint8_t)MIN(g_rand_int_range(random, 0, 320), 0xff);
        int64_t count = layout_elements(&view.layout) - 5;
        g_autofree double *values = g_new(double, count);
        tensor_read(&view, 5, count, values);
        SUCCEEDS(device_tensor_upload, tensor, bytes);
        ck_assert_msg(gives(device_decode, tensor, 5, count, values), "%s", format_at(f)->name);
        device_tensor_free(tensor);
    }
}
END_TEST

START_TEST(what_a_device_cannot_generate_is_declined)
{
    const struct {
        const char *text;
        int64_t stride;
    } cases[] = {
        {"file x.npy", 1},
        {"values 1 2 3 4 5 6 7 8 9 10 11 12 13", 1},
        {"index", 0},
        {"index", 1 << 22},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Layout layout = {.rank = 1, .shape = {20}, .strides = {cases[i].stride}};
        g_autoptr(Generator) generator = generator_for(cases[i].text, format_find("i8"), layout);
        TensorSpec spec = {.format = format_find("i8"), .layout = layout, .generator = generator};
        ck_assert_msg(!device_generate_supports(&spec), "%s", cases[i].text);
    }
}
END_TEST

void unit_add_tests(TCase *tests)
{
    add_device_fixture(tests);
    tcase_add_test(tests, every_generator_gives_the_hosts_bits);
    tcase_add_test(tests, any_bytes_decode_as_on_the_host);
    tcase_add_test(tests, what_a_device_cannot_generate_is_declined);
}
