#include "tasks/analyze/signal_sorter.h"

#include <algorithm>
#include <system_error>

#include "views/pictures/output_file.h"

namespace spectrad::analyze {
namespace {

constexpr std::size_t batch_signals = 65'536, piece_signals = 64;

void check_scratch(bool succeeded) {
    if (!succeeded)
        throw std::system_error{errno, std::generic_category(),
                                "cannot keep the signals in a scratch file beside the output"};
}

/// What is left of a sorted batch.
struct SortedBatch {
    std::vector<HeardSignal> piece;
    std::uint64_t next = 0, end = 0;  ///< In the scratch file.
    std::size_t at = 0;

    /// False if there is nothing left.
    bool fill(int file) {
        if (at < piece.size()) return true;
        if (next == end) return false;
        piece.resize(piece_signals);
        constexpr auto bytes = piece_signals * sizeof(HeardSignal);
        check_scratch(::pread(file, piece.data(), bytes,
                              static_cast<off_t>(next * sizeof(HeardSignal))) == bytes);
        next += piece_signals;
        at = 0;
        return true;
    }
};

}  // namespace

void SignalSorter::add(const HeardSignal& signal) {
    held_.push_back(signal);
    if (held_.size() < batch_signals) return;
    std::ranges::sort(held_, before_);
    if (!scratch_) scratch_ = report::scratch_file(folder_);
    check_scratch(try_write_all(scratch_.get(), {reinterpret_cast<const char*>(held_.data()),
                                                 held_.size() * sizeof signal}));
    held_.clear();
    ++batches_;
}

void SignalSorter::drain(const std::function<void(const HeardSignal&)>& visit) {
    std::ranges::sort(held_, before_);
    std::vector<SortedBatch> heap{{std::move(held_)}};
    for (std::uint64_t batch = 0; batch < batches_; ++batch)
        heap.push_back({{}, batch * batch_signals, (batch + 1) * batch_signals});
    for (auto& batch : heap) batch.fill(scratch_.get());
    std::erase_if(heap, [](const auto& batch) { return batch.piece.empty(); });

    const auto later = [this](const SortedBatch& one, const SortedBatch& other) {
        return before_(other.piece[other.at], one.piece[one.at]);
    };
    std::ranges::make_heap(heap, later);
    while (!heap.empty()) {
        std::ranges::pop_heap(heap, later);
        auto& batch = heap.back();
        visit(batch.piece[batch.at++]);
        if (batch.fill(scratch_.get()))
            std::ranges::push_heap(heap, later);
        else
            heap.pop_back();
    }
}

}  // namespace spectrad::analyze
