#pragma once

#include "analysis/corrector.h"
#include "analysis/dc_remover.h"
#include "analysis/plan.h"
#include "analysis/reporter.h"
#include "analysis/slot_ring.h"
#include "analysis/spectra_pool.h"
#include "analysis/sweep/stitcher.h"

namespace spectrad {

/// What outlives an engine when a change of sample rate or format replaces it.
struct RunProgress {
    std::uint64_t lost_in_capture = 0;
    std::uint64_t unreported_loss = 0;
    std::int64_t last_live_time_ns = INT64_MIN;
    std::uint64_t sweeps = 0;
};

/// Feeds filled slots to the engine, and publishes the spectra. Compute thread only.
class ComputeStage final : private ResultSink {
public:
    ComputeStage(const Plan& plan, Engine& engine, SlotRing& ring, Reporter& reporter,
                 RunProgress& progress);

    /// Computes one slot. False if none came: at once unless `wait`, else when the ring is closed.
    bool step(bool wait);
    /// After the last slot: has a GPU checked once more, for the spectra since its last check.
    void finish() { engine_.check_at_end(*this); }

private:
    void add(const Partial& partial) override;
    void spot_check_passed() override;
    void read_from_gpu(std::uint64_t bytes) override;
    void engine_changed(const EngineChange& change) override;

    void submit(FilledSlot& slot);
    float shift_bins(const SlotStamp& stamp) const;
    void collect(const FilledSlot& slot);
    void account_for(const FilledSlot& slot, BatchOutcome outcome);
    void open_spectrum(std::uint64_t first_frame, std::uint64_t frames);
    void close_early();
    void publish(bool finite, std::uint64_t frames);
    void withhold();
    void publish_spectrum();
    void publish(Spectra& spectra);
    void stitch_hop();
    void spoil_sweep();
    std::span<const float> levels(Trace trace);

    const Plan plan_;
    Engine& engine_;
    SlotRing& ring_;
    Reporter& reporter_;
    Counters& counters_;
    RunProgress& progress_;
    Averager averager_;
    std::optional<Corrector> corrector_;
    std::optional<DcRemover> dc_remover_;
    SpectraPool results_;

    struct Sweeping {
        Stitcher stitcher;
        bool hop_spoiled = false;   ///< That of the slot being collected.
        std::int64_t start_ns = 0;  ///< Of the sweep under way, as its slots have it.
    };
    std::optional<Sweeping> sweeping_;

    std::optional<FilledSlot> ahead_;  ///< Submitted, so that a GPU has work while we publish.
    FilledSlot current_;
    /// The open spectrum's heading, the frames that complete it, and where in the slot it ends.
    Heading open_;
    std::uint64_t first_sample_ = 0;
    SlotStamp open_stamp_;
    bool is_open_ = false;
    bool rate_trusted_ = true;  ///< In each of the open spectrum's slots.
    std::uint64_t frames_wanted_ = 0, end_frame_ = 0;

    std::uint64_t overlap_owed_ = 0;
    std::uint64_t first_unchecked_sequence_;
    std::uint64_t slot_bytes_read_ = 0;  ///< By the capture thread, for the batch being collected.
    std::int64_t publishing_ns_ = 0;
    log::RateLimit withheld_warning_;
};

}  // namespace spectrad
