#include "interferometry/oifits/fits_writer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>

#include "interferometry/oifits/fits.hpp"
#include "math/error.hpp"

namespace cobnut::interferometry {
namespace {

std::string padded(std::string text, std::size_t size) {
  std::ranges::replace_if(text, [](char c) { return c < ' ' || c > '~'; }, '?');
  text.resize(size, ' ');
  return text;
}

/// The standard's fixed format: strings start in column 11, and other values end in column 30.
std::string value_field(const FitsWriter::Card& card) {
  constexpr std::size_t kLongestString = 66;
  if (const auto* string = std::get_if<std::string>(&card.value)) {
    std::string escaped;
    for (const char c : *string) {
      if (escaped.size() < kLongestString) escaped.append(c == '\'' ? 2 : 1, c);
    }
    return text("'", padded(escaped, std::max<std::size_t>(8, escaped.size())), "'");
  }
  if (const auto* flag = std::get_if<bool>(&card.value)) return text(padded("", 19), *flag ? "T" : "F");
  std::array<char, 32> buffer{};
  const int size = std::snprintf(buffer.data(), buffer.size(), "%20.14G", std::get<double>(card.value));
  return {buffer.data(), static_cast<std::size_t>(size)};
}

}  // namespace

void FitsWriter::pad(std::uint8_t filler) {
  bytes_.resize((bytes_.size() + kFitsBlock - 1) / kFitsBlock * kFitsBlock, filler);
}

void FitsWriter::add_header(Cards required, const Cards& others) {
  required.insert(required.end(), others.begin(), others.end());
  std::string header;
  for (const Card& card : required) header += padded(text(padded(card.keyword, 8), "= ", value_field(card)), kFitsCard);
  header += padded("END", kFitsCard);
  bytes_.insert(bytes_.end(), header.begin(), header.end());
  pad(' ');
}

void FitsWriter::add_number(char type, double value) {
  const auto put = [&](auto number) {
    const auto raw = std::bit_cast<std::array<std::uint8_t, sizeof number>>(number);
    bytes_.insert(bytes_.end(), raw.rbegin(), raw.rend());
  };
  if (type == 'D') put(value);
  if (type == 'E') put(static_cast<float>(value));
  if (type == 'I') put(static_cast<std::int16_t>(value));
  if (type == 'L') put(value != 0 ? 'T' : 'F');
}

void FitsWriter::add_image(int side, std::span<const double> pixels, const Cards& cards) {
  const bool primary = bytes_.empty();
  Cards required{primary ? Card{"SIMPLE", true} : Card{"XTENSION", std::string("IMAGE")},
                 {"BITPIX", -64.0},
                 {"NAXIS", side > 0 ? 2.0 : 0.0}};
  if (side > 0) required.insert(required.end(), {{"NAXIS1", 1.0 * side}, {"NAXIS2", 1.0 * side}});
  if (primary) {
    required.push_back({"EXTEND", true});
  } else {
    required.insert(required.end(), {{"PCOUNT", 0.0}, {"GCOUNT", 1.0}});
  }
  add_header(required, cards);
  for (const double pixel : pixels) add_number('D', pixel);
  pad(0);
}

void FitsWriter::add_table(const std::string& name, int rows, const std::vector<Column>& columns, const Cards& cards) {
  constexpr std::string_view kByWidth = " LI E   D";
  Cards described;
  double width = 0;
  for (int i = 0; i < length(columns); ++i) {
    const Column& column = columns[i];
    width += column.repeat * (column.type == 'A' ? 1.0 : static_cast<double>(kByWidth.find(column.type)));
    described.insert(described.end(), {{text("TTYPE", i + 1), column.name},
                                       {text("TFORM", i + 1), text(column.repeat, std::string(1, column.type))}});
    if (!column.unit.empty()) described.push_back({text("TUNIT", i + 1), column.unit});
  }
  described.push_back({"EXTNAME", name});
  described.insert(described.end(), cards.begin(), cards.end());
  add_header({{"XTENSION", std::string("BINTABLE")},
              {"BITPIX", 8.0},
              {"NAXIS", 2.0},
              {"NAXIS1", width},
              {"NAXIS2", 1.0 * rows},
              {"PCOUNT", 0.0},
              {"GCOUNT", 1.0},
              {"TFIELDS", 1.0 * length(columns)}},
             described);
  for (int row = 0; row < rows; ++row) {
    for (const Column& column : columns) {
      if (column.type == 'A') {
        std::ranges::copy(padded(column.strings[row], column.repeat), std::back_inserter(bytes_));
        continue;
      }
      for (int i = 0; i < column.repeat; ++i)
        add_number(column.type, column.numbers.empty() ? 0 : column.numbers[row * column.repeat + i]);
    }
  }
  pad(0);
}

}  // namespace cobnut::interferometry
