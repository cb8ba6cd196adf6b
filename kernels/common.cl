// Complex arithmetic, and the indices that every pass shares.
//
// The host joins these files into one program for each stage of a transform, behind the stage's
// shape and a prelude for OpenCL C or GLSL (kernel_source.cpp). A float2 is one complex point. A
// float4 is a pair of neighbouring points, which fills a Midgard register.

#define HALF_ROOT_2 0.70710678118654752f

INLINE float2 times(float2 a, float2 w) { return a * w.xx + a.yx * (w.yy * vec2(-1.0f, 1.0f)); }

INLINE float4 pair_times(float4 a, float4 w) {
    return a * w.xxzz + a.yxwz * w.yyww * vec4(-1.0f, 1.0f, -1.0f, 1.0f);
}

INLINE float2 times_minus_i(float2 a) { return a.yx * vec2(1.0f, -1.0f); }

INLINE float4 pair_times_minus_i(float4 a) { return a.yxwz * vec4(1.0f, -1.0f, 1.0f, -1.0f); }

#define BUTTERFLY_2(Type, a, b)      \
    {                                \
        const Type a_less_b = a - b; \
        a += b;                      \
        b = a_less_b;                \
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
#define IN_WORK(index) ((index) + (index) / 16 * PADDED)

#define PASS_PARAMETERS \
    Input frame, float4 change, Target target, Tables tables, Work work, uint origin, uint item

// A work-item takes butterflies item + trip * ITEMS. Where the loop is to stay a loop, its end
// depends on the work-item: Mesa unrolls any short loop with a known count, whatever it is told.
#define HAS_BUTTERFLY(count) (item + trip * ITEMS < (count))
#define EACH_TRIP(count)                                                             \
    UNROLL_HINT                                                                      \
    for (uint trip = 0; UNROLLED == 1 ? trip < TRIPS : HAS_BUTTERFLY(count); ++trip) \
        if (UNROLLED == 0 || TRIPS * ITEMS == (count) || HAS_BUTTERFLY(count))

// The tile index of the first point of a butterfly. Its other legs follow at steps of STRIDE.
#define FIRST_LEG(butterfly) ((butterfly) / STRIDE * (STRIDE * RADIX) + (butterfly) % STRIDE)

// The first pass reads from the source and the last writes to the sink. Between them the points
// stay in place in local memory.
#define LEG_IN_WORK(leg) WORK_POINT(IN_WORK(base), IN_WORK((leg)*STRIDE))

#define GET_POINT(leg)                                                                        \
    (FIRST == 1                                                                               \
         ? read_point(frame, change, tables, origin + IN_FRAME(base), IN_FRAME((leg)*STRIDE)) \
         : LEG_IN_WORK(leg))

#define PUT_POINT(leg, value)                                                        \
    if (LAST == 1)                                                                   \
        write_point(target, tables, origin + IN_FRAME(base), IN_FRAME((leg)*STRIDE), \
                    trip * RADIX + (leg), value);                                    \
    else if ((leg) == 0)                                                             \
        LEG_IN_WORK(0) = value;                                                      \
    else                                                                             \
        LEG_IN_WORK(leg) =                                                           \
            times(value, TABLE_FLOAT2(TWIDDLES, butterfly % STRIDE, ((leg)-1) * STRIDE));
