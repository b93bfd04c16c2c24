// What JavaScript can ask of the core. A command is a function from plain data to plain data.
#pragma once

#include <any>
#include <initializer_list>

#include "model/value.hpp"

namespace cobnut::bindings {

using Command = Value (*)(const Value& arguments);

/// Each file of commands lists them in one constant of this type.
struct Commands {
  Commands(std::initializer_list<std::pair<std::string_view, Command>> commands);
};

Value run_command(const std::string& name, const Value& arguments);

/// Keeps an object until the command "release", and returns the number that stands for it.
Value hold(std::any object);
std::any& held(const Value& handle);

/// Work that JavaScript drives in slices, through the command "advance".
class Task {
 public:
  virtual ~Task() = default;
  /// A small piece of the work; false once there is no more.
  virtual bool step() = 0;
  /// What has happened since the last report: `progress` from 0 to 1, and anything that is streamed.
  virtual Value report() = 0;
  virtual Value result() { return {}; }
};

template <class Kind>
Value start(const Value& arguments) {
  return hold(std::shared_ptr<Task>(new Kind(arguments)));
}

}  // namespace cobnut::bindings
