#include <fmt/core.h>

#include "config/readers.h"
#include "core/files.h"
#include "core/text.h"
#include "core/unicode.h"
#include "sinks/zmq/curve_settings.h"

namespace spectrad::config {

const KeyGroup control_keys{"under 'control'", {"bind", "curve"}};
const KeyGroup http_keys{
    "under 'http'", {"listen", "optional", "page", "hosts", "control", "token_file", "labels"}};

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

/// No message may quote the file.
std::string read_token(const Value& value, const std::filesystem::path& folder) {
    constexpr std::size_t shortest = 16, longest = 256;
    const auto path = folder / value.text();
    const auto refusal = [&](std::string_view why) {
        return value.error(fmt::format("is '{}', which {}", printable(path.string()), why));
    };
    std::string token;
    try {
        token = trimmed(decoded_text(read_small_file(path, 4096)));
    } catch (const InputError& error) {
        throw refusal(error.what());
    }
    const auto odd =
        lower_case(token).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.~+/=");
    if (token.size() < shortest || token.size() > longest || odd != std::string::npos)
        throw refusal(
            "must hold one word of 16 to 256 letters, digits and -_.~+/=, such as "
            "'openssl rand -hex 16' prints");
    return token;
}

void read_page_rights(const Section& section, const std::filesystem::path& folder,
                      PageSettings& page) {
    page.control = section.flag("control");
    if (const auto file = section.find("token_file")) page.token = read_token(*file, folder);
    if (page.control && page.token.empty() && !page.only_local)
        throw section.require("control").error(
            fmt::format("would let anyone who can reach {} tune the radio; add a 'token_file'",
                        page.hosts.empty() ? "the address in 'listen'" : "a name in 'hosts'"));
}

bool encrypts_spectra(const Config& config) {
    for (const auto& pipeline : config.pipelines)
        for (const auto& output : pipeline.outputs)
            if (output->is_encrypted()) return true;
    return false;
}

}  // namespace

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

void read_http(const Section& section, const std::filesystem::path& folder, Config& config) {
    config.http_address = read_listen(section.require("listen"));
    config.http_optional = section.flag("optional");
    const bool on_loopback = socket_address_of(*config.http_address).is_private;
    // The page must not show the network, unasked, what the user has taken care to encrypt.
    const bool would_leak = encrypts_spectra(config) && !on_loopback;
    config.page.enabled = section.flag("page", !would_leak);
    if (const auto hosts = section.find("hosts"))
        for (const auto& item : hosts->items()) config.page.hosts.push_back(read_host(item));
    config.page.only_local = on_loopback && config.page.hosts.empty();

    for (const std::string_view key : {"control", "token_file", "labels"})
        if (const auto value = section.find(key);
            value && !config.page.enabled && (key != "control" || value->flag()))
            throw value->error("is for the page, which is off; set 'page: true'");
    read_page_rights(section, folder, config.page);
    if (const auto labels = section.find("labels")) {
        const auto path = folder / labels->text();
        config.labels = labels->origin().blamed_for([&] { return read_band_plan(path); });
    }
}

}  // namespace spectrad::config
