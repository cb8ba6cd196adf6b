// The sink of a stage that is not the last: complex points, for the next stage to read.

#define Target Output

#define OPEN_PIECE
#define FRAME_TARGET (destination + (output_offset + frame * LENGTH))
#define CLOSE_PIECE

INLINE void write_point(Target target, Tables tables, uint at, uint offset, uint turn,
                        float2 value) {
#if SINK == TWIDDLED
    OUTPUT_ONE(target, at, offset) =
        times(value, TABLE_FLOAT2(FACTORS, at % (ROWS * ROW_STEP), offset));
#else
    // The middle of Bluestein's convolution. Conjugated and in natural order, the product needs
    // only another forward transform.
    const float2 product = times(value, TABLE_FLOAT2(FACTORS, at, offset));
    OUTPUT_ONE(target, TABLE_UINT(BINS, at, offset), 0) = product * vec2(1.0f, -1.0f);
#endif
}

// Here `at` and `offset` count pairs.
INLINE void write_pair(Target target, Tables tables, uint at, uint offset, float4 value) {
#if SINK == TWIDDLED
    OUTPUT_VECTOR(target, at, offset) =
        pair_times(value, TABLE_FLOAT4(FACTORS, at % (ROWS * ROW_STEP / 2), offset));
#else
    write_point(target, tables, 2 * at, 2 * offset, 0u, value.xy);
    write_point(target, tables, 2 * at, 2 * offset + 1, 0u, value.zw);
#endif
}

// Takes the last radix-2 step within each of two pairs. `at` and `offset` count fours.
INLINE void write_four(Target target, Tables tables, uint at, uint offset, float4 a, float4 b) {
    const float4 signs = vec4(1.0f, 1.0f, -1.0f, -1.0f);
    write_pair(target, tables, 2 * at, 2 * offset, a.xyxy + a.zwzw * signs);
    write_pair(target, tables, 2 * at, 2 * offset + 1, b.xyxy + b.zwzw * signs);
}
