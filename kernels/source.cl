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

// From one term of Taylor's series to the next, for the cosine and the sine in turn.
#define TERMS(k) (1.0f / (k * (k + vec4(-1.0f, 1.0f, -1.0f, 1.0f))))

// `change` has the frame's offset in x and y, and its shift in z, in radians for each sample. The
// pair's first sample is number `index` of the frame.
INLINE float4 changed_pair(float4 pair, float4 change, uint index) {
#if WITH_OFFSETS
    pair -= change.xyxy;
#endif
#if WITH_SHIFT
    if (change.z != 0.0f) {
        // The angle is at most a quarter turn. GLSL's own sine need only be right to 11 bits.
        const float4 indices = convert_float4(uvec4(index, index, index + 1u, index + 1u));
        const float4 angle = (indices - MIDDLE) * change.z, square = angle * angle;
        float4 series = 1.0f - square * TERMS(10.0f);
        series = 1.0f - series * square * TERMS(8.0f);
        series = 1.0f - series * square * TERMS(6.0f);
        series = 1.0f - series * square * TERMS(4.0f);
        series = 1.0f - series * square * TERMS(2.0f);
        pair = pair_times(pair, series * vec4(1.0f, angle.y, 1.0f, angle.w));
    }
#endif
    return pair;
}

INLINE float2 changed_point(float2 point, float4 change, uint index) {
    return changed_pair(point.xyxy, change, index).xy;
}

#define SAMPLE changed_point(converted_point(INPUT_ONE(frame, at, offset)), change, at + offset)

INLINE float2 read_point(Input frame, float4 change, Tables tables, uint at, uint offset) {
#if SOURCE == WINDOWED
    return SAMPLE * TABLE_FLOAT(WEIGHTS, at, offset);
#elif SOURCE == CHIRPED
    if (at + offset >= SIZE) return vec2(0.0f, 0.0f);
    return times(SAMPLE, TABLE_FLOAT2(WEIGHTS, at, offset));
#else
    return INPUT_ONE(frame, at, offset);
#endif
}

// Here `at` and `offset` count pairs, and lead to the first leg of a butterfly.
INLINE float4 read_pair(Input frame, float4 change, Tables tables, uint at, uint offset, uint leg) {
    const uint ahead = offset + leg * LEG_PAIRS;
#if SOURCE == CHIRPED
    return side_by_side(read_point(frame, change, tables, 2 * at, 2 * ahead),
                        read_point(frame, change, tables, 2 * at, 2 * ahead + 1));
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
    return changed_pair(pair, change, 2 * (at + ahead)) *
           (leg % 2 == 0 ? weights.xxyy : weights.zzww);
#else
    return pair;
#endif
#endif
}
