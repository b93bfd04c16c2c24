file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
set(binding_sources ${sources})
list(FILTER sources EXCLUDE REGEX "/bindings/")
list(FILTER binding_sources INCLUDE REGEX "/bindings/")

add_library(cobnut STATIC ${sources})
add_library(cobnut::cobnut ALIAS cobnut)
target_compile_features(cobnut PUBLIC cxx_std_20)
target_include_directories(cobnut PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:include/cobnut>)
target_compile_options(cobnut PUBLIC $<BUILD_INTERFACE:-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare>)
# Fused multiply-adds would make native results differ from those in WebAssembly.
target_compile_options(cobnut PRIVATE -ffp-contract=off -fno-math-errno)

# Parsing Eigen takes longer than compiling most files, so a unity build makes a few large units. Names in
# anonymous namespaces must then differ between files, except the bindings' lists of commands.
foreach(source ${sources} ${binding_sources})
  file(RELATIVE_PATH path ${CMAKE_CURRENT_SOURCE_DIR} ${source})
  string(REGEX MATCH "^(interferometry|bindings|model|graph)" folder ${path})
  string(REPLACE graph model group "unit_${folder}")
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
function(group_units target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP UNITY_BUILD_UNIQUE_ID kUnitFile)
  target_compile_definitions(${target} PRIVATE $<$<BOOL:${CMAKE_UNITY_BUILD}>:kCommands=kUnitFile>)
endfunction()
group_units(cobnut)

if(EMSCRIPTEN)
  include(wasm.cmake)
  return()
endif()

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(xsimd REQUIRED)
target_link_libraries(cobnut PUBLIC Eigen3::Eigen xsimd)

if(COBNUT_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(cobnut PUBLIC ${sanitizers} -O1 -gline-tables-only)
  target_link_options(cobnut PUBLIC ${sanitizers})
endif()

# Natively the bindings are only checked, by clang-tidy.
list(FILTER binding_sources EXCLUDE REGEX "embind")
add_library(bindings OBJECT EXCLUDE_FROM_ALL ${binding_sources})
target_link_libraries(bindings PRIVATE cobnut)
group_units(bindings)

install(TARGETS cobnut EXPORT targets)
install(DIRECTORY ./ DESTINATION include/cobnut FILES_MATCHING PATTERN "*.hpp" PATTERN bindings EXCLUDE)
install(EXPORT targets FILE cobnutTargets.cmake NAMESPACE cobnut:: DESTINATION lib/cmake/cobnut)
install(FILES cobnutConfig.cmake DESTINATION lib/cmake/cobnut)
