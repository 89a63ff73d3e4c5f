find_package(OpenMP REQUIRED COMPONENTS C)
find_library(LIBLINEAR linear REQUIRED)

# Kernels vectorise only when square roots need not set errno and comparisons need not trap.
add_compile_options(-O3 -fno-math-errno -fno-trapping-math)

add_folder_library(analysis . OpenMP::OpenMP_C ${LIBLINEAR} ${CMAKE_DL_LIBS} m)
