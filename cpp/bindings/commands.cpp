#include "bindings/commands.hpp"

#include <chrono>
#include <map>

#include "math/eigen.hpp"

namespace cobnut::bindings {
namespace {

std::map<std::string_view, Command>& registry() {
  static std::map<std::string_view, Command> commands;
  return commands;
}

std::map<double, std::any> objects;
double last_handle = 0;

Value advance(const Value& arguments) {
  using Clock = std::chrono::steady_clock;
  using Milliseconds = std::chrono::duration<double, std::milli>;
  // Reading the clock costs as much as a step of a small model, so quick steps are batched.
  constexpr int kLargestBatch = 64;
  constexpr Milliseconds kQuick{0.05};
  const auto task = std::any_cast<std::shared_ptr<Task>>(held(arguments["task"]));
  const Milliseconds allowed{arguments["milliseconds"].number()};
  const auto began = Clock::now();
  auto last = began;
  bool running = true;
  for (int batch = 1; running && last - began <= allowed;) {
    for (int i = 0; i < batch && running; ++i) running = task->step();
    const auto now = Clock::now();
    batch = now - std::exchange(last, now) < kQuick ? std::min(2 * batch, kLargestBatch) : 1;
  }
  return Value::Object{{"done", !running}, {"report", task->report()}, {"result", running ? Value() : task->result()}};
}

const Commands kCommands{
    {"advance", advance},
    {"release", [](const Value& handle) { return Value(objects.erase(handle.number()) > 0); }},
    {"vectorisation", [](const Value&) { return Value(Eigen::SimdInstructionSetsInUse()); }},
};

}  // namespace

Commands::Commands(std::initializer_list<std::pair<std::string_view, Command>> commands) {
  for (const auto& [name, command] : commands) registry()[name] = command;
}

Value run_command(const std::string& name, const Value& arguments) { return registry().at(name)(arguments); }

Value hold(std::any object) {
  objects[++last_handle] = std::move(object);
  return last_handle;
}

std::any& held(const Value& handle) { return objects.at(handle.number()); }

}  // namespace cobnut::bindings
