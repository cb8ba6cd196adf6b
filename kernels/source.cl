// What a stage's first pass reads: raw samples, which it converts and windows, or the points that
// the stage before it wrote.

// Integers are loaded as whole words and taken apart here: Mesa miscompiles 8-bit vectors for
// Midgard, and says nothing.
#if INPUT == BYTES
INLINE float4 converted_pair(uint word) {
#if OFFSET_BINARY && DESKTOP
    return convert_float4(uvec4(word, word, word, word) >> uvec4(0, 8, 16, 24) & 255u) - 127.5f;
#elif OFFSET_BINARY
    // Masks and products can go to units that are idle, but shifts wait for the one adder.
    const uint4 bytes =
        uvec4(word, word, word, word) & uvec4(0xffu, 0xff00u, 0xff0000u, 0xff000000u);
    return convert_float4(bytes) * vec4(1.0f, 1.0f / 256.0f, 1.0f / 65536.0f, 1.0f / 16777216.0f) -
           127.5f;
#else
    return convert_float4(as_int4(uvec4(word, word, word, word) << uvec4(24, 16, 8, 0)) >> 24);
#endif
}
INLINE float2 converted_point(uint word) { return converted_pair(word).xy; }
#elif INPUT == SHORTS
INLINE float4 converted_pair(uint2 words) {
    return convert_float4(as_int4(words.xxyy << uvec4(16, 0, 16, 0)) >> 16);
}
INLINE float2 converted_point(uint word) {
    return converted_pair(uvec4(word, word, word, word).xy).xy;
}
#else
#define converted_pair(pair) (pair)
#define converted_point(point) (point)
#endif

INLINE float2 read_point(Input frame, Tables tables, uint at, uint offset) {
#if SOURCE == WINDOWED
    return converted_point(INPUT_ONE(frame, at, offset)) * TABLE_FLOAT(WEIGHTS, at, offset);
#elif SOURCE == CHIRPED
    if (at + offset >= SIZE) return vec2(0.0f, 0.0f);
    return times(converted_point(INPUT_ONE(frame, at, offset)), TABLE_FLOAT2(WEIGHTS, at, offset));
#else
    return INPUT_ONE(frame, at, offset);
#endif
}

// Here `at` and `offset` count pairs, and lead to the first leg of a butterfly.
INLINE float4 read_pair(Input frame, Tables tables, uint at, uint offset, uint leg) {
    const uint ahead = offset + leg * LEG_PAIRS;
#if SOURCE == CHIRPED
    return side_by_side(read_point(frame, tables, 2 * at, 2 * ahead),
                        read_point(frame, tables, 2 * at, 2 * ahead + 1));
#else
#if FIRST_RUN == 4
    const uint4 words = INPUT_RUN(frame, at / 4, ahead / 4);
    const uint word = ahead % 4 == 0   ? words.x
                      : ahead % 4 == 1 ? words.y
                      : ahead % 4 == 2 ? words.z
                                       : words.w;
    const float4 pair = converted_pair(word);
#elif PAIRS_ALIGNED
    const float4 pair = converted_pair(INPUT_VECTOR(frame, at, ahead));
#else
    const float4 pair = side_by_side(converted_point(INPUT_ONE(frame, 2 * at, 2 * ahead)),
                                     converted_point(INPUT_ONE(frame, 2 * at, 2 * ahead + 1)));
#endif
#if SOURCE == WINDOWED
    // One load serves two legs.
    const float4 weights = TABLE_FLOAT4(WEIGHTS, at, offset + leg / 2 * LEG_PAIRS);
    return pair * (leg % 2 == 0 ? weights.xxyy : weights.zzww);
#else
    return pair;
#endif
#endif
}
