#include "math/error.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <utility>
#include <vector>

namespace cobnut {
namespace {

std::string printed(double value, int digits) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  std::array<char, 32> buffer{};
  const int size = std::snprintf(buffer.data(), buffer.size(), "%.*g", digits, value);
  return {buffer.data(), static_cast<std::size_t>(size)};
}

/// Levenshtein distance, ignoring case.
int edit_distance(std::string_view a, std::string_view b) {
  const auto fold = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<int> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    int diagonal = row[0]++;
    for (int j = 0; j < length(b); ++j) {
      const int replace = diagonal + (fold(letter) == fold(b[j]) ? 0 : 1);
      diagonal = std::exchange(row[j + 1], std::min({replace, row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

void append_text(std::string& out, std::string_view part) { out += part; }
void append_text(std::string& out, double part) {
  // Names are numbered by the thousand, and printing a double is slow in WebAssembly.
  const bool is_whole = std::abs(part) < 1e9 && part == std::floor(part);
  out += is_whole ? std::to_string(static_cast<int>(part)) : printed(part, 12);
}

std::string rounded(double value) { return std::abs(value) >= 100 ? printed(std::round(value), 9) : printed(value, 3); }

std::string listed(std::span<const std::string> names, int most) {
  std::string out;
  for (int i = 0; i < std::min(most, length(names)); ++i) out += text(i > 0 ? ", " : "", names[i]);
  return length(names) > most ? text(out, " and ", length(names) - most, " more") : out;
}

std::string suggestion(std::string_view name, std::span<const std::string> candidates) {
  constexpr int kLongestTypo = 64;
  if (length(name) > kLongestTypo) return "";
  int best = std::min(length(name), 2 + length(name) / 4);
  std::string out;
  for (const std::string& candidate : candidates) {
    // Two swapped letters are one slip.
    const bool is_shuffled = name != candidate && std::ranges::is_permutation(name, candidate);
    if (const int distance = edit_distance(name, candidate) - static_cast<int>(is_shuffled); distance < best) {
      best = distance;
      out = text(" Did you mean '", candidate, "'?");
    }
  }
  return out;
}

}  // namespace cobnut
