// The syntax of formulas.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/shape.hpp"

namespace cobnut {

struct Term {
  enum class Kind : std::uint8_t {
    kNumber,
    kName,
    kOperator,  ///< `text` is the symbol; "neg" is unary minus and "?" the conditional.
    kCall,
    kVector,
    kIndex,    ///< The array, then its subscripts.
    kRange,    ///< A subscript start:end, in which a missing child is −1.
    kNewAxis,  ///< The subscript `None`.
  };
  Kind kind = Kind::kNumber;
  int position = 0;  ///< In bytes, for error messages.
  std::string text;
  double number = 0;
  Indices children;
};

/// A parsed formula. Children come before their parents, and the last term is the root.
class Formula {
 public:
  explicit Formula(std::string source);
  [[nodiscard]] const std::vector<Term>& terms() const { return terms_; }
  /// Refuses the formula, quoting it and pointing at a place in it.
  [[noreturn]] void fail(int position, const std::string& problem) const;

 private:
  std::string source_;
  std::vector<Term> terms_;
};

}  // namespace cobnut
