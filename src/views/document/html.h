#pragma once

#include <string>
#include <string_view>
#include <vector>

// The parts of a document that needs no script and no other file.

namespace spectrad::report {

/// Markup. Plain text becomes it only by being escaped.
class Html {
public:
    Html() = default;
    Html(std::string_view text);
    Html(const std::string& text) : Html{std::string_view{text}} {}
    Html(const char* text) : Html{std::string_view{text}} {}

    /// `opening` is a tag's name and any attributes, and holds no text from outside.
    static Html element(std::string_view opening, const Html& content = {});
    static Html from_markup(std::string markup);

    Html& operator+=(const Html& more) {
        markup_ += more.markup_;
        return *this;
    }
    friend Html operator+(Html first, const Html& second) { return first += second; }
    const std::string& markup() const noexcept { return markup_; }

private:
    std::string markup_;
};

/// A table that scrolls sideways where it must. A row's first cell names it.
Html table(std::string_view style, const std::vector<Html>& headings,
           const std::vector<std::vector<Html>>& rows);

/// The whole file.
std::string document(std::string_view title, const Html& body);

}  // namespace spectrad::report
