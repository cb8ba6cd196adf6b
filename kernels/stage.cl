// One stage of the transform: all its passes, over one tile of every frame of one piece.
//
// Piece p is frames FIRST_FRAME(p) up to FIRST_FRAME(p + 1), all of one spectrum. ITEMS work-items
// share a tile. Where that is less than a group, LANES tiles lie side by side, and all go round
// `longest_piece` times so that every work-item meets every barrier.

#define FIRST_FRAME(piece) header[FIRST_FRAMES + (piece)]
#define TILES (LENGTH / TILE)
#define TILES_ACROSS (ROW_STEP / COLUMNS)

// A lone tile has a frame in every round, but its passes still stand behind a test that the
// compiler cannot decide. That keeps their twiddles and addresses from holding registers all
// through the frame loop: Midgard then does not spill, and a desktop runs more groups at once. A
// desktop does have room for those of the first pass.
#define HAS_FRAME(number) \
    (LANES > 1 ? done < frames : (DESKTOP == 1 && number == 0) || done < longest_piece)

#if WORK_PAIRS > 0
#define END_PASS LOCAL_BARRIER
#else
#define END_PASS
#endif

// The header ends where the samples begin. Counting back from there, it has the shift and then each
// frame's offset.
#if WITH_OFFSETS || WITH_SHIFT
#define FROM_HEADERS_END(words) as_float(header[input_offset * SAMPLE_BYTES / 4 - (words)])
#define CHANGE                                                                                  \
    vec4(FROM_HEADERS_END(2 + 2 * frame), FROM_HEADERS_END(3 + 2 * frame), FROM_HEADERS_END(1), \
         0.0f)
#else
#define CHANGE vec4(0.0f, 0.0f, 0.0f, 0.0f)
#endif

#define RUN_PASS(number, pass)                                                                 \
    if (HAS_FRAME(number))                                                                     \
        pass(source + (input_offset + frame * input_step), CHANGE, FRAME_TARGET, tables, work, \
             origin, item);                                                                    \
    END_PASS

KERNEL(first_group, first_piece, end_piece, longest_piece, input_offset, input_step, output_offset,
       stamps_at) {
    DECLARE_WORK

    const uint index = LOCAL_ID;
    const uint lane = LANES == 1 ? 0 : index / ITEMS;
    const uint item = LANES == 1 ? index : index % ITEMS;
    const Work work = work_of_group + lane * WORK_PAIRS;

    const uint unit = (first_group + GROUP_ID) * LANES + lane;
    const uint piece = min(first_piece + unit / TILES, end_piece);
    const uint tile = unit % TILES;
    const uint origin = tile / TILES_ACROSS * (ROWS * ROW_STEP) + tile % TILES_ACROSS * COLUMNS;

    const uint first_frame = FIRST_FRAME(piece);
    const uint frames = FIRST_FRAME(min(piece + 1, end_piece)) - first_frame;
    const uint rounds = LANES > 1 ? longest_piece : frames;

    OPEN_PIECE
    for (uint done = 0; done < rounds; ++done) {
        const uint frame = first_frame + done;
        EACH_PASS(RUN_PASS)
    }
    CLOSE_PIECE

    // Tells join.cl that this group ran to its end.
    GLOBAL_BARRIER
    if (LOCAL_ID == 0) header[stamps_at + first_group + GROUP_ID] = header[STAMP];
}
