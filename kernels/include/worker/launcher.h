/* Calls a host function with a block of arguments that is laid out as a kernel's is. Its last
 * parameter, the stream, is not in the block. */
namespace hiplens_launcher
{
template <class T> T take(const char *block, size_t &offset, int &left, void *stream)
{
    offset = (offset + alignof(T) - 1) / alignof(T) * alignof(T) + sizeof(T);
    return *(const T *)(--left ? block + offset - sizeof(T) : (const char *)&stream);
}

/* A constructor's braced arguments are evaluated in order, and a function's need not be. */
template <class... P> struct Call {
    int status = 0;
    Call(void (*function)(P...), P... arguments)
    {
        function(arguments...);
    }
    template <class R> Call(R (*function)(P...), P... arguments)
    {
        status = int(function(arguments...));
    }
};

template <class R, class... P>
const char *call(R (*function)(P...), const char *block, void *stream)
{
    static char text[32];
    size_t offset = 0;
    int left = sizeof...(P);
    /* An error lasts until it is read, so an earlier one must not be taken for this call's. */
    (void)hipGetLastError();
    Call<P...> done{function, take<P>(block, offset, left, stream)...};
    if (hipError_t status = hipGetLastError())
        return hipGetErrorString(status);
    snprintf(text, sizeof text, "it returned %d", done.status);
    return done.status ? text : nullptr;
}
} // namespace hiplens_launcher
