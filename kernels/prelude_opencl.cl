// The words that the kernels use, as OpenCL C. prelude_gles.glsl gives the same words in GLSL, and
// docs/architecture.md says what they mean.

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")

#define vec2(a, b) (float2)(a, b)
#define vec4(a, b, c, d) (float4)(a, b, c, d)
#define uvec4(a, b, c, d) (uint4)(a, b, c, d)
#define side_by_side(a, b) (float4)(a, b)

// Element `at + offset` of an array, where `offset` is a constant. Adding it last puts it into the
// load or store instruction; otherwise Midgard spends 64-bit arithmetic on every address.
#define ELEMENT(space, Type, array, at, offset)                    \
    (*(space Type*)((space ushort*)((space Type*)(array) + (at)) + \
                    (offset) * ((uint)sizeof(Type) / 2)))

#if INPUT == BYTES
typedef global const ushort* Input;
#define INPUT_ONE(from, at, offset) (uint) ELEMENT(global const, ushort, from, at, offset)
#define INPUT_VECTOR(from, at, offset) ELEMENT(global const, uint, from, at, offset)
#elif INPUT == SHORTS
typedef global const uint* Input;
#define INPUT_ONE(from, at, offset) ELEMENT(global const, uint, from, at, offset)
#define INPUT_VECTOR(from, at, offset) ELEMENT(global const, uint2, from, at, offset)
#elif INPUT == POINTS
typedef global const float2* Input;
#define INPUT_ONE(from, at, offset) ELEMENT(global const, float2, from, at, offset)
#define INPUT_VECTOR(from, at, offset) ELEMENT(global const, float4, from, at, offset)
#else
typedef global const float* Input;
#define INPUT_ONE(from, at, offset) ELEMENT(global const, float, from, at, offset)
#define INPUT_VECTOR(from, at, offset) ELEMENT(global const, float4, from, at, offset)
#endif

#if OUTPUT == POINTS
typedef global float2* Output;
#define OUTPUT_ONE(to, at, offset) ELEMENT(global, float2, to, at, offset)
#else
typedef global float* Output;
#define OUTPUT_ONE(to, at, offset) ELEMENT(global, float, to, at, offset)
#endif
#define OUTPUT_VECTOR(to, at, offset) ELEMENT(global, float4, to, at, offset)
#define OUTPUT_WORD(at) ((global uint*)destination)[at]

typedef global const float* Tables;
#define TABLE_UINT(start, at, offset) ELEMENT(global const, uint, tables, at, (start) + (offset))
#define TABLE_FLOAT(start, at, offset) ELEMENT(global const, float, tables, at, (start) + (offset))
#define TABLE_FLOAT2(start, at, offset) \
    ELEMENT(global const, float2, tables, at, (start) / 2 + (offset))
#define TABLE_UINT4(start, at, offset) \
    ELEMENT(global const, uint4, tables, at, (start) / 4 + (offset))
#define TABLE_FLOAT4(start, at, offset) \
    ELEMENT(global const, float4, tables, at, (start) / 4 + (offset))

typedef local float4* Work;
#define DECLARE_WORK local float4 work_of_group[GROUP_PAIRS];
#define WORK_POINT(at, offset) ELEMENT(local, float2, work, at, offset)
#define WORK_PAIR(at, offset) ELEMENT(local, float4, work, at, offset)
#define SET_WORK_PAIR(at, offset, value) WORK_PAIR(at, offset) = value;

#define LOCAL_ID (uint) get_local_id(0)
#define GROUP_ID (uint) get_group_id(0)
#define LOCAL_BARRIER barrier(CLK_LOCAL_MEM_FENCE);
#define GLOBAL_BARRIER barrier(CLK_GLOBAL_MEM_FENCE);

#define KERNEL(a, b, c, d, e, f, g, h)                                                    \
    kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void run(                   \
        global uint* restrict header, Input restrict source, Output restrict destination, \
        Tables restrict tables, uint a, uint b, uint c, uint d, uint e, uint f, uint g, uint h)
