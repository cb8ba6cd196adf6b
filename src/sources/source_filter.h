#pragma once

#include <memory>

#include "sources/source.h"

namespace spectrad {

/// A source that stands in front of another, and passes on whatever it does not override.
class SourceFilter : public Source {
public:
    explicit SourceFilter(std::unique_ptr<Source> inner) : inner_{std::move(inner)} {}

    Pace pace() const noexcept override { return inner_->pace(); }
    const StreamInfo& info() const noexcept override { return inner_->info(); }
    std::string name() const override { return inner_->name(); }
    void open() override { inner_->open(); }
    void close() noexcept override { inner_->close(); }
    bool tunable() const noexcept override { return inner_->tunable(); }
    Tuned retune(const Retune& change) override { return inner_->retune(change); }
    std::string problem() const override { return inner_->problem(); }

protected:
    std::unique_ptr<Source> inner_;
};

}  // namespace spectrad
