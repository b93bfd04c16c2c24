# The WebAssembly module. docs/architecture.md gives the reasons for its form.

set(COBNUT_HEADERS "" CACHE PATH "A folder that holds Eigen's and xsimd's headers, and no others")
set(COBNUT_LINK_LEVEL "-O3" CACHE STRING "-O1 links in seconds, and -O3 is released")

target_include_directories(cobnut SYSTEM PUBLIC ${COBNUT_HEADERS})
# Eigen vectorises only through the SSE emulation.
target_compile_options(cobnut PUBLIC -msimd128 -msse4.2 -fwasm-exceptions -Oz)
target_compile_definitions(cobnut PUBLIC NDEBUG EIGEN_STACK_ALLOCATION_LIMIT=32768)

add_executable(core ${binding_sources})
target_link_libraries(core PRIVATE cobnut)
group_units(core)
set_target_properties(core PROPERTIES SUFFIX .mjs RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
target_link_options(core PRIVATE
  ${COBNUT_LINK_LEVEL} -msimd128 -fwasm-exceptions -lembind -Wno-version-check --no-entry
  -sMODULARIZE -sEXPORT_ES6 -sWASM_ASYNC_COMPILATION=0 -sENVIRONMENT=web,worker
  -sINCOMING_MODULE_JS_API=wasmBinary,locateFile -sEXPORTED_RUNTIME_METHODS=HEAPF64
  -sDYNAMIC_EXECUTION=0 -sEMBIND_AOT -sFILESYSTEM=0
  -sALLOW_MEMORY_GROWTH -sINITIAL_HEAP=2MB -sSTACK_SIZE=1MB -Wl,--stack-first)

# Most code builds graphs or reads input, once, and is compiled for size. A file that holds an inner
# loop says so with a line "// Compiled for speed."
foreach(source ${sources} ${binding_sources})
  file(STRINGS ${source} marked REGEX "^// Compiled for speed" LIMIT_COUNT 1)
  if(marked)
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -O3)
  endif()
endforeach()
