#include "sources/live/rtl_tcp_source.h"

#include <poll.h>

#include "core/log.h"
#include "core/text.h"
#include "formats/calibration_file.h"
#include "sources/live/live_keys.h"
#include "sources/live/live_source.h"
#include "sources/live/network.h"
#include "sources/live/rtl_tcp_protocol.h"
#include "sources/live/stale_samples.h"

namespace spectrad {
namespace {

/// For each of the look-up, the connection, the greeting and the first samples.
constexpr std::chrono::seconds patience{2};
/// How much signal gathers in the socket before the capture thread is woken. A stick at its usual
/// rates delivers no oftener than this, so only faster servers are delayed.
constexpr double gather_s = 0.05;

class RtlTcpSource final : public LiveSource {
public:
    RtlTcpSource(const RtlTcpSettings& settings, const Tuning& tuning)
        : LiveSource{"rtl_tcp at " + settings.address, SampleFormat::cu8, tuning},
          settings_{settings},
          tuning_{tuning},
          resolver_{parse_address(settings.address)} {
        require_frequency(tuning);
        if (!RtlTcpSource::tunable() && !tuning.sweep.empty())
            throw InputError{"a server with 'tunes: false' cannot sweep"};
        rtl_tcp::check_limits(settings, tuning);
        describe(rtl_tcp::plain_server());
        info_.can_wait = true;
        info_.settle_s =
            StaleSamples::usual_cost_s(info_.sample_rate_hz, rtl_tcp::buffer_samples, settle_s());
    }

    std::vector<std::string> doubts() const override {
        if (!tunable()) return {};
        return rtl_tcp::tuning_warnings(settings_, tuning_, rtl_tcp::Tuner::unknown);
    }

    void open() override {
        socket_ = network::connect_to(resolver_.resolve(SteadyClock::now() + patience), patience);
        const auto greeting = rtl_tcp::parse_greeting(receive_whole<rtl_tcp::greeting_bytes>());
        if (!greeting)
            throw std::runtime_error{"this is no rtl_tcp server: its greeting does not begin RTL0"};
        greeting_ = *greeting;
        require_usable();
        // Some servers stream only once they are told to, so this cannot wait for what follows.
        auto setup = rtl_tcp::plan_setup(settings_, tuning_, greeting_);
        send(setup);
        if (extension_follows()) {
            greeting_ = rtl_tcp::extended(greeting_, receive_whole<rtl_tcp::extension_bytes>());
            require_usable();
            setup = rtl_tcp::plan_setup(settings_, tuning_, greeting_);
            send(setup);
        }
        describe(*greeting_.server);
        describe_choices();
        report(setup);
        gather_before_waking();

        lone_i_.reset();
        backlog_ = false;
        // The server streams from the moment it accepts, with the last client's settings.
        unsettled_ = std::llround(settle_s() * info_.sample_rate_hz);
        stale_ = {};
        arrears_ = Arrears{info_.sample_rate_hz};
        retuned_ = false;
    }

    /// With samples unread, a bare close is a reset, after which rtl_tcp greets nobody for 5 s.
    void close() noexcept override {
        if (socket_) ::shutdown(socket_.get(), SHUT_WR);
        socket_ = {};
    }

    bool tunable() const noexcept override { return settings_.tunes.value_or(true); }

    Tuned retune(const Retune& change) override {
        const auto settings = change.gain ? settings_.with_gain(*change.gain) : settings_;
        auto tuning = tuning_;
        if (change.center_hz) tuning.center_hz = std::round(*change.center_hz);
        rtl_tcp::check_limits(settings, tuning);
        const auto setup = rtl_tcp::plan_retune(change, settings, tuning, greeting_);
        send(setup);

        settings_ = settings;
        tuning_ = tuning;
        info_.center_hz = tuning.center_hz.value_or(0);
        if (change.gain) info_.gain = setup.gain;
        const auto now = SteadyClock::now();
        stale_ = {info_.sample_rate_hz, rtl_tcp::buffer_samples, settle_s(), now,
                  arrears_.samples(now)};
        unsettled_ = 0;
        retuned_ = true;
        return {.center_hz = info_.center_hz, .gain = info_.gain, .warnings = setup.warnings};
    }

    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds timeout) override {
        if (std::exchange(retuned_, false)) return {ReadStatus::changed};
        if (stale_.draining()) timeout = {};
        if (unsettled_ > 0)
            into = into.first(std::min<std::uint64_t>(into.size(), unsettled_ * sample_bytes()));
        const auto result = receive(into, timeout);
        if (result.status == ReadStatus::failed) return disconnected(error_text(errno));
        if (result.status == ReadStatus::end_of_stream)
            return disconnected("the server closed the connection");
        if (result.status == ReadStatus::timeout) stale_.queue_is_empty(SteadyClock::now());
        if (result.status != ReadStatus::ok) return result;
        const auto now = SteadyClock::now();
        arrears_.note(result.samples, now);
        if (unsettled_ > 0) {
            unsettled_ -= result.samples;
            return {ReadStatus::settling, result.samples};
        }
        if (stale_.take(result.samples, now)) return {ReadStatus::settling, result.samples};
        return result;
    }

private:
    double settle_s() const {
        return settings_.settle_s.value_or(0.05 +
                                           2 * rtl_tcp::buffer_samples / info_.sample_rate_hz);
    }

    void describe(const rtl_tcp::Server& server) {
        const double asked_hz = tuning_.sample_rate_hz.value();
        info_.sample_rate_hz = asked_hz * rtl_tcp::crystal_ratio(settings_, server);
        info_.bandwidth_hz = server.bandwidth_hz(asked_hz);
        info_.usual_rates_hz.assign(server.usual_rates_hz.begin(), server.usual_rates_hz.end());
    }

    void describe_choices() {
        const auto* const tuner = rtl_tcp::known_tuner(greeting_);
        info_.listed_rates_hz = info_.usual_rates_hz;
        info_.least_gain_db = tuner ? tuner->gains.front() / 10.0 : 0;
        info_.most_gain_db = tuner ? tuner->gains.back() / 10.0 : 0;
    }

    void require_usable() const {
        if (greeting_.sample_bits != 8)
            throw SourceRefused{fmt::format(
                "{} sends {}-bit samples, and spectrad reads only 8-bit ones from it; start the "
                "server with '-b 8'",
                name(), greeting_.sample_bits)};
        if (greeting_.names_no_tuner() && !settings_.tunes)
            throw InputError{
                name() +
                " names no tuner, so it may ignore every setting, as rtl_433's does unless it is "
                "started with 'control'. Set 'tunes: true' if it obeys, or 'tunes: false' if it is "
                "fixed at 'center_frequency' and 'sample_rate'. On a command line, that is "
                "--set pipelines.0.source.tunes=true"};
    }

    /// A few dozen bytes fit the socket's buffer, unless the server has long stopped reading.
    void send(const rtl_tcp::Setup& setup) const {
        const auto& bytes = setup.commands;
        errno = EAGAIN;  // What a short write means.
        if (::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes))
            return;
        const auto cause = error_text(errno);
        ::shutdown(socket_.get(), SHUT_RDWR);  // Part of a command may have gone.
        throw std::runtime_error{"cannot send the settings: " + cause};
    }

    /// A part of the greeting.
    template <std::size_t Size>
    std::array<std::uint8_t, Size> receive_whole() const {
        const auto deadline = SteadyClock::now() + patience;
        std::array<std::uint8_t, Size> bytes{};
        for (std::span<std::uint8_t> rest{bytes}; !rest.empty();) {
            if (!network::wait_for(socket_.get(), POLLIN, deadline))
                throw std::runtime_error{"no greeting; is the server busy with another client?"};
            const auto got = ::recv(socket_.get(), rest.data(), rest.size(), 0);
            if (got < 0) throw std::runtime_error{"no greeting: " + error_text(errno)};
            if (got == 0) throw std::runtime_error{"the server closed the connection at once"};
            rest = rest.subspan(got);
        }
        return bytes;
    }

    /// Waits for what comes after the greeting, and leaves it in the socket.
    bool extension_follows() const {
        std::array<char, rtl_tcp::extension_magic.size()> bytes{};
        network::set_option(socket_.get(), SO_RCVLOWAT, bytes.size());
        if (!network::wait_for(socket_.get(), POLLIN, SteadyClock::now() + patience))
            throw std::runtime_error{name() + " gave no samples for 2 s"};
        network::set_option(socket_.get(), SO_RCVLOWAT, 1);
        return ::recv(socket_.get(), bytes.data(), bytes.size(), MSG_PEEK) == std::ssize(bytes) &&
               std::ranges::equal(bytes, rtl_tcp::extension_magic);
    }

    /// Says each thing once, however often the server comes and goes.
    void report(const rtl_tcp::Setup& setup) {
        if (std::exchange(info_.warnings, setup.warnings) != setup.warnings)
            for (const auto& warning : info_.warnings) log::warning("{}: {}", name(), warning);
        if (std::exchange(info_.gain, setup.gain) != setup.gain && setup.gain &&
            !setup.gain->automatic)
            log::info("{}: gain {} dB", name(), setup.gain->db);
    }

    void gather_before_waking() const {
        const int socket = socket_.get();
        const auto bytes = static_cast<int>(
            std::clamp(gather_s * info_.sample_rate_hz * sample_bytes(), 1.0, 2048.0 * 1024));
        const int room = network::get_option(socket, SO_RCVBUF);
        network::set_option(socket, SO_RCVLOWAT, bytes);
        // Before Linux 4.18 the buffer does not grow to suit, and the mark might never be reached.
        if (network::get_option(socket, SO_RCVBUF) == room)
            network::set_option(socket, SO_RCVLOWAT, std::min(bytes, room / 4));
    }

    /// Does not wait. After `failed`, errno has the cause.
    ReadResult take(std::span<std::byte> into) noexcept {
        const std::size_t held = lone_i_ ? 1 : 0;
        const auto got = ::read(socket_.get(), into.data() + held, into.size() - held);
        if (got == 0) return {ReadStatus::end_of_stream};
        if (got < 0)
            return {errno == EINTR || errno == EAGAIN ? ReadStatus::timeout : ReadStatus::failed};
        if (lone_i_) into[0] = *lone_i_;
        const auto bytes = held + static_cast<std::size_t>(got);
        lone_i_ = bytes % 2 == 1 ? std::optional{into[bytes - 1]} : std::nullopt;
        return {bytes < 2 ? ReadStatus::timeout : ReadStatus::ok, bytes / 2};
    }

    ReadResult receive(std::span<std::byte> into, std::chrono::milliseconds timeout) {
        auto result = backlog_ ? take(into) : ReadResult{ReadStatus::timeout};
        if (result.status == ReadStatus::timeout) {
            // After a time-out there may still be samples, fewer than it takes to wake.
            network::wait_for(socket_.get(), POLLIN, SteadyClock::now() + timeout);
            result = take(into);
        }
        backlog_ = result.samples * sample_bytes() == into.size();
        return result;
    }

    RtlTcpSettings settings_;
    Tuning tuning_;
    network::Resolver resolver_;
    FileDescriptor socket_;
    std::optional<std::byte> lone_i_;  ///< A read may end between I and Q.
    bool backlog_ = false;  ///< The last read was cut short by `into`, so more is likely waiting.
    rtl_tcp::Greeting greeting_;
    std::uint64_t unsettled_ = 0;  ///< Of a new connection, which has no backlog.
    StaleSamples stale_;
    Arrears arrears_;
    bool retuned_ = false;  ///< And no read has said so yet.
};

struct RtlTcpOptions final : OptionsOf<RtlTcpSettings> {
    using OptionsOf::OptionsOf;

    bool is_radio() const override { return true; }

    void record(config::LevelRecord& levels) const override {
        levels.add("address", settings_.address);
        levels.add_number("gain_index", settings_.gain_index);
        levels.add_flag("bias_tee", settings_.radio.bias_tee);
        levels.add_flag("offset_tuning", settings_.offset_tuning);
        if (const auto input = settings_.direct_sampling; input && input != DirectSampling::off)
            levels.add("direct_sampling", name_in(direct_sampling_names, *input));
        for (const auto& [stage, db] : settings_.if_gains_db)
            levels.add_number(fmt::format("if_gains.{}", stage), db);
    }

    FixedGain fixed_gain() const override {
        return {config::fixed_gain(settings_.radio, settings_.gain_index.has_value(),
                                   settings_.digital_agc.value_or(false))};
    }

    Shared with_gain(Gain gain) const override {
        return std::make_shared<RtlTcpOptions>(settings_.with_gain(gain));
    }
};

SourceOptions::Shared read_rtl_tcp_source(const config::Section& section,
                                          const std::filesystem::path&) {
    RtlTcpSettings server{.tunes = flag_if_set(section, "tunes"),
                          .radio = read_radio(section),
                          .digital_agc = flag_if_set(section, "digital_agc"),
                          .offset_tuning = flag_if_set(section, "offset_tuning"),
                          .rtl_crystal_hz = frequency_if_set(section, "rtl_crystal", 1e9),
                          .tuner_crystal_hz = frequency_if_set(section, "tuner_crystal", 1e9)};
    if (const auto address = section.find("address")) server.address = host_and_port(*address);
    if (const auto index = section.find("gain_index")) server.gain_index = count(*index, 0, 65535);
    if (const auto input = section.find("direct_sampling"))
        server.direct_sampling = input->choice_in(direct_sampling_names);
    server.settle_s = settle_if_set(section);
    for (const auto& stage : entries(section, "if_gains")) {
        const auto& name = stage.node().key;
        if (name.size() != 1 || name < "1" || name > "6")
            throw stage.error("is no stage of 'if_gains', which are 1 to 6");
        server.if_gains_db[name[0] - '0'] = decibels(stage);
    }
    if (server.tunes == false)
        for (const auto* const key :
             {"gain", "ppm", "bias_tee", "gain_index", "if_gains", "digital_agc", "direct_sampling",
              "offset_tuning", "rtl_crystal", "tuner_crystal"})
            if (const auto value = section.find(key))
                throw value->error(
                    "is not for a server with 'tunes: false', which is sent nothing");
    return std::make_shared<RtlTcpOptions>(server);
}

}  // namespace

std::unique_ptr<Source> make_source(const RtlTcpSettings& settings, const Tuning& tuning) {
    return std::make_unique<RtlTcpSource>(settings, tuning);
}

extern const SourceKind rtl_tcp_kind{
    "rtl_tcp",
    {"to a source of type 'rtl_tcp'",
     {"address", "tunes", "gain", "ppm", "bias_tee", "gain_index", "if_gains", "digital_agc",
      "direct_sampling", "offset_tuning", "rtl_crystal", "tuner_crystal", "settle"}},
    read_rtl_tcp_source};

}  // namespace spectrad
