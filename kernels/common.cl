// Complex arithmetic, and the indices that every pass shares.
//
// The host joins these files into one program for each stage of a transform, and defines the
// stage's shape in front of them (kernel_source.cpp). A float2 is one complex point. A float4 is a
// pair of neighbouring points, which fills a Midgard register.

#define INLINE static inline __attribute__((always_inline))

#define HALF_ROOT_2 0.70710678118654752f

INLINE float2 times(float2 a, float2 w) { return a * w.xx + a.yx * (w.yy * (float2)(-1.0f, 1.0f)); }

INLINE float4 pair_times(float4 a, float4 w) {
    return a * w.xxzz + a.yxwz * w.yyww * (float4)(-1.0f, 1.0f, -1.0f, 1.0f);
}

INLINE float2 times_minus_i(float2 a) { return a.yx * (float2)(1.0f, -1.0f); }

INLINE float4 pair_times_minus_i(float4 a) { return a.yxwz * (float4)(1.0f, -1.0f, 1.0f, -1.0f); }

#define BUTTERFLY_2(a, b)                \
    {                                    \
        const float2 difference = a - b; \
        a += b;                          \
        b = difference;                  \
    }

#define BUTTERFLY_4(Type, turn, a, b, c, d)                       \
    {                                                             \
        const Type even_sum = a + c, even_difference = a - c;     \
        const Type odd_sum = b + d, odd_difference = turn(b - d); \
        a = even_sum + odd_sum;                                   \
        b = even_difference + odd_difference;                     \
        c = even_sum - odd_sum;                                   \
        d = even_difference - odd_difference;                     \
    }

// A tile is ROWS by COLUMNS points of a frame, and its columns are transformed side by side.
#define TILE (ROWS * COLUMNS)

// From a point's index in its tile to its distance from the tile's origin in the frame.
#define IN_FRAME(index) ((index) / COLUMNS * ROW_STEP + (index) % COLUMNS)

// From a point's index in its tile to its place in local memory. Padding keeps the work-items of
// the last pass on different banks.
#define IN_WORK(index) ((index) + (PADDED ? (index) / 16 : 0))

// Element `at + offset` of an array, where `offset` is a constant. Adding it in bytes puts it into
// the load or store instruction; otherwise Midgard spends 64-bit arithmetic on every address.
#define ELEMENT(space, Type, array, at, offset) \
    (*(space Type*)((space uchar*)((space Type*)(array) + (at)) + (offset) * (uint)sizeof(Type)))

// The same in the table that begins `start` floats into `tables`.
#define TABLE(Type, start, at, offset) \
    ELEMENT(global const, Type, tables, at, (start)*4 / (uint)sizeof(Type) + (offset))

#define PASS_PARAMETERS                                                                       \
    global const Input *input, Target target, global const float *tables, local float4 *work, \
        uint origin, uint item

// A work-item takes butterflies item + trip * ITEMS. Where the loop is to stay a loop, its end
// depends on the work-item: Mesa unrolls any short loop with a known count, whatever it is told.
#define HAS_BUTTERFLY(count) (item + trip * ITEMS < (count))
#define EACH_TRIP(count)                                                        \
    UNROLL_HINT                                                                 \
    for (uint trip = 0; UNROLLED ? trip < TRIPS : HAS_BUTTERFLY(count); ++trip) \
        if (!UNROLLED || TRIPS * ITEMS == (count) || HAS_BUTTERFLY(count))

// The tile index of the first point of a butterfly. Its other legs follow at steps of STRIDE.
#define FIRST_LEG(butterfly) ((butterfly) / STRIDE * (STRIDE * RADIX) + (butterfly) % STRIDE)

// The first pass reads from the source and the last writes to the sink. Between them the points
// stay in place in local memory.
#define WORK_POINT(leg) ELEMENT(local, float2, work, IN_WORK(base), IN_WORK((leg)*STRIDE))

#define GET_POINT(leg)                                                                  \
    (FIRST ? read_point(input, tables, origin + IN_FRAME(base), IN_FRAME((leg)*STRIDE)) \
           : WORK_POINT(leg))

#define PUT_POINT(leg, value)                                                        \
    if (LAST)                                                                        \
        write_point(target, tables, origin + IN_FRAME(base), IN_FRAME((leg)*STRIDE), \
                    trip * RADIX + (leg), value);                                    \
    else if ((leg) == 0)                                                             \
        WORK_POINT(0) = value;                                                       \
    else                                                                             \
        WORK_POINT(leg) =                                                            \
            times(value, TABLE(float2, TWIDDLES, butterfly % STRIDE, ((leg)-1) * STRIDE));
