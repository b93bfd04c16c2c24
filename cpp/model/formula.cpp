// A recursive-descent parser. From loosest to tightest: ?:, comparisons, + −, * / @, unary signs,
// ^ and ** (to the right), indexing.
#include "model/formula.hpp"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>

#include "math/error.hpp"

namespace cobnut {
namespace {

constexpr int kLongestFormula = 1'000'000;
constexpr int kDeepestNesting = 200;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_continuation_byte(char c) { return (static_cast<unsigned char>(c) & 0xc0) == 0x80; }
bool starts_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

class Parser {
 public:
  using Kind = Term::Kind;

  Parser(const Formula& formula, const std::string& source) : formula_(formula), source_(source) {}

  std::vector<Term> parse() {
    conditional();
    if (peek() != '\0' || at_ < length(source_)) fail("expected an operator or the end of the formula");
    return std::move(terms_);
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const { formula_.fail(at_, problem); }

  char peek() {
    at_ = static_cast<int>(std::min(source_.find_first_not_of(" \t\r\n", at_), source_.size()));
    return source_[at_];
  }

  /// Consumes the first of the symbols that comes next, if one does.
  std::string_view accept(std::initializer_list<std::string_view> symbols) {
    peek();
    for (const std::string_view symbol : symbols) {
      if (source_.compare(at_, symbol.size(), symbol) != 0) continue;
      symbol_at_ = at_;
      at_ += length(symbol);
      return symbol;
    }
    return {};
  }
  bool accept(std::string_view symbol) { return !accept({symbol}).empty(); }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) fail(text("expected '", symbol, "'"));
  }

  int add(Kind kind, int position, std::string_view name = {}, Indices children = {}) {
    terms_.push_back({.kind = kind, .position = position, .text = std::string(name), .children = std::move(children)});
    return length(terms_) - 1;
  }

  int nested(int (Parser::*rule)()) {
    if (++depth_ > kDeepestNesting) fail(text("nested more than ", kDeepestNesting, " deep"));
    const int result = (this->*rule)();
    --depth_;
    return result;
  }

  int conditional() {
    const int condition = comparison();
    if (!accept("?")) return condition;
    const int position = symbol_at_;
    const int yes = nested(&Parser::conditional);
    expect(":");
    return add(Kind::kOperator, position, "?", {condition, yes, nested(&Parser::conditional)});
  }

  int chain(std::initializer_list<std::string_view> symbols, int (Parser::*operand)(), bool repeats = true) {
    int left = (this->*operand)();
    for (bool first = true;; first = false) {
      const std::string_view symbol = accept(symbols);
      if (symbol.empty()) return left;
      const int position = symbol_at_;
      if (!first && !repeats) formula_.fail(position, "comparisons do not chain; write (a < b) * (b < c)");
      left = add(Kind::kOperator, position, symbol, {left, (this->*operand)()});
    }
  }

  int comparison() { return chain({"<=", ">=", "==", "!=", "<", ">"}, &Parser::addition, false); }
  int addition() { return chain({"+", "-"}, &Parser::multiplication); }
  int multiplication() { return chain({"*", "/", "@"}, &Parser::signed_power); }

  int signed_power() {
    if (accept("+")) return nested(&Parser::signed_power);
    if (accept("-")) {
      const int position = symbol_at_;
      return add(Kind::kOperator, position, "neg", {nested(&Parser::signed_power)});
    }
    const int base = indexed();
    if (accept({"**", "^"}).empty()) return base;
    const int position = symbol_at_;
    return add(Kind::kOperator, position, "^", {base, nested(&Parser::signed_power)});
  }

  int indexed() {
    int array = atom();
    while (accept("[")) {
      const int position = symbol_at_;
      if (peek() == ']') fail("expected an index");
      array = add(Kind::kIndex, position, "", with_last({array}, items(&Parser::subscript, "]")));
    }
    return array;
  }

  Indices items(int (Parser::*item)(), std::string_view closer) {
    Indices result;
    while (!accept(closer)) {
      result.push_back(nested(item));
      if (!accept(",") && peek() != closer[0]) fail(text("expected ',' or '", closer, "'"));
    }
    return result;
  }

  int subscript() {
    const int start = peek() == ':' ? -1 : conditional();
    if (accept(":")) {
      const int position = symbol_at_;
      return add(Kind::kRange, position, "", {start, peek() == ',' || peek() == ']' ? -1 : conditional()});
    }
    if (terms_[start].kind == Kind::kName && terms_[start].text == "None") terms_[start].kind = Kind::kNewAxis;
    return start;
  }

  int atom() {
    const char first = peek();
    const int position = at_;
    if (accept("(")) {
      const int inner = nested(&Parser::conditional);
      expect(")");
      return inner;
    }
    if (accept("[")) return add(Kind::kVector, position, "", items(&Parser::conditional, "]"));
    if (accept("`")) {
      const std::size_t end = source_.find('`', at_);
      if (end == std::string::npos) formula_.fail(position, "this back-quote is never closed");
      at_ = static_cast<int>(end) + 1;
      return add(Kind::kName, position, source_.substr(position + 1, end - position - 1));
    }
    if (is_digit(first) || (first == '.' && is_digit(source_[at_ + 1]))) return number();
    if (!starts_name(first)) fail("expected a number, a name or '('");
    while (starts_name(source_[at_]) || is_digit(source_[at_]) || source_[at_] == '.') ++at_;
    const std::string name = source_.substr(position, at_ - position);
    return accept("(") ? add(Kind::kCall, position, name, items(&Parser::conditional, ")"))
                       : add(Kind::kName, position, name);
  }

  int number() {
    const int term = add(Kind::kNumber, at_);
    char* end = nullptr;
    terms_[term].number = std::strtod(&source_[at_], &end);
    at_ = static_cast<int>(end - source_.data());
    return term;
  }

  const Formula& formula_;
  const std::string& source_;
  std::vector<Term> terms_;
  int at_ = 0;
  int symbol_at_ = 0;
  int depth_ = 0;
};

}  // namespace

Formula::Formula(std::string source) : source_(std::move(source)) {
  if (length(source_) > kLongestFormula)
    refuse("a formula of ", length(source_), " bytes is past the limit of ", kLongestFormula);
  terms_ = Parser(*this, source_).parse();
}

void Formula::fail(int position, const std::string& problem) const {
  constexpr int kContext = 60;
  int first = std::max(0, position - kContext);
  int end = std::min(length(source_), position + kContext);
  while (first > 0 && is_continuation_byte(source_[first])) --first;
  while (is_continuation_byte(source_[end])) ++end;
  const std::string before = text(first > 0 ? "..." : "", source_.substr(first, position - first));
  std::string quote = text(before, source_.substr(position, end - position), end < length(source_) ? "..." : "");
  std::ranges::replace_if(quote, [](char c) { return c >= 0 && c < ' '; }, ' ');
  const auto column = length(before) - std::ranges::count_if(before, is_continuation_byte);
  refuse(problem, "\n  ", quote, "\n  ", std::string(column, ' '), "^");
}

}  // namespace cobnut
