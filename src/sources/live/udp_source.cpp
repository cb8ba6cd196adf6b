#include "sources/live/udp_source.h"

#include <netinet/in.h>
#include <poll.h>

#include <cstring>
#include <thread>

#include "core/log.h"
#include "core/text.h"
#include "formats/recordings/bytes.h"
#include "sources/live/live_keys.h"
#include "sources/live/live_source.h"
#include "sources/live/network.h"
#include "sources/live/udp_sequence.h"

namespace spectrad {
namespace {

constexpr std::size_t longest_datagram = 65536;
/// A longer jump in the sequence is another stream, or nonsense, but not loss.
constexpr double longest_loss_s = 3600;

bool is_multicast(const SocketAddress& address) {
    if (address.storage.ss_family == AF_INET6)
        return IN6_IS_ADDR_MULTICAST(
            &reinterpret_cast<const sockaddr_in6*>(address.get())->sin6_addr);
    return IN_MULTICAST(
        ntohl(reinterpret_cast<const sockaddr_in*>(address.get())->sin_addr.s_addr));
}

class UdpSource final : public LiveSource {
public:
    UdpSource(const UdpSettings& settings, const Tuning& tuning)
        : LiveSource{"UDP on " + settings.listen, settings.format, tuning},
          resolver_{parse_address(settings.listen)},
          header_{settings.header} {}

    void open() override {
        close();
        // A name such as localhost has several addresses, and a sender may take any of them.
        int error = 0;
        for (const auto& address :
             resolver_.resolve(SteadyClock::now() + std::chrono::seconds{2})) {
            error = listen_at(address);
            if (error == EADDRINUSE || error == EACCES) refuse(error);
        }
        if (ports_.empty()) refuse(error);
        has_listened_ = true;
        sequence_.reopen();
        header_watch_ = {};
        resumed_ = restarted_ = false;
        held_ = {};
        lost_ = unfit_ = 0;
        drained_ = false;
    }

    void close() noexcept override {
        ports_.clear();
        watched_.clear();
        heard_ = 0;
    }

    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds timeout) override {
        const auto deadline = SteadyClock::now() + timeout;
        // Waking for each datagram would cost more than computing its spectrum.
        if (held_.empty() && std::exchange(drained_, false))
            std::this_thread::sleep_for(std::min<SteadyClock::duration>(gather_, timeout));

        std::size_t filled = 0;
        while (held_.empty() && filled < into.size()) {
            if (const auto bytes = receive(into.subspan(filled))) {
                filled += *bytes;
                if (header_watch_.certain())
                    return failed(name() +
                                  ": each datagram begins with a sequence number, which would be "
                                  "taken for samples; set 'header: sequence', or "
                                  "'sequence_and_size' if the sender adds the size too");
                if (*bytes == 0 && SteadyClock::now() >= deadline) break;
            } else if (filled > 0) {
                drained_ = true;
                break;
            } else if (errno != EAGAIN && errno != EINTR) {
                return disconnected(error_text(errno));
            } else if (!await_datagram(deadline)) {
                break;
            }
        }
        if (filled > 0) return {ReadStatus::ok, filled / sample_bytes()};
        if (held_.empty()) return {ReadStatus::timeout};
        if (std::exchange(resumed_, false)) return {ReadStatus::resumed};
        if (unfit_ > 0) return {ReadStatus::settling, std::exchange(unfit_, 0)};
        if (lost_ > 0) return {ReadStatus::gap, std::exchange(lost_, 0)};
        if (std::exchange(restarted_, false)) return {ReadStatus::gap};
        return hand_over(held_, into);
    }

private:
    struct Port {
        FileDescriptor socket;
        std::uint32_t drops = 0;
    };

    /// The error, or 0.
    int listen_at(const SocketAddress& address) {
        if (is_multicast(address))
            throw InputError{"'listen' takes an address of this machine, not a multicast group"};
        FileDescriptor socket{
            ::socket(address.storage.ss_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
        if (socket) size_queue(socket.get());
        if (!socket || ::bind(socket.get(), address.get(), address.size)) return errno;
        watched_.push_back({socket.get(), POLLIN, 0});
        ports_.push_back({std::move(socket)});
        return 0;
    }

    /// Turns to a port that has one.
    bool await_datagram(SteadyClock::time_point deadline) {
        if (!network::wait_for(watched_, deadline)) return false;
        while (watched_[heard_].revents == 0) heard_ = (heard_ + 1) % watched_.size();
        return true;
    }

    /// An address may yet come, with its interface. A port that was ours is worth waiting for too.
    [[noreturn]] void refuse(int error) const {
        if (!has_listened_ && (error == EADDRINUSE || error == EACCES))
            throw SourceRefused{fmt::format("cannot listen for {}: {}", name(), error_text(error))};
        throw std::runtime_error{"cannot listen: " + error_text(error)};
    }

    /// Asks for a queue of half a second, which net.core.rmem_max may cut down.
    void size_queue(int socket) {
        const double bytes_per_s = info_.sample_rate_hz * sample_bytes();
        const auto wanted = static_cast<int>(std::clamp(bytes_per_s / 2, 1e6, 16e6));
        network::set_option(socket, SO_RCVBUF, wanted);
        if (!network::set_option(socket, SO_RXQ_OVFL, 1) && !std::exchange(blind_, true))
            log::warning("{}: this system does not report the datagrams that it drops", name());
        // The kernel reports twice what it granted, and spends about half on its bookkeeping.
        const double queue_s = network::get_option(socket, SO_RCVBUF) / 2.0 / bytes_per_s;
        gather_ = std::chrono::microseconds{static_cast<int>(std::min(queue_s / 16, 0.005) * 1e6)};
    }

    /// Takes one datagram, and gives the bytes that it leaves in `into`; nothing if errno has a
    /// cause. What does not fit is held, and so is all of a datagram that follows a break.
    std::optional<std::size_t> receive(std::span<std::byte> into) {
        const auto room = std::min(into.size(), longest_datagram);
        const auto header_bytes = static_cast<std::size_t>(header_.value_or(UdpHeader::none));
        std::array<std::byte, static_cast<std::size_t>(UdpHeader::sequence_and_size)> header{};
        const auto number = std::span{header}.first<sequence_bytes>();
        // The rest lands where it would lie in a whole copy, so that the front can be put before
        // it.
        std::array parts{iovec{header.data(), header_bytes}, iovec{into.data(), room},
                         iovec{spare_.data() + room, longest_datagram - room}};
        alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Port::drops))> control{};
        msghdr message{.msg_iov = parts.data(),
                       .msg_iovlen = parts.size(),
                       .msg_control = control.data(),
                       .msg_controllen = control.size()};
        const auto got = ::recvmsg(ports_[heard_].socket.get(), &message, 0);
        if (got < 0) return std::nullopt;
        const auto bytes = std::max(static_cast<std::size_t>(got), header_bytes) - header_bytes;
        if (bytes % sample_bytes() != 0) discard(bytes);
        if (bytes % sample_bytes() != 0 || bytes == 0) return 0;

        const auto samples = bytes / sample_bytes();
        if (header_bytes == 0)
            count_drops(message, samples);
        else if (!follow_sequence(number_at(number, 0, sequence_bytes), samples))
            return 0;
        if (!header_ && header_watch_.looking() && bytes > number.size()) {
            for (std::size_t at = 0; at < number.size(); ++at)
                number[at] = at < room ? into[at] : spare_[at];
            if (header_watch_.suspects(number_at(number, 0, sequence_bytes))) {
                unfit_ += samples;
                return 0;
            }
        }
        const auto direct = std::min(bytes, room);
        const bool after_break = lost_ > 0 || unfit_ > 0 || resumed_ || restarted_;
        if (after_break) std::copy_n(into.begin(), direct, spare_.begin());
        const auto kept = after_break ? 0 : direct;
        held_ = std::span{spare_}.subspan(kept, bytes - kept);
        return kept;
    }

    /// It is reported with the next good datagram, so that junk alone is no sign of life.
    void discard(std::size_t bytes) {
        unfit_ += bytes / sample_bytes();
        if (warning_.allow())
            log::warning("{}: a datagram of {} bytes is not whole {} samples; it is discarded",
                         name(), bytes, name_of(info_.format));
    }

    /// False if the datagram's place in the stream has passed. Those that are missing are taken to
    /// be as long as this one.
    bool follow_sequence(std::uint64_t number, std::uint64_t samples) {
        const double most = longest_loss_s * info_.sample_rate_hz / static_cast<double>(samples);
        const auto step = sequence_.follow(number, static_cast<std::uint64_t>(most));
        lost_ += step.missing * samples;
        resumed_ = step.kind == UdpSequence::Kind::resumed;
        restarted_ = step.kind == UdpSequence::Kind::restarted;
        const bool late = step.kind == UdpSequence::Kind::late;
        if ((late || restarted_) && warning_.allow())
            log::warning(
                "{}: a sequence number does not follow on: {}, or 'header' does not match the "
                "sender",
                name(), late ? "the datagram came late or twice" : "the sender has restarted");
        return !late;
    }

    /// Each datagram bears the number that the kernel had dropped before it. Their lengths are
    /// gone, so they are taken to be as long as this one.
    void count_drops(const msghdr& message, std::uint64_t samples) noexcept {
        const auto* const note = CMSG_FIRSTHDR(&message);
        if (!note || note->cmsg_type != SO_RXQ_OVFL) return;
        auto& drops = ports_[heard_].drops;
        const auto before = drops;
        std::memcpy(&drops, CMSG_DATA(note), sizeof drops);
        lost_ += (drops - before) * samples;
    }

    network::Resolver resolver_;
    std::optional<UdpHeader> header_;
    UdpSequence sequence_;
    HeaderWatch header_watch_;
    std::vector<Port> ports_;
    std::vector<pollfd> watched_;  ///< One for each port.
    std::size_t heard_ = 0;        ///< The port that is read.
    std::chrono::microseconds gather_{};
    bool has_listened_ = false;
    bool drained_ = false;
    std::vector<std::byte> spare_ = std::vector<std::byte>(longest_datagram);
    std::span<const std::byte> held_;
    bool blind_ = false;
    std::uint64_t lost_ = 0;                    ///< Before `held_`, and not yet reported.
    std::uint64_t unfit_ = 0;                   ///< Likewise.
    bool resumed_ = false, restarted_ = false;  ///< Likewise.
    log::RateLimit warning_;
};

struct UdpOptions final : OptionsOf<UdpSettings> {
    using OptionsOf::OptionsOf;

    bool listens() const override { return true; }
};

SourceOptions::Shared read_udp_source(const config::Section& section,
                                      const std::filesystem::path&) {
    UdpSettings udp{host_and_port(section.require("listen")), format_if_set(section)};
    if (const auto header = section.find("header"))
        udp.header = header->choice_in(udp_header_names);
    return std::make_shared<UdpOptions>(udp);
}

}  // namespace

std::unique_ptr<Source> make_source(const UdpSettings& settings, const Tuning& tuning) {
    return std::make_unique<UdpSource>(settings, tuning);
}

extern const SourceKind udp_kind{
    "udp", {"to a source of type 'udp'", {"listen", "format", "header"}}, read_udp_source};

}  // namespace spectrad
