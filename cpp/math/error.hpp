// The exception for bad input, and the text that goes into it.
#pragma once

#include <cmath>
#include <concepts>
#include <iterator>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace cobnut {

/// A fault in what the caller supplied. The message gives the name, the value and the rule.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A container's size as the signed type in which the core counts.
template <class Container>
constexpr int length(const Container& container) {
  return static_cast<int>(std::size(container));
}

void append_text(std::string& out, std::string_view part);
void append_text(std::string& out, double part);

/// Strings and numbers joined. It stands in for std::format, which is large in WebAssembly.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string out;
  (append_text(out, parts), ...);
  return out;
}

template <class... Parts>
[[noreturn, gnu::cold]] void refuse(const Parts&... parts) {
  throw InputError(text(parts...));
}

/// `value` to three significant figures, for advice in which more would be noise.
std::string rounded(double value);

/// "a, b, c and 4 more".
std::string listed(std::span<const std::string> names, int most = 6);

/// " Did you mean 'x'?" for the candidate nearest to `name`, or nothing if none is near.
std::string suggestion(std::string_view name, std::span<const std::string> candidates);

/// Advice that travels with a result.
struct Warning {
  std::string code;
  std::string message;
};

}  // namespace cobnut
