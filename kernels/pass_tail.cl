// The last pass over pairs, of radix 4 or 8. Its legs are neighbours, so the final radix-2 step
// falls within a register; the sink takes it. Outputs are in the order of pass_even.cl's radix 8,
// and 0, 2, 1, 3 for radix 4.

#define TAIL_PAIR(leg) WORK_PAIR(moving*(RADIX / 2), 2 * offset + leg)

INLINE void PASS(PASS_PARAMETERS) {
    EACH_TRIP(TILE / RADIX) {
        const uint moving = UNROLLED == 1 ? item : item + trip * ITEMS;
        const uint at = origin / 4 + moving * (RADIX / 4);
        const uint offset = UNROLLED == 1 ? trip * ITEMS * (RADIX / 4) : 0;
        float4 x0 = TAIL_PAIR(0), x1 = TAIL_PAIR(1);
#if RADIX == 4
        const float4 difference = (x0 - x1).xywz * vec4(1.0f, 1.0f, 1.0f, -1.0f);
        write_four(target, tables, at, offset, x0 + x1, difference);
#else
        float4 x2 = TAIL_PAIR(2), x3 = TAIL_PAIR(3);
        BUTTERFLY_4(float4, pair_times_minus_i, x0, x1, x2, x3)
        x1 = pair_times(x1, vec4(1.0f, 0.0f, HALF_ROOT_2, -HALF_ROOT_2));
        write_four(target, tables, at, offset, x0, x1);
        x2 = x2.xywz * vec4(1.0f, 1.0f, 1.0f, -1.0f);
        x3 = pair_times(x3, vec4(1.0f, 0.0f, -HALF_ROOT_2, -HALF_ROOT_2));
        write_four(target, tables, at, offset + 1, x2, x3);
#endif
    }
}
