// The last stage's sink where registers are few: power goes straight into the piece's own row, so
// no atomics are needed. A row holds LENGTH sums, then any maxima, then any minima.

#define Target Output

#define MAXIMA LENGTH
#define MINIMA ((1 + WITH_MAX) * LENGTH)

#define OPEN_PIECE                                                                 \
    const Target row = destination + piece * ((1 + WITH_MAX + WITH_MIN) * LENGTH); \
    if (frames > 0) clear_tile(row + origin, item);                                \
    GLOBAL_BARRIER
#define FRAME_TARGET row
#define CLOSE_PIECE

#if TILE % 4 == 0
#define CLEAR_WIDTH 4
#define CLEAR(trace, value) OUTPUT_VECTOR(tile, at, (trace) / 4) = vec4(value, value, value, value)
#else
#define CLEAR_WIDTH 1
#define CLEAR(trace, value) OUTPUT_ONE(tile, at, trace) = value
#endif

INLINE void clear_tile(Target tile, uint item) {
    for (uint at = item; at < TILE / CLEAR_WIDTH; at += ITEMS) {
        CLEAR(0, 0.0f);
        if (WITH_MAX == 1) CLEAR(MAXIMA, 0.0f);
        if (WITH_MIN == 1) CLEAR(MINIMA, MAXFLOAT);
    }
}

#define TOTAL_OF_ONE(trace) OUTPUT_ONE(target, at, (trace) + offset)
#define TOTAL_OF_FOUR(trace) OUTPUT_VECTOR(target, at, (trace) / 4 + offset)

#define ADD_POWER(TOTAL)                                          \
    TOTAL(0) += power;                                            \
    if (WITH_MAX == 1) TOTAL(MAXIMA) = max(TOTAL(MAXIMA), power); \
    if (WITH_MIN == 1) TOTAL(MINIMA) = min(TOTAL(MINIMA), power);

INLINE void write_point(Target target, Tables tables, uint at, uint offset, uint turn,
                        float2 value) {
    const float2 squares = value * value;
    const float power = squares.x + squares.y;
    ADD_POWER(TOTAL_OF_ONE)
}

// Takes the last radix-2 step within each of two pairs. `at` and `offset` count fours.
INLINE void write_four(Target target, Tables tables, uint at, uint offset, float4 a, float4 b) {
    const float4 signs = vec4(1.0f, 1.0f, -1.0f, -1.0f);
    a = a.xyxy + a.zwzw * signs;
    b = b.xyxy + b.zwzw * signs;
    a *= a;
    b *= b;
    const float4 power = side_by_side(a.xz + a.yw, b.xz + b.yw);
    ADD_POWER(TOTAL_OF_FOUR)
}
