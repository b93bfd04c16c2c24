// Any text is either refused, or parsed into a tree whose children come before their parents.
#include "model/formula.hpp"

#include <cstdlib>

#include "math/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* text, std::size_t size) {  // NOLINT(readability-identifier-naming)
  try {
    const cobnut::Formula formula({text, size});
    if (formula.terms().empty()) std::abort();
    int index = 0;
    for (const cobnut::Term& term : formula.terms()) {
      for (const int child : term.children) {
        if (child >= index || child < -1) std::abort();
      }
      ++index;
    }
    formula.fail(formula.terms().back().position, "the message quotes the text, so it is fuzzed too");
  } catch (const cobnut::InputError&) {
    return 0;
  }
}
