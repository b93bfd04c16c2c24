// The boundary with JavaScript. Values are copied across it, and nothing unwinds across it.
#include <emscripten/bind.h>
#include <emscripten/em_js.h>
#include <malloc.h>

#include "bindings/commands.hpp"

// clang-format off
EM_JS_DEPS(cobnut_dependencies, "$Emval");

// The cases of Value::Kind.
EM_JS(int, kind_of, (emscripten::EM_VAL handle), {
  const value = Emval.toValue(handle);
  if (value == null) return 0;
  if (ArrayBuffer.isView(value)) return value.BYTES_PER_ELEMENT == 8 ? 4 : 5;
  if (Array.isArray(value)) return 6;
  return {boolean: 1, number: 2, string: 3, function: 8}[typeof value] ?? 7;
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

template <class Array>
Array copy_in(const val& source) {
  Array array(source["length"].as<std::size_t>());
  val(emscripten::typed_memory_view(array.size(), array.data())).call<void>("set", source);
  return array;
}

template <class Array>
val copy_out(const Array& array) {
  return val(emscripten::typed_memory_view(array.size(), array.data())).template call<val>("slice");
}

Value from_js(const val& source) {
  switch (static_cast<Kind>(kind_of(source.as_handle()))) {
    case Kind::kNull:
      return {};
    case Kind::kFlag:
      return source.isTrue();
    case Kind::kNumber:
      return source.as<double>();
    case Kind::kString:
      return source.as<std::string>();
    case Kind::kNumbers:
      return copy_in<Value::Numbers>(source);
    case Kind::kBytes:
      return copy_in<Value::Bytes>(source);
    case Kind::kList: {
      Value::List list(source["length"].as<std::size_t>());
      for (int i = 0; i < length(list); ++i) list[i] = from_js(source[i]);
      return list;
    }
    case Kind::kObject: {
      static const val kObject = val::global("Object");
      const val keys = kObject.call<val>("keys", source);
      Value::Object object;
      for (int i = 0, end = keys["length"].as<int>(); i < end; ++i) {
        const val key = keys[i];
        object.emplace_back(key.as<std::string>(), from_js(source[key]));
      }
      return object;
    }
    case Kind::kCallback:
      return Value::Callback([source](const double* position, double* gradient) {
        double failed = 0;
        const double log_density = call_density(source.as_handle(), position, gradient, &failed);
        if (failed != 0) throw ModelFailed{};
        return log_density;
      });
  }
}

val to_js(const Value& value) {
  switch (value.kind()) {
    case Kind::kFlag:
      return val(value.flag());
    case Kind::kNumber:
      return val(value.number());
    case Kind::kString:
      return val(value.string());
    case Kind::kNumbers:
      return copy_out(value.stored_numbers());
    case Kind::kBytes:
      return copy_out(value.bytes());
    case Kind::kList: {
      val list = val::array();
      for (const Value& item : value.list()) list.call<void>("push", to_js(item));
      return list;
    }
    case Kind::kObject: {
      val object = val::object();
      for (const auto& [name, member] : value.object()) {
        if (member) object.set(name, to_js(member));
      }
      return object;
    }
    default:
      return val::undefined();
  }
}

val call(const std::string& name, const val& arguments) {
  val outcome = val::object();
  try {
    outcome.set("value", to_js(run_command(name, from_js(arguments))));
  } catch (const ModelFailed&) {
    outcome.set("modelFailed", true);
  } catch (const InputError& error) {
    outcome.set("refusal", std::string(error.what()));
  } catch (const std::bad_alloc&) {
    outcome.set("fault", "cobnut ran out of memory; use a smaller model, or fewer draws");
  } catch (const std::exception& error) {
    outcome.set("fault", text("internal error in ", name, ": ", error.what()));
  }
  return outcome;
}

const Commands kCommands{
    {"allocatedBytes", [](const Value&) { return Value(static_cast<double>(mallinfo().uordblks)); }}};

}  // namespace

EMSCRIPTEN_BINDINGS(cobnut) { emscripten::function("call", call); }

}  // namespace cobnut::bindings
