// The last stage's sink where registers are few: power goes straight into the piece's own row, so
// no atomics are needed. A row holds LENGTH sums, then any maxima, then any minima.

typedef float Output;
typedef global float* Target;

#define MAXIMA LENGTH
#define MINIMA ((1 + WITH_MAX) * LENGTH)

#define OPEN_PIECE                                                                   \
    global float* const row = output + piece * ((1 + WITH_MAX + WITH_MIN) * LENGTH); \
    if (frames > 0) clear_tile(row + origin, item);                                  \
    barrier(CLK_GLOBAL_MEM_FENCE);
#define FRAME_TARGET row
#define CLOSE_PIECE

#if TILE % 4 == 0
#define CLEAR_WIDTH 4
typedef float4 Cleared;
#else
#define CLEAR_WIDTH 1
typedef float Cleared;
#endif

INLINE void clear_tile(global float* tile, uint item) {
    for (uint at = item; at < TILE / CLEAR_WIDTH; at += ITEMS) {
        global Cleared* const sum = (global Cleared*)tile + at;
        *sum = (Cleared)(0.0f);
        if (WITH_MAX) sum[MAXIMA / CLEAR_WIDTH] = (Cleared)(0.0f);
        if (WITH_MIN) sum[MINIMA / CLEAR_WIDTH] = (Cleared)(MAXFLOAT);
    }
}

#define TOTAL(Type, trace) \
    ELEMENT(global, Type, target, at, (trace)*4 / (uint)sizeof(Type) + offset)

#define ADD_POWER(Type)                                                  \
    TOTAL(Type, 0) += power;                                             \
    if (WITH_MAX) TOTAL(Type, MAXIMA) = max(TOTAL(Type, MAXIMA), power); \
    if (WITH_MIN) TOTAL(Type, MINIMA) = min(TOTAL(Type, MINIMA), power);

INLINE void write_point(Target target, global const float* tables, uint at, uint offset, uint turn,
                        float2 value) {
    const float2 squares = value * value;
    const float power = squares.x + squares.y;
    ADD_POWER(float)
}

// Takes the last radix-2 step within each of two pairs. `at` and `offset` count fours.
INLINE void write_four(Target target, global const float* tables, uint at, uint offset, float4 a,
                       float4 b) {
    const float4 signs = (float4)(1.0f, 1.0f, -1.0f, -1.0f);
    a = a.xyxy + a.zwzw * signs;
    b = b.xyxy + b.zwzw * signs;
    a *= a;
    b *= b;
    const float4 power = (float4)(a.xz + a.yw, b.xz + b.yw);
    ADD_POWER(float4)
}
