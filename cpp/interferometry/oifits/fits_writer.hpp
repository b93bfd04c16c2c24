#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace cobnut::interferometry {

/// Writes a FITS file, one unit after another.
class FitsWriter {
 public:
  struct Card {
    std::string keyword;
    std::variant<std::string, double, bool> value;
  };
  using Cards = std::vector<Card>;

  /// `type` is D, E, I or L with `repeat` numbers in each row, or A with one string.
  struct Column {
    std::string name;
    char type;
    std::string unit;
    int repeat = 1;
    std::vector<double> numbers;
    std::vector<std::string> strings;
  };

  /// The first image is the primary unit, and may have no pixels. Rows run along the first axis.
  void add_image(int side, std::span<const double> pixels, const Cards& cards);
  void add_table(const std::string& name, int rows, const std::vector<Column>& columns, const Cards& cards);
  [[nodiscard]] std::vector<std::uint8_t> take() { return std::move(bytes_); }

 private:
  void add_header(Cards required, const Cards& others);
  void add_number(char type, double value);
  void pad(std::uint8_t filler);

  std::vector<std::uint8_t> bytes_;
};

}  // namespace cobnut::interferometry
