// Plain data, as in JSON but with arrays of numbers and of bytes. A model's description is a Value.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "graph/shape.hpp"
#include "math/error.hpp"

namespace cobnut {

class Value {
 public:
  using Numbers = std::vector<double>;
  using Bytes = std::vector<std::uint8_t>;
  using List = std::vector<Value>;
  using Object = std::vector<std::pair<std::string, Value>>;
  /// A host's log density, as in `FunctionTarget`.
  using Callback = std::function<double(const double*, double*)>;

  // NOLINTBEGIN(google-explicit-constructor): descriptions are written as literals
  Value() = default;
  Value(bool flag) : content_(flag) {}
  Value(double number) : content_(number) {}
  Value(int number) : content_(static_cast<double>(number)) {}
  Value(const char* string) : content_(std::string(string)) {}
  Value(std::string string) : content_(std::move(string)) {}
  Value(Numbers numbers) : content_(std::make_shared<const Numbers>(std::move(numbers))) {}
  Value(Bytes bytes) : content_(std::make_shared<const Bytes>(std::move(bytes))) {}
  Value(List list) : content_(std::make_shared<const List>(std::move(list))) {}
  Value(Object object) : content_(std::make_shared<const Object>(std::move(object))) {}
  Value(Callback callback) : content_(std::make_shared<const Callback>(std::move(callback))) {}
  // NOLINTEND(google-explicit-constructor)
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  /// In the order of the alternatives below.
  enum class Kind : std::uint8_t { kNull, kFlag, kNumber, kString, kNumbers, kBytes, kList, kObject, kCallback };
  [[nodiscard]] Kind kind() const { return static_cast<Kind>(content_.index()); }
  explicit operator bool() const { return kind() != Kind::kNull; }

  // Each refuses a value of another kind. A null list or object is empty.
  [[nodiscard]] bool flag(bool if_null = false) const;
  [[nodiscard]] double number() const;
  [[nodiscard]] double number_or(double if_null) const { return *this ? number() : if_null; }
  [[nodiscard]] int integer() const;
  [[nodiscard]] const std::string& string() const;
  /// From a number, an array of numbers or a list of them.
  [[nodiscard]] Numbers numbers() const;
  [[nodiscard]] Indices integers() const;
  [[nodiscard]] const Numbers& stored_numbers() const;
  [[nodiscard]] const Bytes& bytes() const;
  [[nodiscard]] const List& list() const;
  [[nodiscard]] const Object& object() const;
  [[nodiscard]] const Callback& callback() const;

  /// A member of an object, or null.
  const Value& operator[](std::string_view key) const;
  const Value& operator[](const char* key) const { return (*this)[std::string_view(key)]; }

 private:
  template <class T>
  using Shared = std::shared_ptr<const T>;
  template <class T>
  const T& get(std::string_view expected) const;

  std::variant<std::monostate, bool, double, std::string, Shared<Numbers>, Shared<Bytes>, Shared<List>, Shared<Object>,
               Shared<Callback>>
      content_;
};

template <class Range>
Value numbers_value(const Range& range) {
  return Value::Numbers(range.begin(), range.end());
}

template <class Range, class Convert = std::identity>
Value list_value(const Range& range, Convert convert = {}) {
  Value::List list;
  for (const auto& item : range) list.emplace_back(convert(item));
  return list;
}

}  // namespace cobnut
