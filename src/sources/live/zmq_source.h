#pragma once

#include <memory>

#include "sources/source.h"

namespace spectrad {

struct ZmqSourceSettings {
    std::string connect;  ///< tcp://HOST:PORT or ipc://PATH.
    std::optional<SampleFormat> format;
    std::string key;                  ///< Empty takes every message, with a key or without.
    std::optional<bool> pass_tags;    ///< If not set, the messages show it.
    std::uint32_t vector_length = 1;  ///< Samples in one item. Offsets count items.

    bool operator==(const ZmqSourceSettings&) const = default;
};

/// Samples from a ZeroMQ PUB socket, such as GNU Radio's ZMQ PUB Sink.
std::unique_ptr<Source> make_source(const ZmqSourceSettings& settings, const Tuning& tuning);

}  // namespace spectrad
