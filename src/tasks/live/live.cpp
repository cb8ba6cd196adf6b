#include <bit>
#include <csignal>

#include "config/tree.h"
#include "config/yaml_reader.h"
#include "core/files.h"
#include "core/random_id.h"
#include "core/text.h"
#include "engine/gpu/crash_record.h"
#include "service/daemon.h"
#include "service/process_exit.h"
#include "station/preparation.h"
#include "tasks/live/address.h"
#include "tasks/live/home.h"
#include "tasks/live/radio.h"

namespace spectrad::live {
namespace {

namespace fs = std::filesystem;
using config::list, config::map, config::Node, config::text_node;

/// Empty for none.
struct Places {
    fs::path history, clips;
};

/// So that nobody finds made-up signals in their radio's history.
std::string home_name(const Radio& radio) {
    return radio.type == "simulated" ? "simulated" : "live";
}

Places places_for(const Request& request, const fs::path& home) {
    Places places;
    if (!home.empty()) places = {home / "history.db", request.sweep ? "" : home / "clips"};
    if (lower_case(request.history) == "none")
        places.history.clear();
    else if (!request.history.empty())
        places.history = fs::absolute(request.history).lexically_normal();
    return places;
}

Node number(std::string_view key, double value) { return config::scalar(key, value); }

Node source_of(const Request& request, const Radio& radio) {
    std::vector keys{text_node("type", std::string{radio.type})};
    const bool simulated = radio.type == "simulated";
    if (!simulated)
        keys.push_back(text_node(radio.type == "soapy" ? "device" : "address", radio.place));
    keys.push_back(number("sample_rate", radio.rate_hz));
    if (!request.sweep) keys.push_back(number("center_frequency", request.center_hz));
    if (request.gain && simulated)
        log::info("-g has no effect on the simulated radio");
    else if (request.gain)
        keys.push_back(request.gain->automatic ? text_node("gain", "auto")
                                               : number("gain", radio.gain_for(*request.gain).db));
    return map("source", std::move(keys));
}

/// Short hops, so that the picture moves; and some thousands of bins, however wide the range is.
void add_sweep(std::vector<Node>& keys, const FrequencyRange& range, double rate_hz) {
    const double size = std::clamp(16'384 * rate_hz / range.span_hz(), 64.0, 2048.0);
    keys.push_back(map("sweep", {list("ranges", {map("", {number("start", range.start_hz),
                                                          number("stop", range.stop_hz)})})}));
    keys.push_back(map("fft", {number("size", std::bit_floor(static_cast<unsigned>(size)))}));
    keys.push_back(map("spectrum", {text_node("interval", "20ms")}));
}

Node outputs_of(const Places& places) {
    auto outputs = list("outputs", {});
    if (!places.history.empty())
        outputs.children.push_back(
            map("", {text_node("type", "history"), text_node("path", places.history),
                     text_node("interval", "1s"), text_node("max_size", "200 MB"),
                     text_node("sync_every", "1 min")}));
    if (!places.clips.empty())
        outputs.children.push_back(
            map("", {text_node("type", "iq"), text_node("path", places.clips),
                     text_node("trigger", "manual"), text_node("max_size", "500 MB"),
                     text_node("lazy", "true")}));
    return outputs;
}

/// All but `http.control`, which cannot be read without a token's file.
Node tree_of(const Request& request, const Radio& radio, const Places& places,
             const Listen& listen) {
    std::vector keys{text_node("name", "live"), source_of(request, radio)};
    if (request.sweep) add_sweep(keys, *request.sweep, radio.rate_hz);
    keys.push_back(map("detect", {}));
    keys.push_back(outputs_of(places));
    auto tree = map("", {list("pipelines", {map("", std::move(keys))}),
                         map("http", {text_node("listen", listen.address)})});
    config::set_origin(tree, {std::make_shared<std::string>("spectrad live")});
    for (const auto& assignment : request.overrides) config::apply_override(tree, assignment);
    return tree;
}

/// Unless `--set` has spoken of it.
bool gets_control(const Node& tree, const config::Config& config) {
    return config.page.enabled && !tree.find("http")->find("control");
}

bool lacks_token(const config::PageSettings& page) {
    return !page.only_local && page.token.empty();
}

std::string fresh_token() { return random_id() + random_id(); }

/// Of the first pipeline, as `--set` has left it. `output` is null if there is none of that type.
struct Store {
    Store(const Node& tree, const config::Config& config, std::string_view type) {
        const auto& outputs = config.pipelines.front().outputs;
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            const auto& keys =
                tree.find("pipelines")->children.front().find("outputs")->children[i];
            if (output || keys.find("type")->text != type) continue;
            output = outputs[i];
            const auto* const size = keys.find("max_size");
            words = output->place() + (size ? ", up to " + size->text : "");
        }
    }

    std::shared_ptr<const Output> output;
    std::string words;
};

/// One that cannot be opened is done without, since the waterfall matters more.
bool can_keep_history(const Uses& uses) {
    try {
        const auto destination = uses.front().output->open(uses, false);
        destination->close();
        destination->await_end();
        return true;
    } catch (const std::runtime_error& error) {
        log::warning("running without a history: {}", error.what());
        return false;
    }
}

std::string row(std::string_view label, const std::string& value) {
    return fmt::format("{:<9}{}\n", label, printable(value));
}

/// Takes a history that cannot be had out of the config, and tells what is then to run.
std::string settle_outputs(const Node& tree, config::Config& config) {
    const auto prepared = prepare(config);
    const Store history{tree, config, "history"}, clips{tree, config, "iq"};
    const bool kept =
        history.output && can_keep_history(uses_at(uses_of(prepared), history.output->place()));
    if (!kept) std::erase(config.pipelines.front().outputs, history.output);
    return row("radio", prepared.front().facts.name) +
           row("history", kept ? history.words + "; --history none keeps none"
                               : "only the last minutes, in memory") +
           (clips.output ? row("clips", clips.words + ", once you save one") : "");
}

}  // namespace

void run(const Request& request, const std::function<void(std::string_view)>& print) {
    exit_on_signals();
    gpu::watch_for_crashes();
    std::signal(SIGPIPE, SIG_IGN);
    log::never_wait();
    const Listen listen{request.listen};
    const auto radio = choose_radio(request);
    const bool keeps_clips = !request.sweep;
    const auto home = claim_home(home_name(radio), keeps_clips || request.history.empty());
    if (home.folder.empty())
        log::warning("with no HOME or XDG_STATE_HOME, there is no folder for a history or clips");
    const auto tree = tree_of(request, radio, places_for(request, home.folder), listen);
    const auto config = std::make_shared<config::Config>(config::interpret(tree, {}, {}));

    std::string fragment;
    if (auto& page = config->page; gets_control(tree, *config)) {
        page.control = true;
        if (lacks_token(page)) fragment = "#token=" + (page.token = fresh_token());
    }
    auto& endpoint = config->http_address.value();
    auto socket = open_page_socket(endpoint, listen.any_port && endpoint.ends_with(listen.address));
    auto greeting = settle_outputs(tree, *config);
    for (const auto& url : urls_of(endpoint)) greeting += row("page", url + fragment);
    const bool guessed = radio.rate_is_guessed &&
                         config->pipelines.front().source.tuning.sample_rate_hz == radio.rate_hz;
    run_daemon({.made = config}, {std::move(socket), guessed, [&] { print(greeting); }});
}

std::string config_text(const Request& request) {
    const Listen listen{request.listen};
    const auto radio = choose_radio(request);
    const auto home = first_home(home_name(radio));
    auto tree = tree_of(request, radio, places_for(request, home), listen);
    const auto config = config::interpret(tree, {}, {});
    prepare(config);
    if (!gets_control(tree, config)) return config::yaml_of(tree);

    config::apply_override(tree, "http.control=true");
    if (lacks_token(config.page)) {
        if (home.empty()) throw InputError{"with no HOME, add --set http.token_file=FILE"};
        const auto file = home / "token";
        make_home(home);
        if (!fs::exists(file)) replace_file(file, fresh_token() + '\n', 0600);
        config::apply_override(tree, "http.token_file=" + file.native());
        log::info("the page will ask for the token in {}", file.native());
    }
    return config::yaml_of(tree);
}

}  // namespace spectrad::live
