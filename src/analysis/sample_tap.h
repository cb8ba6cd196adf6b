#pragma once

#include <functional>

#include "analysis/pipeline_settings.h"
#include "core/sample_block.h"
#include "receiver/feed.h"

namespace spectrad {

SampleStream samples_of(const StreamInfo& stream, const Conditioning& conditioning);

/// A feed that shows all its samples to `take` on their way, on the thread that reads.
std::unique_ptr<Feed> tapped(std::unique_ptr<Feed> feed, const Conditioning& conditioning,
                             std::function<void(const SampleBlock&)> take);

}  // namespace spectrad
