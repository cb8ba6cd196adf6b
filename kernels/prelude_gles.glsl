// The words that the kernels use, as GLSL ES 3.10. prelude_opencl.cl gives the same words in OpenCL C.
//
// GLSL has no pointers. Input, Output and Work are offsets in elements, and a buffer is declared
// once for each type that is read from it. That takes all eight storage blocks that Panfrost has.

precision highp float;
precision highp int;

// In GLSL ES it would ask for a constant expression.
#define const
#define INLINE
#define UNROLL
#define MAXFLOAT 3.4028234e38

#define float2 vec2
#define float4 vec4
#define uint2 uvec2
#define uint4 uvec4
#define side_by_side vec4
#define as_int4 ivec4
#define as_float uintBitsToFloat
#define convert_float4 vec4

#define Input uint
#define Output uint
#define Tables uint
#define Work uint
#define work_of_group 0u

layout(std430, binding = 0) buffer Header { uint header[]; };

#define INPUT_BLOCK(Name, Type, array) layout(std430, binding = 1) restrict readonly buffer Name { Type array[]; };
#if INPUT == BYTES
INPUT_BLOCK(InputVectors, uint, input_vectors)
INPUT_BLOCK(InputRuns, uvec4, input_runs)
#define INPUT_RUN(from, at, offset) input_runs[(from) / 8 + (at) + (offset)]
INLINE uint half_word(uint at) { return input_vectors[at / 2u] >> at % 2u * 16u; }
#define INPUT_ONE(from, at, offset) half_word((from) + (at) + (offset))
#else
#define INPUT_ONE(from, at, offset) input_ones[(from) + (at) + (offset)]
#endif
#if INPUT == SHORTS
INPUT_BLOCK(InputOnes, uint, input_ones)
INPUT_BLOCK(InputVectors, uvec2, input_vectors)
#elif INPUT == POINTS
INPUT_BLOCK(InputOnes, vec2, input_ones)
INPUT_BLOCK(InputVectors, vec4, input_vectors)
#elif INPUT == POWERS
INPUT_BLOCK(InputOnes, float, input_ones)
INPUT_BLOCK(InputVectors, vec4, input_vectors)
#endif
#define INPUT_VECTOR(from, at, offset) input_vectors[(from) / (INPUT == POWERS ? 4 : 2) + (at) + (offset)]

// One work-item clears totals that another adds to.
#if OUTPUT == POINTS
layout(std430, binding = 2) buffer OutputOnes { vec2 output_ones[]; };
#else
layout(std430, binding = 2) coherent buffer OutputOnes { float output_ones[]; };
#endif
#if INPUT == POWERS
layout(std430, binding = 2) buffer OutputWords { uint output_words[]; };
#else
layout(std430, binding = 2) coherent buffer OutputVectors { vec4 output_vectors[]; };
#endif
#define OUTPUT_WORD(at) output_words[at]
#define OUTPUT_ONE(to, at, offset) output_ones[(to) + (at) + (offset)]
#define OUTPUT_VECTOR(to, at, offset) output_vectors[(to) / (OUTPUT == POWERS ? 4 : 2) + (at) + (offset)]

layout(std430, binding = 3) readonly buffer TableOnes { uint table_ones[]; };
layout(std430, binding = 3) readonly buffer TableTwos { uvec2 table_twos[]; };
layout(std430, binding = 3) readonly buffer TableFours { uvec4 table_fours[]; };
// The first tables are also a uniform block. Midgard reads that in one bundle, and storage in three.
layout(std140, binding = 0) uniform NearTables { uvec4 near_fours[NEAR_FLOATS / 4]; };
#define TABLE_UINT(start, at, offset) table_ones[(at) + ((start) + (offset))]
#define TABLE_FLOAT(start, at, offset) uintBitsToFloat(TABLE_UINT(start, at, offset))
#define TABLE_FLOAT2(start, at, offset) uintBitsToFloat(table_twos[(at) + ((start) / 2 + (offset))])
#define TABLE_UINT4(start, at, offset) \
    ((start) < NEAR_END ? near_fours[(at) + ((start) / 4 + (offset))] : table_fours[(at) + ((start) / 4 + (offset))])
#define TABLE_FLOAT4(start, at, offset) uintBitsToFloat(TABLE_UINT4(start, at, offset))

// Shared memory has one type, so it holds pairs only if no pass works on single points.
#define DECLARE_WORK
#if ONLY_PAIRS
shared vec4 work_pairs[GROUP_PAIRS];
#define WORK_PAIR(at, offset) work_pairs[work + (at) + (offset)]
#define SET_WORK_PAIR(at, offset, value) WORK_PAIR(at, offset) = value;
#else
shared vec2 work_points[2 * GROUP_PAIRS];
#define WORK_POINT(at, offset) work_points[2 * work + (at) + (offset)]
#define WORK_PAIR(at, offset) vec4(WORK_POINT(2 * (at), 2 * (offset)), WORK_POINT(2 * (at), 2 * (offset) + 1))
#define SET_WORK_PAIR(at, offset, value)                  \
    {                                                     \
        vec4 both = value;                                \
        WORK_POINT(2 * (at), 2 * (offset)) = both.xy;     \
        WORK_POINT(2 * (at), 2 * (offset) + 1) = both.zw; \
    }
#endif

#define LOCAL_ID gl_LocalInvocationID.x
#define GROUP_ID gl_WorkGroupID.x
#define LOCAL_BARRIER memoryBarrierShared(); barrier();
#define GLOBAL_BARRIER memoryBarrierBuffer(); barrier();

layout(local_size_x = GROUP) in;
layout(location = 0) uniform uvec4 arguments[2];

#define SIGNATURE(a, b, c, d, e, f, g, h) \
    void run(Input source, Output destination, Tables tables, uint a, uint b, uint c, uint d, uint e, uint f, uint g, uint h)
#define KERNEL(a, b, c, d, e, f, g, h)                                                    \
    SIGNATURE(a, b, c, d, e, f, g, h);                                                    \
    void main() {                                                                         \
        run(0u, 0u, 0u, arguments[0].x, arguments[0].y, arguments[0].z, arguments[0].w,   \
            arguments[1].x, arguments[1].y, arguments[1].z, arguments[1].w);              \
    }                                                                                     \
    SIGNATURE(a, b, c, d, e, f, g, h)
