#pragma once

#include <memory>
#include <stop_token>

#include "engine/compute_settings.h"
#include "engine/engine.h"

namespace spectrad {

/// The engine that the settings ask for, ready to run. Throws if they allow none that works.
/// A slow driver can make this take many seconds; `stop` cuts the wait short.
std::unique_ptr<Engine> select_engine(const ComputeSettings& settings, const Job& job,
                                      const std::stop_token& stop);

}  // namespace spectrad
