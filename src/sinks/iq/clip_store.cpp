#include "sinks/iq/clip_store.h"

namespace spectrad::iq {

OutputStatus ClipTally::status() const {
    constexpr std::int64_t longest_wait_ns = 10'000'000'000;
    const std::int64_t since_ns = waiting_since_ns_;
    const bool hangs = since_ns != 0 && steady_now_ns() - since_ns > longest_wait_ns;
    const std::lock_guard lock{mutex_};
    return {
        "clip",
        "clips",
        {"path", folder_},
        {{"written", "IQ clips that have been written.", written_},
         {"dropped", "IQ clips that could not be written, or were dropped as suspect.", dropped_},
         {"bytes_kept", "The size of the IQ clips in a folder.", bytes_kept_, false}},
        hangs ? "the disk has not answered for 10 s" : problem_};
}

void ClipTally::count_dropped(std::uint64_t clips, std::string_view why) {
    if (clips == 0) return;
    const auto total = dropped_ += clips;
    std::unique_lock lock{mutex_};
    if (!drop_warning_.allow()) return;
    lock.unlock();
    log::warning("{} clip(s) for {} have been dropped so far, the last since {}", total, folder_,
                 why);
}

bool ClipTally::has_problem() const {
    const std::lock_guard lock{mutex_};
    return problem_.has_value();
}

void ClipTally::set_problem(std::optional<std::string> problem) {
    const std::lock_guard lock{mutex_};
    problem_ = std::move(problem);
}

/// One thread's turn at the folder.
class ClipStore::Visit {
public:
    explicit Visit(ClipStore& store) : store_{store}, lock_{store.mutex_} { note_progress(); }
    ~Visit() {
        note_size();
        store_.tally_->waiting_since_ns_ = 0;
    }

    void note_progress() const { store_.tally_->waiting_since_ns_ = steady_now_ns(); }
    void note_size() const {
        store_.tally_->bytes_kept_ = store_.folder_ ? store_.folder_->bytes_kept() : 0;
    }

private:
    ClipStore& store_;
    const std::lock_guard<std::mutex> lock_;
};

ClipStore::ClipStore(const ClipSettings& settings, std::shared_ptr<ClipTally> tally)
    : tally_{std::move(tally)} {
    if (!settings.lazy) folder_.emplace(settings.folder);
}

ClipFolder& ClipStore::tended(const ClipSettings& settings) {
    auto& folder = folder_ ? *folder_ : folder_.emplace(settings.folder);
    folder.tend(settings.most_bytes);
    return folder;
}

void ClipStore::abandon() noexcept {
    if (folder_) folder_->abandon();
}

ClipEvent ClipStore::write(const Cut& cut, ClipRenderer& renderer, const ClipSettings& settings,
                           const Identity& identity) {
    const Visit visit{*this};
    try {
        auto& folder = tended(settings);
        folder.begin(renderer.most_bytes(cut));
        auto clip = renderer.render(cut, [&](std::span<const std::byte> bytes) {
            folder.write(bytes);
            visit.note_progress();
        });
        clip.node = identity.node;
        clip.pipeline = identity.pipeline;
        const auto path = folder.commit(clip, settings.naming);
        visit.note_size();
        ++tally_->written_;
        tally_->set_problem(std::nullopt);
        return {path.string(), clip.captures.front().time_ns,
                static_cast<double>(clip.samples) / clip.sample_rate_hz, clip.center_hz,
                clip.sample_rate_hz};
    } catch (const SamplesGone& error) {
        abandon();
        tally_->count_dropped(1, error.what());
        throw;
    } catch (const std::exception& error) {
        abandon();
        const auto problem = fmt::format("it cannot be written: {}", error.what());
        tally_->set_problem(fmt::format("cannot write: {}", error.what()));
        tally_->count_dropped(1, problem);
        throw std::runtime_error{problem};
    }
}

void ClipStore::tend(const ClipSettings& settings) {
    const Visit visit{*this};
    if (!folder_ && settings.lazy && !tally_->has_problem()) return;
    try {
        auto& folder = tended(settings);
        if (tally_->has_problem()) folder.probe();
        tally_->set_problem(std::nullopt);
    } catch (const std::exception& error) {
        tally_->set_problem(fmt::format("cannot write: {}", error.what()));
    }
}

}  // namespace spectrad::iq
