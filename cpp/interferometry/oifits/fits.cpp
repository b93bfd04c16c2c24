#include "interferometry/oifits/fits.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "math/error.hpp"

namespace cobnut::interferometry {
namespace {

using Bytes = std::span<const std::uint8_t>;

std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

/// Without surrounding blanks, and with anything that is not printable ASCII replaced.
std::string cleaned(std::string_view raw) {
  raw = raw.substr(0, raw.find('\0'));
  raw = raw.substr(0, raw.find_last_not_of(' ') + 1);
  std::string result(raw.substr(std::min(raw.size(), raw.find_first_not_of(' '))));
  std::ranges::replace_if(result, [](char c) { return c < ' ' || c > '~'; }, '?');
  return result;
}

std::string card_value(std::string_view field) {
  const std::size_t start = field.find_first_not_of(' ');
  if (start == std::string_view::npos || field[start] != '\'') return cleaned(field.substr(0, field.find('/')));
  std::string value;
  for (std::size_t i = start + 1; i < field.size(); ++i) {
    if (field[i] == '\'' && field.substr(++i, 1) != "'") break;  // A quote inside is doubled.
    value += field[i];
  }
  return cleaned(value);
}

void skip_blocks(Bytes& bytes, std::size_t used) {
  bytes = bytes.subspan(std::min(bytes.size(), (used + kFitsBlock - 1) / kFitsBlock * kFitsBlock));
}

/// In floating point, so that no claim in a header can overflow.
double data_size(const FitsHeader& header) {
  const std::int64_t axes = header.size("NAXIS");
  if (axes == 0) return 0;
  double entries = 1;
  for (int axis = header.string("GROUPS") == "T" ? 2 : 1; axis <= axes; ++axis)
    entries *= static_cast<double>(header.size(text("NAXIS", axis)));
  return std::abs(header.number("BITPIX", 8)) / 8 * static_cast<double>(header.size("GCOUNT", 1)) *
         (static_cast<double>(header.size("PCOUNT", 0)) + entries);
}

/// Bytes for each entry of a TFORM type; 0 for an unknown one.
double width_of(char type) {
  constexpr std::string_view kTypes = "XLBAIJEKDCPMQ";
  constexpr std::array kWidths{0.125, 1., 1., 1., 2., 4., 4., 8., 8., 8., 8., 16., 16.};
  const std::size_t index = kTypes.find(type);
  return index == std::string_view::npos ? 0 : kWidths[index];
}

template <class T>
T big_endian(const std::uint8_t* bytes) {
  static_assert(std::endian::native == std::endian::little);
  std::array<std::uint8_t, sizeof(T)> reversed{};
  std::reverse_copy(bytes, bytes + sizeof(T), reversed.begin());
  return std::bit_cast<T>(reversed);
}

}  // namespace

std::string upper_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return text;
}

FitsHeader::FitsHeader(Bytes& bytes) {
  for (std::size_t at = 0; at + kFitsCard <= bytes.size(); at += kFitsCard) {
    const std::string_view card = as_text(bytes.subspan(at, kFitsCard));
    const std::string keyword = upper_case(cleaned(card.substr(0, 8)));
    if (keyword == "END") {
      skip_blocks(bytes, at + kFitsCard);
      return;
    }
    if (card[8] == '=') values_.try_emplace(keyword, card_value(card.substr(9)));
  }
  refuse("the file is truncated: it ends inside a header");
}

std::string FitsHeader::string(const std::string& keyword) const {
  const auto found = values_.find(keyword);
  return found == values_.end() ? "" : found->second;
}

double FitsHeader::number(const std::string& keyword, double otherwise) const {
  std::string value = upper_case(string(keyword));
  if (value.empty()) return otherwise;
  std::ranges::replace(value, 'D', 'E');
  char* end = nullptr;
  const double result = std::strtod(value.c_str(), &end);
  if (*end != '\0' || !std::isfinite(result))
    refuse("the header keyword ", keyword, " is '", string(keyword), "', not a number");
  return result;
}

std::int64_t FitsHeader::size(const std::string& keyword, std::optional<std::int64_t> otherwise) const {
  if (string(keyword).empty() && !otherwise) refuse("a header lacks the keyword ", keyword);
  const double value = number(keyword, static_cast<double>(otherwise.value_or(0)));
  if (value < 0 || value > 1e15 || value != std::floor(value))
    refuse("the header keyword ", keyword, " is ", value, ", which cannot be a size");
  return static_cast<std::int64_t>(value);
}

double FitsColumn::number(int row, int index) const {
  const std::uint8_t* cell = first + row * stride;
  switch (type) {
    case 'L':
      return cell[index] == 'T' || cell[index] == 't' || cell[index] == 1 ? 1 : 0;
    case 'X':
      return (cell[index / 8] >> (7 - index % 8)) & 1;
    case 'B':
      return zero + scale * cell[index];
    case 'I':
      return zero + scale * big_endian<std::int16_t>(cell + 2 * index);
    case 'J':
      return zero + scale * big_endian<std::int32_t>(cell + 4 * index);
    case 'K':
      return zero + scale * static_cast<double>(big_endian<std::int64_t>(cell + 8 * index));
    case 'E':
      return zero + scale * big_endian<float>(cell + 4 * index);
    default:
      return zero + scale * big_endian<double>(cell + 8 * index);
  }
}

std::string FitsColumn::string(int row) const {
  return type == 'A' ? cleaned(as_text({first + row * stride, static_cast<std::size_t>(repeat)})) : "";
}

std::string FitsTable::name() const { return upper_case(header_.string("EXTNAME")); }

int FitsTable::rows() const {
  const auto rows = static_cast<double>(header_.size("NAXIS2"));
  const auto width = static_cast<double>(header_.size("NAXIS1"));
  if (header_.string("XTENSION") != "BINTABLE" && header_.string("XTENSION") != "A3DTABLE")
    refuse(name(), " is not a binary table");
  if (rows * std::max(width, 1.0) > static_cast<double>(data_.size()))
    refuse(name(), " claims more rows than it holds");
  return static_cast<int>(rows);
}

std::optional<FitsColumn> FitsTable::find(std::string_view column) const {
  const auto stride = static_cast<double>(header_.size("NAXIS1"));
  double offset = 0;
  const std::int64_t fields = rows() > 0 ? header_.size("TFIELDS") : 0;
  for (int field = 1; field <= fields; ++field) {
    const std::string form = upper_case(header_.string(text("TFORM", field)));
    const std::size_t digits = std::min(form.size(), form.find_first_not_of("0123456789"));
    const double repeat = digits == 0 ? 1 : static_cast<double>(std::strtoull(form.c_str(), nullptr, 10));
    const double end = offset + std::ceil(repeat * width_of(form[digits]));
    if (width_of(form[digits]) == 0) refuse(name(), " has a column of unknown format '", form, "'");
    if (end > stride || repeat > 1e9) refuse("the columns of ", name(), " are wider than its rows");
    if (upper_case(header_.string(text("TTYPE", field))) == column) {
      return FitsColumn{.first = data_.data() + static_cast<std::size_t>(offset),
                        .stride = static_cast<std::size_t>(stride),
                        .type = form[digits],
                        .repeat = static_cast<int>(repeat),
                        .scale = header_.number(text("TSCAL", field), 1),
                        .zero = header_.number(text("TZERO", field), 0),
                        .unit = upper_case(header_.string(text("TUNIT", field)))};
    }
    offset = end;
  }
  return std::nullopt;
}

FitsColumn FitsTable::numbers(std::string_view column, int repeat) const {
  const std::optional<FitsColumn> found = find(column);
  if (!found) refuse(name(), " has no column ", column);
  if (std::string_view("LXBIJKED").find(found->type) == std::string_view::npos)
    refuse("the column ", column, " of ", name(), " does not hold a fixed number of real values");
  if (found->repeat < repeat)
    refuse("the column ", column, " of ", name(), " has ", found->repeat, " values in a row, but needs ", repeat);
  return *found;
}

[[gnu::noinline]] std::vector<FitsTable> read_fits(Bytes bytes) {
  if (bytes.empty()) refuse("the file is empty");
  if (!as_text(bytes).starts_with("SIMPLE  =")) {
    refuse("this is not a FITS file: it starts with \"", cleaned(as_text(bytes).substr(0, 20)),
           "\", not \"SIMPLE  =\"");
  }
  std::vector<FitsTable> tables;
  // The standard lets anything that is not an extension follow the last one.
  for (bool primary = true; primary || as_text(bytes).starts_with("XTENSION"); primary = false) {
    FitsHeader header(bytes);
    const double size = std::ceil(data_size(header));
    if (!(size <= static_cast<double>(bytes.size()))) {
      refuse("the file is truncated: ", primary ? "its primary array" : header.string("EXTNAME"), " claims ", size,
             " bytes, but only ", static_cast<double>(bytes.size()), " remain");
    }
    if (!primary) tables.emplace_back(std::move(header), bytes.first(static_cast<std::size_t>(size)));
    skip_blocks(bytes, static_cast<std::size_t>(size));
  }
  // But what looks like one means that the file was cut or shifted, and that tables would be lost.
  const std::string_view rest = as_text(bytes);
  if (rest.size() > 1 && std::string_view("XTENSION").starts_with(rest))
    refuse("the file is truncated: it ends inside a header");
  if (rest.find("EXTNAME =") != std::string_view::npos) {
    refuse("the file is damaged: after ", length(tables),
           " extensions, the next does not start where it should. It may have been copied as text");
  }
  return tables;
}

}  // namespace cobnut::interferometry
