// The sink of a stage that is not the last: complex points, for the next stage to read.

typedef float2 Output;
typedef global float2* Target;

#define OPEN_PIECE
#define FRAME_TARGET (output + (output_offset + frame * LENGTH))
#define CLOSE_PIECE

INLINE void write_point(Target target, global const float* tables, uint at, uint offset, uint turn,
                        float2 value) {
#if SINK == TWIDDLED
    ELEMENT(global, float2, target, at, offset) =
        times(value, TABLE(float2, FACTORS, at % (ROWS * ROW_STEP), offset));
#else
    // The middle of Bluestein's convolution. Conjugated and in natural order, the product needs
    // only another forward transform.
    const float2 product = times(value, TABLE(float2, FACTORS, at, offset));
    target[TABLE(uint, BINS, at, offset)] = product * (float2)(1.0f, -1.0f);
#endif
}

// Here `at` and `offset` count pairs.
INLINE void write_pair(Target target, global const float* tables, uint at, uint offset,
                       float4 value) {
#if SINK == TWIDDLED
    ELEMENT(global, float4, target, at, offset) =
        pair_times(value, TABLE(float4, FACTORS, at % (ROWS * ROW_STEP / 2), offset));
#else
    write_point(target, tables, 2 * at, 2 * offset, 0, value.xy);
    write_point(target, tables, 2 * at, 2 * offset + 1, 0, value.zw);
#endif
}

// Takes the last radix-2 step within each of two pairs. `at` and `offset` count fours.
INLINE void write_four(Target target, global const float* tables, uint at, uint offset, float4 a,
                       float4 b) {
    const float4 signs = (float4)(1.0f, 1.0f, -1.0f, -1.0f);
    write_pair(target, tables, 2 * at, 2 * offset, a.xyxy + a.zwzw * signs);
    write_pair(target, tables, 2 * at, 2 * offset + 1, b.xyxy + b.zwzw * signs);
}
