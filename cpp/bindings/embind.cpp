// The boundary with JavaScript. Values are copied across it, and nothing unwinds across it.
#include <emscripten/bind.h>
#include <emscripten/em_js.h>
#include <malloc.h>

#include "bindings/commands.hpp"

// clang-format off
EM_JS_DEPS(cobnut_dependencies, "$Emval,$lengthBytesUTF8,$stringToUTF8,$UTF8ToString");

// Values cross through one stack in JavaScript, which is several times faster than walking them with `val`.
EM_JS(void, push_handle, (emscripten::EM_VAL handle), { Module.stack = [Emval.toValue(handle)]; });
EM_JS(emscripten::EM_VAL, pop_handle, (), { return Emval.toHandle(Module.stack.pop()); });

// Returns the top value's case of Value::Kind, and writes its number or size. A list or an object gives way to its
// members. Text, an array or a function stays, to be copied or popped.
EM_JS(int, open_top, (double* number), {
  const stack = Module.stack;
  const value = stack.pop();
  const opened = (kind, size) => { HEAPF64[number >>> 3] = size; return kind; };
  if (value == null) return 0;
  if (typeof value == 'boolean') return opened(1, +value);
  if (typeof value == 'number') return opened(2, value);
  if (Array.isArray(value)) {
    for (let i = value.length; i--;) stack.push(value[i]);
    return opened(6, value.length);
  }
  if (typeof value == 'object' && !ArrayBuffer.isView(value)) {
    const keys = Object.keys(value);
    for (let i = keys.length; i--;) stack.push(value[keys[i]], keys[i]);
    return opened(7, keys.length);
  }
  stack.push(value);
  if (typeof value == 'string') return opened(3, lengthBytesUTF8(value));
  return typeof value == 'function' ? 8 : opened(value.BYTES_PER_ELEMENT == 8 ? 4 : 5, value.length);
});
EM_JS(void, pop_text, (char* to, size_t size), { stringToUTF8(Module.stack.pop(), to, size + 1); });
EM_JS(void, pop_numbers, (double* to), { HEAPF64.set(Module.stack.pop(), to >>> 3); });
EM_JS(void, pop_bytes, (void* to), { HEAPU8.set(Module.stack.pop(), to >>> 0); });

EM_JS(void, push_nothing, (), { Module.stack.push(undefined); });
EM_JS(void, push_number, (double number, bool is_flag), { Module.stack.push(is_flag ? number != 0 : number); });
EM_JS(void, push_utf8, (const char* from, size_t size, bool holds_zero), {
  Module.stack.push(holds_zero ? new TextDecoder().decode(HEAPU8.subarray(from, from + size)) : UTF8ToString(from, size));
});
EM_JS(void, push_numbers, (const double* from, size_t size), { Module.stack.push(HEAPF64.slice(from >>> 3, (from >>> 3) + size)); });
EM_JS(void, push_bytes, (const void* from, size_t size), { Module.stack.push(HEAPU8.slice(from >>> 0, (from >>> 0) + size)); });
EM_JS(void, push_list, (size_t size), { Module.stack.push(Module.stack.splice(Module.stack.length - size)); });
EM_JS(void, push_object, (), { Module.stack.push({}); });
EM_JS(void, set_member, (), {
  const stack = Module.stack;
  const [member, name] = [stack.pop(), stack.pop()];
  stack[stack.length - 1][name] = member;
});

EM_JS(double, call_density, (emscripten::EM_VAL handle, const double* position, double* gradient, double* failed), {
  return Emval.toValue(handle)(position >>> 3, gradient >>> 3, failed >>> 3);
});
// clang-format on

namespace cobnut::bindings {
namespace {

using emscripten::val;
using Kind = Value::Kind;

/// JavaScript has kept its model's exception, and throws it again once the call has returned.
struct ModelFailed {};

Value pop_value() {
  double number = 0;
  const auto kind = static_cast<Kind>(open_top(&number));
  const std::size_t size = kind == Kind::kNumber ? 0 : static_cast<std::size_t>(number);
  switch (kind) {
    case Kind::kNull:
      return {};
    case Kind::kFlag:
      return number != 0;
    case Kind::kNumber:
      return number;
    case Kind::kString: {
      std::string text(size, ' ');
      pop_text(text.data(), size);
      return text;
    }
    case Kind::kNumbers: {
      Value::Numbers numbers(size);
      pop_numbers(numbers.data());
      return numbers;
    }
    case Kind::kBytes: {
      Value::Bytes bytes(size);
      pop_bytes(bytes.data());
      return bytes;
    }
    case Kind::kList: {
      Value::List list(size);
      for (Value& item : list) item = pop_value();
      return list;
    }
    case Kind::kObject: {
      Value::Object object(size);
      for (auto& [name, member] : object) {
        name = pop_value().string();
        member = pop_value();
      }
      return object;
    }
    case Kind::kCallback:
      return Value::Callback([function = val::take_ownership(pop_handle())](const double* position, double* gradient) {
        double failed = 0;
        const double log_density = call_density(function.as_handle(), position, gradient, &failed);
        if (failed != 0) throw ModelFailed{};
        return log_density;
      });
  }
}

void push_text(const std::string& text) { push_utf8(text.data(), text.size(), text.find('\0') != std::string::npos); }

void push_value(const Value& value) {
  switch (value.kind()) {
    case Kind::kFlag:
      return push_number(value.flag() ? 1 : 0, true);
    case Kind::kNumber:
      return push_number(value.number(), false);
    case Kind::kString:
      return push_text(value.string());
    case Kind::kNumbers:
      return push_numbers(value.stored_numbers().data(), value.stored_numbers().size());
    case Kind::kBytes:
      return push_bytes(value.bytes().data(), value.bytes().size());
    case Kind::kList:
      for (const Value& item : value.list()) push_value(item);
      return push_list(value.list().size());
    case Kind::kObject:
      push_object();
      for (const auto& [name, member] : value.object()) {
        if (!member) continue;
        push_text(name);
        push_value(member);
        set_member();
      }
      return;
    default:
      return push_nothing();
  }
}

Value outcome_of(const std::string& name, const val& arguments) try {
  push_handle(arguments.as_handle());
  return Value::Object{{"value", run_command(name, pop_value())}};
} catch (const ModelFailed&) {
  return Value::Object{{"modelFailed", true}};
} catch (const InputError& error) {
  return Value::Object{{"refusal", error.what()}};
} catch (const std::bad_alloc&) {
  return Value::Object{{"fault", "cobnut ran out of memory; use a smaller model, or fewer draws"}};
} catch (const std::exception& error) {
  return Value::Object{{"fault", text("internal error in ", name, ": ", error.what())}};
}

val call(const std::string& name, const val& arguments) {
  push_value(outcome_of(name, arguments));
  return val::take_ownership(pop_handle());
}

const Commands kCommands{
    {"allocatedBytes", [](const Value&) { return Value(static_cast<double>(mallinfo().uordblks)); }}};

}  // namespace

EMSCRIPTEN_BINDINGS(cobnut) { emscripten::function("call", call); }

}  // namespace cobnut::bindings
