# Each target compiles its parser afresh, since libFuzzer needs to see the coverage of that code alone.
function(add_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/cpp/)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp ${PROJECT_SOURCE_DIR}/cpp/math/error.cpp ${ARGN})
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_features(fuzz_${name} PRIVATE cxx_std_20)
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/cpp)
  target_compile_definitions(fuzz_${name} PRIVATE _GLIBCXX_ASSERTIONS)
  target_compile_options(fuzz_${name} PRIVATE ${sanitizers} -O1 -gline-tables-only)
  target_link_options(fuzz_${name} PRIVATE ${sanitizers})
  set_target_properties(fuzz_${name} PROPERTIES UNITY_BUILD OFF)
endfunction()

add_fuzzer(formula graph/shape.cpp model/formula.cpp)
add_fuzzer(fits graph/shape.cpp model/value.cpp interferometry/data/observations.cpp interferometry/oifits/fits.cpp
           interferometry/oifits/frames.cpp interferometry/oifits/reader.cpp interferometry/oifits/tables.cpp)
