#include "config/access_config.h"

#include <fmt/core.h>

#include "config/keys.h"
#include "core/text.h"

namespace spectrad::config {

const KeyGroup control_keys{"under 'control'", {"bind", "curve"}};
const KeyGroup curve_keys{"under 'curve'", {"secret_key", "allowed_clients", "server_key"}};
const KeyGroup http_keys{"under 'http'", {"listen", "optional", "page", "hosts"}};

namespace {

std::string read_listen(const Value& listen) {
    const std::string text{trimmed(listen.text())};
    try {
        auto address = checked_endpoint("tcp://" + text, EndpointRole::bind);
        socket_address_of(address);
        return address;
    } catch (const InputError&) {
        throw listen.error("must be an IP address and a port, such as 127.0.0.1:8080, not " +
                           in_quotes(text));
    }
}

std::string read_host(const Value& value) {
    auto host = lower_case(trimmed(value.text()));
    const bool bracketed = host.starts_with('[') && host.ends_with(']');
    const auto* allowed =
        bracketed ? "[]:.0123456789abcdef" : "-_.0123456789abcdefghijklmnopqrstuvwxyz";
    if (host.empty() || host.find_first_not_of(allowed) != std::string::npos)
        throw value.error(
            "takes bare host names, such as radio.example.org, with no scheme, port or "
            "wildcard; not " +
            in_quotes(value.text()));
    return host;
}

bool encrypts_spectra(const Config& config) {
    for (const auto& pipeline : config.pipelines)
        for (const auto& output : pipeline.outputs)
            if (output.settings.curve) return true;
    return false;
}

}  // namespace

std::optional<CurveSettings> read_curve(const Section& owner, EndpointRole role,
                                        const std::filesystem::path& folder) {
    const auto given = owner.find("curve");
    if (!given) return std::nullopt;
    const Section section{*given, curve_keys};
    const auto from_file = [&](const Value& value, auto read) {
        const auto path = folder / value.text();
        return value.origin().blamed_for([&] { return read(path); });
    };
    const auto server = section.find("server_key"), clients = section.find("allowed_clients");
    if (role == EndpointRole::bind && server)
        throw server->error("is for 'connect'; with 'bind', this daemon is the server");
    if (role == EndpointRole::connect && clients)
        throw clients->error("is for 'bind'; with 'connect', this daemon is the client");

    CurveSettings curve{from_file(section.require("secret_key"), read_key_pair)};
    if (role == EndpointRole::connect)
        curve.server_key = from_file(section.require("server_key"), read_public_key);
    if (clients) {
        curve.allowed_clients.emplace();
        for (const auto& item : clients->items()) {
            curve.allowed_clients->merge(from_file(item, read_public_keys));
            curve.client_files.push_back(folder / item.text());
        }
    }
    return curve;
}

ControlSettings read_control(const Section& section, const std::filesystem::path& folder) {
    const auto bind = section.require("bind");
    const auto& text = bind.text();
    ControlSettings control;
    const bool is_private = bind.origin().blamed_for([&] {
        control.address = checked_endpoint(text, EndpointRole::bind);
        return socket_address_of(control.address).is_private;
    });
    control.curve = read_curve(section, EndpointRole::bind, folder);
    if (!is_private && !(control.curve && control.curve->allowed_clients))
        throw bind.error(
            fmt::format("would let anyone who can reach {} control the daemon; use a loopback "
                        "address or a socket file, or add 'curve' with 'allowed_clients'",
                        control.address));
    return control;
}

void read_http(const Section& section, Config& config) {
    config.http_address = read_listen(section.require("listen"));
    config.http_optional = section.flag("optional");
    // The page must not show the network, unasked, what the user has taken care to encrypt.
    const bool would_leak =
        encrypts_spectra(config) && !socket_address_of(*config.http_address).is_private;
    config.page.enabled = section.flag("page", !would_leak);
    if (const auto hosts = section.find("hosts"))
        for (const auto& item : hosts->items()) config.page.hosts.push_back(read_host(item));
}

}  // namespace spectrad::config
