# The WebAssembly module. docs/architecture.md gives the reasons for its form.

set(COBNUT_HEADERS "" CACHE PATH "A folder that holds Eigen's and xsimd's headers, and no others")
option(COBNUT_QUICK_LINK "Link in seconds, with no whole-program optimisation" OFF)
if(COBNUT_QUICK_LINK)
  set(link_level -O1)
else()
  # An engine recompiles a whole function once any loop in it is hot, so rare work must not be inlined beside one.
  # That is also what [[gnu::noinline]] is for.
  set(link_level -Oz -flto -sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=100)
  target_compile_options(cobnut PUBLIC -flto)
endif()

target_include_directories(cobnut SYSTEM PUBLIC ${COBNUT_HEADERS})
# Eigen vectorises only through the SSE emulation.
target_compile_options(cobnut PUBLIC -msimd128 -msse4.2 -fwasm-exceptions -fno-rtti -Oz)
target_compile_definitions(cobnut PUBLIC NDEBUG EMSCRIPTEN_HAS_UNBOUND_TYPE_NAMES=0 EIGEN_STACK_ALLOCATION_LIMIT=32768)

add_executable(core ${binding_sources})
target_link_libraries(core PRIVATE cobnut)
group_units(core)
set_target_properties(core PROPERTIES SUFFIX .mjs RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
target_link_options(core PRIVATE
  ${link_level} --profiling-funcs -msimd128 -fwasm-exceptions -fno-rtti -lembind -Wno-version-check --no-entry
  -sMODULARIZE -sEXPORT_ES6 -sWASM_ASYNC_COMPILATION=0 -sENVIRONMENT=web,worker
  -sINCOMING_MODULE_JS_API=wasmBinary,locateFile -sEXPORTED_RUNTIME_METHODS=HEAPF64
  -sDYNAMIC_EXECUTION=0 -sEMBIND_AOT -sFILESYSTEM=0
  -sALLOW_MEMORY_GROWTH -sINITIAL_HEAP=2MB -sSTACK_SIZE=1MB -Wl,--stack-first)

# Most code builds graphs or reads input, once, and is compiled for size. A file that holds an inner
# loop says so with a line "// Compiled for speed." With short loops unrolled, which keeps arrays of
# registers out of memory, -Os runs as fast as -O3 and makes the binary a tenth smaller.
foreach(source ${sources} ${binding_sources})
  file(STRINGS ${source} marked REGEX "^// Compiled for speed" LIMIT_COUNT 1)
  if(marked)
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "-Os;-mllvm;-unroll-threshold=300;-mllvm;-unroll-partial-threshold=0")
  endif()
endforeach()
# Matrix products alone gain from more.
set_source_files_properties(math/multiply.cpp PROPERTIES COMPILE_OPTIONS -O3)
