/* Describes types by writing records, which src/worker/probe.c reads.
 *
 * The worker pastes this after a kernel's source with the user's macros set aside. It has to suit
 * clang, hiprtc, NVRTC and nvcc alike, so it includes nothing and keeps to C++11. */
struct hiplens_storage {
    char *bytes;
};

inline __device__ void *operator new(decltype(sizeof(0)), hiplens_storage storage)
{
    return storage.bytes;
}

namespace hiplens_types
{
struct Record {
    int tag;
    int size;
    int alignment;
    int length; /* of the text or bytes that follow */
    long long count;
};

struct Table {
    char *start;
    int capacity;
    int used;
    int leaves;
};

static __device__ __attribute__((noinline)) void put(Table &table, Record record, const char *text)
{
    int end = table.used + (int)sizeof(Record) + (record.length + 7) / 8 * 8;
    if (end <= table.capacity) {
        *(Record *)(table.start + table.used) = record;
#pragma unroll 1
        for (int i = 0; i < record.length; i++)
            table.start[table.used + (int)sizeof(Record) + i] = text[i];
    }
    table.used = end;
    *(int *)table.start = end;
}

template <class T> struct Name {
    static __device__ void write(Table &table, Record record)
    {
        record.length = (int)sizeof(__PRETTY_FUNCTION__);
        hiplens_types::put(table, record, __PRETTY_FUNCTION__);
    }
};

template <bool> struct Only {
};
template <> struct Only<true> {
    typedef int type;
};

/* A type without its qualifiers and extents. */
template <class T> struct Bare {
    typedef T type;
};
template <class T> struct Bare<const T> : Bare<T> {
};
template <class T> struct Bare<volatile T> : Bare<T> {
};
template <class T> struct Bare<const volatile T> : Bare<T> {
};
template <class T> struct Bare<T *__restrict__> : Bare<T *> {
};
template <class T> struct Element : Bare<T> {
};
template <class T, decltype(sizeof(0)) N> struct Element<T[N]> : Element<T> {
};

template <class T, bool = __is_enum(T)> struct Number : Name<T> {
};
template <class T> struct Number<T, true> : Name<__underlying_type(T)> {
};

/* A type that is not taken apart here. */
template <class T> struct Leaf {
    static __device__ void write(Table &table)
    {
        if (!__is_empty(T))
            Number<T>::write(table, Record{'v', (int)sizeof(T), 0, 0, table.leaves});
    }
};
template <class T> struct Leaf<T *> {
    static __device__ void write(Table &table)
    {
        Number<typename Element<T>::type>::write(table, Record{'p', 8, 0, 0, table.leaves});
    }
};

template <class T> struct Open {
    static constexpr bool value =
        __is_aggregate(T) && !__is_empty(T) && (__is_class(T) || __is_union(T));
};

template <class T> struct Mark {
    static __device__ T make(int leaf)
    {
        alignas(T) unsigned char bytes[sizeof(T)];
        for (int i = 0; i < (int)sizeof(T); i++)
            bytes[i] = (unsigned char)(0x21 + leaf % 0x1f);
        return *(T *)bytes;
    }
};
template <> struct Mark<bool> {
    static __device__ bool make(int)
    {
        return true;
    }
};

/* Converts to any leaf, so a list of these reaches every leaf of an aggregate by brace elision.
 * Each leaf gets a mark, by which the reader finds its offset in the object's bytes. */
struct Filler {
    Table *table;
    template <class T, typename Only<!Open<T>::value>::type = 0> __device__ operator T() const
    {
        Leaf<typename Bare<T>::type>::write(*table);
        return Mark<typename Bare<T>::type>::make(table->leaves++);
    }
};

template <int... I> struct Indices {
    typedef Indices<I..., (I + (int)sizeof...(I))...> twice;
    typedef Indices<I..., (int)sizeof...(I)> next;
};
template <int N, bool = N % 2 == 1> struct Count {
    typedef typename Count<N / 2>::type::twice type;
};
template <int N> struct Count<N, true> {
    typedef typename Count<N - 1>::type::next type;
};
template <> struct Count<0, false> {
    typedef Indices<> type;
};
template <int> struct Nth {
    typedef Filler type;
};

template <class T, int... I, class = decltype(T{typename Nth<I>::type()...})>
__device__ char takes(Indices<I...> *);
template <class T, int... I, int... J,
          class = decltype(T{typename Nth<I>::type()..., {}, typename Nth<J>::type()...})>
__device__ char takes(Indices<I...> *, Indices<J...> *);
template <class T> __device__ long takes(void *, void * = nullptr);

/* Whether T takes a list of N fillers. */
template <class T> struct Takes {
    template <int N> struct Test {
        static constexpr bool value =
            sizeof(hiplens_types::takes<T>((typename Count<N>::type *)nullptr)) == 1;
    };
};

/* The same after `First` fillers and a {}, which stands for a whole member however many leaves it
 * has. */
template <class T, int First> struct TakesAfter {
    template <int N> struct Test {
        static constexpr bool value =
            sizeof(hiplens_types::takes<T>((typename Count<First>::type *)nullptr,
                                           (typename Count<N>::type *)nullptr)) == 1;
    };
};

template <class Q, int N> struct Holds : Q::template Test<N> {
};

/* A member with no default constructor makes shorter lists invalid. */
template <class Q, int N = 0, bool = Holds<Q, N>::value || N == 32> struct Fewest {
    static constexpr int value = N;
};
template <class Q, int N> struct Fewest<Q, N, false> : Fewest<Q, N + 1> {
};

template <class Q, int Low, int High> struct Most {
    static constexpr int middle = (Low + High + 1) / 2;
    static constexpr bool fits = Holds<Q, middle>::value;
    static constexpr int value = Most<Q, (fits ? middle : Low), (fits ? High : middle - 1)>::value;
};
template <class Q, int N> struct Most<Q, N, N> {
    static constexpr int value = N;
};

template <class T, bool = Open<T>::value> struct Leaves {
    static constexpr int value = 0;
};
template <class T> struct Leaves<T, true> {
    static constexpr int low = Fewest<Takes<T>>::value;
    static constexpr int more = sizeof(T) < 1024 ? (int)sizeof(T) + 8 : 1024;
    static constexpr int value =
        Holds<Takes<T>, low>::value ? Most<Takes<T>, low, low + more>::value : 0;
};

/* Records the leaf that each direct member starts at. */
template <class T, int First, int Left> struct Members {
    typedef TakesAfter<T, First> Q;
    static constexpr bool single = Holds<Q, Left - 1>::value || !Holds<Q, 0>::value;
    static constexpr int rest = Most<Q, (single ? Left - 1 : 0), Left - 1>::value;
    static __device__ void write(Table &table)
    {
        hiplens_types::put(table, Record{'m', 0, 0, 0, First}, nullptr);
        Members<T, First + Left - rest, rest>::write(table);
    }
};
template <class T, int First> struct Members<T, First, 0> {
    static __device__ void write(Table &)
    {
    }
};

template <class T> __device__ void flatten(Table &table, Indices<>)
{
    Leaf<T>::write(table);
}

template <class T, int... I> __device__ void flatten(Table &table, Indices<0, I...>)
{
    table.leaves = 0;
    /* The padding of a plain variable holds what the stack did, which may be an earlier mark. */
    alignas(T) char bytes[sizeof(T)] = {};
    ::new (hiplens_storage{bytes}) T{Filler{&table}, typename Nth<I>::type{&table}...};
    hiplens_types::put(table, Record{'b', 0, 0, (int)sizeof(T), 0}, bytes);
    Members<T, 0, Leaves<T>::value>::write(table);
}

template <class T> __device__ int describe(Table &table, int tag, long long count)
{
    Name<T>::write(table, Record{tag, (int)sizeof(T), (int)alignof(T), 0, count});
    hiplens_types::flatten<T>(table, typename Count<Leaves<T>::value>::type());
    return 0;
}

template <class R, class... P> __device__ void kernel(Table &table, R (*)(P...))
{
    hiplens_types::put(table, Record{'K', 0, 0, 0, 0}, nullptr);
    int order[] = {0, hiplens_types::describe<P>(table, 'P', 1)...};
    (void)order;
}

template <class T> __device__ void symbol(Table &table)
{
    typedef typename Element<T>::type E;
    hiplens_types::describe<E>(table, 'S', (long long)(sizeof(T) / sizeof(E)));
}
} // namespace hiplens_types
