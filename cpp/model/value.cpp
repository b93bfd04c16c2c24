#include "model/value.hpp"

#include <array>
#include <cmath>

namespace cobnut {
namespace {

int to_integer(double number) {
  if (number != std::floor(number) || std::abs(number) > 2e9) refuse("expected a whole number below 2e9, not ", number);
  return static_cast<int>(number);
}

}  // namespace

// Out of line, since a variant's copies would otherwise be repeated at every use.
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

template <class T>
const T& Value::get(std::string_view expected) const {
  static constexpr std::array kNames{"nothing", "true or false", "a number",  "text",      "an array",
                                     "bytes",   "a list",        "an object", "a function"};
  const T* found = std::get_if<T>(&content_);
  if (found == nullptr) refuse("expected ", expected, ", not ", kNames[content_.index()]);
  return *found;
}

bool Value::flag(bool if_null) const { return *this ? get<bool>("true or false") : if_null; }
double Value::number() const { return get<double>("a number"); }
int Value::integer() const { return to_integer(number()); }
const std::string& Value::string() const { return get<std::string>("text"); }
const Value::Numbers& Value::stored_numbers() const { return *get<Shared<Numbers>>("an array of numbers"); }
const Value::Bytes& Value::bytes() const { return *get<Shared<Bytes>>("bytes"); }
const Value::Callback& Value::callback() const { return *get<Shared<Callback>>("a function"); }

Value::Numbers Value::numbers() const {
  if (kind() == Kind::kNumber) return {number()};
  if (kind() == Kind::kNumbers) return stored_numbers();
  Numbers result;
  for (const Value& item : list()) result.push_back(item.number());
  return result;
}

Indices Value::integers() const {
  Indices result;
  for (const double number : numbers()) result.push_back(to_integer(number));
  return result;
}

const Value::List& Value::list() const {
  static const List kEmpty;
  return *this ? *get<Shared<List>>("a list") : kEmpty;
}

const Value::Object& Value::object() const {
  static const Object kEmpty;
  return *this ? *get<Shared<Object>>("an object") : kEmpty;
}

const Value& Value::operator[](std::string_view key) const {
  static const Value kNull;
  for (const auto& [name, member] : object()) {
    if (name == key) return member;
  }
  return kNull;
}

}  // namespace cobnut
