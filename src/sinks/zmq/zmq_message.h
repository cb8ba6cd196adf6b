#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <zmq.hpp>

namespace spectrad {

/// The bytes of the messages that an endpoint has made and ZeroMQ has not yet freed. Subscribers'
/// queues share their messages, so this is all the memory that they take together.
using HeldBytes = std::shared_ptr<std::atomic<std::size_t>>;

struct ZmqMessage {
    ZmqMessage(std::string_view its_topic, std::string_view its_header,
               std::span<const std::byte> its_values, const HeldBytes& held)
        : topic{its_topic}, header{its_header} {
        // The last part is freed last, so it answers for all three.
        auto parcel = std::make_unique<Parcel>(its_values, topic.size() + header.size(), held);
        const auto release = [](void*, void* hint) { delete static_cast<Parcel*>(hint); };
        values.rebuild(parcel->values.data(), parcel->values.size(), release, parcel.get());
        bytes = parcel.release()->bytes;
    }

    zmq::message_t topic, header, values;
    std::size_t bytes = 0;  ///< Of memory.

private:
    struct Parcel {
        /// ZeroMQ's records of three parts, and this.
        static constexpr std::size_t overhead = 400;

        Parcel(std::span<const std::byte> its_values, std::size_t other_parts, HeldBytes its_held)
            : values{reinterpret_cast<const char*>(its_values.data()), its_values.size()},
              bytes{values.size() + other_parts + overhead},
              held{std::move(its_held)} {
            *held += bytes;
        }
        Parcel(const Parcel&) = delete;
        Parcel& operator=(const Parcel&) = delete;
        ~Parcel() { *held -= bytes; }

        std::string values;
        const std::size_t bytes;
        const HeldBytes held;
    };
};

}  // namespace spectrad
