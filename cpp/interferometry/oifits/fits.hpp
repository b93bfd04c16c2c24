// Headers and binary tables, after the FITS Standard 4.0 (sections 3, 4 and 7.3).
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace cobnut::interferometry {

inline constexpr int kFitsBlock = 2880;
inline constexpr int kFitsCard = 80;

class FitsHeader {
 public:
  /// Reads cards up to END, and advances `bytes` past the header's last block.
  explicit FitsHeader(std::span<const std::uint8_t>& bytes);

  /// Empty if the keyword is absent.
  [[nodiscard]] std::string string(const std::string& keyword) const;
  [[nodiscard]] double number(const std::string& keyword, double otherwise) const;
  /// A size or a count. Refuses one that is missing, unless there is a default.
  [[nodiscard]] std::int64_t size(const std::string& keyword, std::optional<std::int64_t> otherwise = {}) const;

 private:
  std::map<std::string, std::string> values_;
};

/// A view of one column of a table.
struct FitsColumn {
  const std::uint8_t* first = nullptr;
  std::size_t stride = 0;
  char type = 0;
  int repeat = 0;
  double scale = 1;
  double zero = 0;
  std::string unit;

  /// A logical reads as 0 or 1.
  [[nodiscard]] double number(int row, int index = 0) const;
  [[nodiscard]] std::string string(int row) const;
};

class FitsTable {
 public:
  FitsTable(FitsHeader header, std::span<const std::uint8_t> data) : header_(std::move(header)), data_(data) {}

  [[nodiscard]] const FitsHeader& header() const { return header_; }
  /// EXTNAME, in upper case.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] int rows() const;
  [[nodiscard]] std::optional<FitsColumn> find(std::string_view column) const;
  /// Refuses a column that is missing, not numeric, or has fewer than `repeat` entries in a row.
  [[nodiscard]] FitsColumn numbers(std::string_view column, int repeat = 1) const;

 private:
  FitsHeader header_;
  std::span<const std::uint8_t> data_;
};

/// The extensions of a file, which must outlive them. Refuses what is not FITS, or is cut short.
std::vector<FitsTable> read_fits(std::span<const std::uint8_t> bytes);

std::string upper_case(std::string text);

}  // namespace cobnut::interferometry
