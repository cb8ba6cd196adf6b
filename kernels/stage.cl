// One stage of the transform: all its passes, over one tile of every frame of one piece.
//
// Piece p is frames piece_starts[p] up to piece_starts[p + 1], all of one spectrum. ITEMS
// work-items share a tile. Where that is less than a group, LANES tiles lie side by side, and all
// go round `longest_piece` times so that every work-item meets every barrier.

#define TILES (LENGTH / TILE)
#define TILES_ACROSS (ROW_STEP / COLUMNS)

// A lone tile has a frame in every round, but its passes still stand behind a test that the
// compiler cannot decide. That keeps their twiddles and addresses from holding registers all
// through the frame loop: Midgard then does not spill, and a desktop runs more groups at once. A
// desktop does have room for those of the first pass.
#define HAS_FRAME(number) \
    (LANES > 1 ? done < frames : (DESKTOP && number == 0) || done < longest_piece)

#define RUN_PASS(number)                                                                       \
    if (HAS_FRAME(number))                                                                     \
        pass_##number(input + (input_offset + frame * input_step), FRAME_TARGET, tables, work, \
                      origin, item);                                                           \
    if (WORK_PAIRS > 0) barrier(CLK_LOCAL_MEM_FENCE);

kernel __attribute__((reqd_work_group_size(ITEMS * LANES, 1, 1))) void stage(
    global const uint* restrict piece_starts, global const Input* restrict input,
    global Output* restrict output, global const float* restrict tables, uint first_piece,
    uint end_piece, uint longest_piece, uint input_offset, uint input_step, uint output_offset) {
    local float4 work_of_group[WORK_PAIRS > 0 ? WORK_PAIRS * LANES : 1];

    const uint index = (uint)get_local_id(0);
    const uint lane = LANES == 1 ? 0 : index / ITEMS;
    const uint item = LANES == 1 ? index : index % ITEMS;
    local float4* const work = work_of_group + lane * WORK_PAIRS;

    const uint unit = (uint)get_group_id(0) * LANES + lane;
    const uint piece = min(first_piece + unit / TILES, end_piece);
    const uint tile = unit % TILES;
    const uint origin = tile / TILES_ACROSS * (ROWS * ROW_STEP) + tile % TILES_ACROSS * COLUMNS;

    const uint first_frame = piece_starts[piece];
    const uint frames = piece_starts[min(piece + 1, end_piece)] - first_frame;
    const uint rounds = LANES > 1 ? longest_piece : frames;

    OPEN_PIECE
    for (uint done = 0; done < rounds; ++done) {
        const uint frame = first_frame + done;
        EACH_PASS(RUN_PASS)
    }
    CLOSE_PIECE
}
