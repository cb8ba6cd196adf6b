// What a stage's first pass reads: raw samples, which it converts and windows, or the points that
// the stage before it wrote. `input` is the start of the frame.

typedef INPUT_POINT Input;

INLINE float2 converted(Input sample) {
#if OFFSET_BINARY
    return convert_float2(sample) - 127.5f;
#else
    return convert_float2(sample);
#endif
}

INLINE float2 read_point(global const Input* input, global const float* tables, uint at,
                         uint offset) {
#if SOURCE == WINDOWED
    return converted(ELEMENT(global const, Input, input, at, offset)) *
           TABLE(float, WEIGHTS, at, offset);
#elif SOURCE == CHIRPED
    if (at + offset >= SIZE) return (float2)(0.0f);
    return times(converted(ELEMENT(global const, Input, input, at, offset)),
                 TABLE(float2, WEIGHTS, at, offset));
#else
    return ELEMENT(global const, Input, input, at, offset);
#endif
}

// Here `at` and `offset` count pairs.
INLINE float4 read_pair(global const Input* input, global const float* tables, uint at,
                        uint offset) {
#if SOURCE == CHIRPED || !PAIRS_ALIGNED
    return (float4)(read_point(input, tables, 2 * at, 2 * offset),
                    read_point(input, tables, 2 * at, 2 * offset + 1));
#else
    float4 pair = convert_float4(ELEMENT(global const, INPUT_PAIR, input, at, offset));
#if OFFSET_BINARY
    pair -= 127.5f;
#endif
#if SOURCE == WINDOWED
    pair *= TABLE(float2, WEIGHTS, at, offset).xxyy;
#endif
    return pair;
#endif
}
