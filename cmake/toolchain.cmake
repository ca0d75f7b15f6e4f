option(QUORATE_STATIC "Link the executable statically, as etcd's shell-less image needs" ON)
set(QUORATE_SANITIZERS "" CACHE STRING "As -fsanitize takes them; tools/lint/sanitize sets this")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  # The executable is mapped into every member, so its size is resident memory.
  set(CMAKE_BUILD_TYPE MinSizeRel)
endif()

# Designated initializers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Werror -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-Wl,--gc-sections)

if(QUORATE_SANITIZERS)
  set(QUORATE_STATIC OFF)
  # Instrumented code draws false warnings, so the plain build is the judge of those.
  add_compile_options(-fsanitize=${QUORATE_SANITIZERS} -fno-sanitize-recover=undefined -O0 -g1 -w)
  add_link_options(-fsanitize=${QUORATE_SANITIZERS})
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD AND NOT CMAKE_CROSSCOMPILING)
  add_link_options(-fuse-ld=mold)
endif()
