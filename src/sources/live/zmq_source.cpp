#include "sources/live/zmq_source.h"

#include <cmath>
#include <zmq.hpp>

#include "core/endpoint_address.h"
#include "core/log.h"
#include "core/text.h"
#include "core/zmq_dialer.h"
#include "formats/stream_tags.h"
#include "sources/live/live_keys.h"
#include "sources/live/live_source.h"

namespace spectrad {
namespace {

/// libzmq allocates whatever length a frame claims, up to this.
constexpr std::int64_t longest_message = 16 << 20;
/// About half a second of GNU Radio's usual 32 KiB messages at 2 MS/s.
constexpr int queued_messages = 256;
/// A longer jump in the offset is another stream, or nonsense, but not loss.
constexpr double longest_skip_s = 3600;

class ZmqSource final : public LiveSource {
public:
    ZmqSource(const ZmqSourceSettings& settings, const Tuning& tuning)
        : LiveSource{"ZeroMQ at " + settings.connect, settings.format, tuning},
          settings_{settings} {
        settings_.connect = checked_endpoint(settings.connect, EndpointRole::connect);
        resolver_ = network::resolver_for(settings_.connect);
    }

    void open() override {
        close();
        const auto address = numeric_address();
        socket_ = zmq::socket_t{context_, zmq::socket_type::sub};
        socket_.set(zmq::sockopt::linger, 0);
        socket_.set(zmq::sockopt::maxmsgsize, longest_message);
        socket_.set(zmq::sockopt::rcvhwm, queued_messages);
        socket_.set(zmq::sockopt::subscribe, settings_.key);
        dialer_.emplace(context_, socket_, address);
        // The offset and the tuning stay as they were: a sender that was only out of reach carries
        // on.
        tagged_ = settings_.pass_tags.value_or(false);
        samples_ = tags_ = {};
        break_.reset();
        reopened_ = true;
        resumed_ = false;
        unfit_ = 0;
    }

    void close() noexcept override {
        if (dialer_ && !dialer_->is_linked()) ++failed_tries_;
        dialer_.reset();
        socket_.close();
    }

    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds timeout) override {
        const auto deadline = SteadyClock::now() + timeout;
        while (samples_.empty()) {
            if (!receive(deadline)) return silence();
            unpack({message_.data<std::byte>(), message_.size()});
            if (samples_.empty() && SteadyClock::now() >= deadline) return {ReadStatus::timeout};
        }
        if (std::exchange(resumed_, false)) return {ReadStatus::resumed};
        if (unfit_ > 0) return {ReadStatus::settling, std::exchange(unfit_, 0)};
        if (break_) return {ReadStatus::gap, *std::exchange(break_, std::nullopt)};

        const auto before = info_;
        const auto until_next_tag = apply_tags();
        if (info_.center_hz != before.center_hz || info_.sample_rate_hz != before.sample_rate_hz)
            return {ReadStatus::changed};
        return hand_over(samples_, into.first(std::min(into.size(), until_next_tag)));
    }

private:
    /// Each of a name's addresses in turn. Those that are known serve while it is looked up again.
    std::string numeric_address() {
        if (!resolver_) return settings_.connect;
        const auto now = SteadyClock::now();
        addresses_ = addresses_.empty() ? resolver_->resolve(now + std::chrono::seconds{1})
                                        : resolver_->answer_by(now).value_or(addresses_);
        return network::endpoint_of(addresses_[failed_tries_ % addresses_.size()]);
    }

    ReadResult silence() {
        if (!dialer_->has_hung_up()) return {ReadStatus::timeout};
        const auto problem = fmt::format(
            "a message is over the limit of {} MiB, or breaks ZeroMQ's protocol; have the sender "
            "send shorter ones",
            longest_message >> 20);
        warn(problem);
        return disconnected(problem);
    }

    std::size_t item_bytes() const noexcept { return sample_bytes() * settings_.vector_length; }

    /// Leaves the last frame of a message in `message_`. Any frame before it is the key.
    bool receive(SteadyClock::time_point deadline) {
        const auto take = [&] {
            return ::zmq_msg_recv(message_.handle(), socket_.handle(), ZMQ_DONTWAIT) >= 0;
        };
        while (!take()) {
            const auto left =
                std::chrono::ceil<std::chrono::milliseconds>(deadline - SteadyClock::now());
            zmq_pollitem_t wanted{.socket = socket_.handle(), .events = ZMQ_POLLIN};
            if (left.count() <= 0 || ::zmq_poll(&wanted, 1, static_cast<long>(left.count())) <= 0)
                return false;
        }
        while (message_.more())
            if (!take()) return false;
        return true;
    }

    /// A malformed message leaves no samples, so that junk alone is no sign of life.
    void unpack(std::span<const std::byte> bytes) {
        if (!settings_.pass_tags && stream_tags::has_header(bytes)) tagged_ = true;
        const auto message =
            tagged_ ? stream_tags::parse(bytes) : stream_tags::Message{0, {}, bytes};
        // With tags, the next offset will count what is skipped here as lost.
        if (!message) return warn("a message has a malformed tag header; it is skipped");
        if (message->items.size() % item_bytes() != 0) {
            if (!tagged_) unfit_ += bytes.size() / sample_bytes();
            return warn(
                "a message does not hold whole items; it is skipped. Do 'format', 'pass_tags' and "
                "'vector_length' match the sender?");
        }
        if (message->items.empty()) return;
        samples_ = message->items;
        tags_ = message->tags;
        if (tagged_) follow_offset(message->offset);
    }

    void follow_offset(std::uint64_t offset) {
        resumed_ = std::exchange(reopened_, false) && next_offset_ == offset;
        if (next_offset_ && offset != *next_offset_) {
            const auto skipped = offset - *next_offset_;
            const bool plausible = static_cast<double>(skipped) * settings_.vector_length <=
                                   longest_skip_s * info_.sample_rate_hz;
            break_ = plausible ? skipped * settings_.vector_length : 0;
            if (!plausible)
                warn(
                    "the offset does not follow on: the sender has restarted, or 'format' or "
                    "'vector_length' does not match it");
        }
        first_offset_ = offset;
        items_ = samples_.size() / item_bytes();
        next_offset_ = offset + items_;
    }

    /// Applies the tags up to the next sample, and gives the bytes until one that may retune.
    std::size_t apply_tags() {
        const auto done = items_ * item_bytes() - samples_.size();
        for (auto rest = tags_; const auto tag = stream_tags::take_tag(rest); tags_ = rest) {
            if (tag->key != "rx_freq" && tag->key != "rx_rate") continue;
            const auto item = tag->offset - first_offset_;
            if (item >= items_) {
                warn("a tag marks a sample outside its message; it is ignored");
            } else if (const auto at = static_cast<std::size_t>(item) * item_bytes(); at > done) {
                return at - done;
            } else {
                apply(*tag);
            }
        }
        return samples_.size();
    }

    void apply(const stream_tags::Tag& tag) {
        const double hz = tag.number.value_or(NAN);
        if (tag.key == "rx_freq" && std::abs(hz) <= 1e12)
            info_.center_hz = hz;
        else if (tag.key == "rx_rate" && hz >= 1 && hz <= 1e10)
            info_.sample_rate_hz = hz;
        else
            warn("an rx_freq or rx_rate tag holds no usable number; it is ignored");
    }

    void warn(std::string_view problem) {
        if (warning_.allow()) log::warning("{}: {}", name(), problem);
    }

    ZmqSourceSettings settings_;
    std::optional<network::Resolver> resolver_;
    std::vector<SocketAddress> addresses_;
    std::size_t failed_tries_ = 0;
    zmq::context_t context_;
    zmq::socket_t socket_;
    std::optional<ZmqDialer> dialer_;
    zmq::message_t message_;
    bool reopened_ = false;  ///< No offset has come since open().
    bool resumed_ = false;   ///< The first one followed on, which is not yet reported.
    bool tagged_ = false;
    std::span<const std::byte> samples_, tags_;  ///< What is left of `message_`.
    std::uint64_t first_offset_ = 0;
    std::size_t items_ = 0;
    std::optional<std::uint64_t> next_offset_;
    std::optional<std::uint64_t> break_;  ///< Lost before `samples_`, and not yet reported.
    std::uint64_t unfit_ = 0;             ///< Discarded, likewise.
    log::RateLimit warning_;
};

SourceOptions::Shared read_zmq_source(const config::Section& section,
                                      const std::filesystem::path&) {
    ZmqSourceSettings sender{.connect = std::string{trimmed(section.require("connect").text())},
                             .format = format_if_set(section),
                             .pass_tags = flag_if_set(section, "pass_tags")};
    if (const auto key = section.find("key")) sender.key = key->text();
    if (const auto length = section.find("vector_length"))
        sender.vector_length = count(*length, 1, 1 << 20);
    return std::make_shared<OptionsOf<ZmqSourceSettings>>(sender);
}

}  // namespace

std::unique_ptr<Source> make_source(const ZmqSourceSettings& settings, const Tuning& tuning) {
    return std::make_unique<ZmqSource>(settings, tuning);
}

extern const SourceKind zmq_kind{
    "zmq",
    {"to a source of type 'zmq'", {"connect", "format", "key", "pass_tags", "vector_length"}},
    read_zmq_source};

}  // namespace spectrad
