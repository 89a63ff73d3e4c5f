find_package(OpenMP REQUIRED COMPONENTS C)
find_library(LIBLINEAR linear REQUIRED)
find_library(ONEDNN dnnl REQUIRED)
find_library(KISSFFT kissfft-float REQUIRED)
find_path(KISSFFT_INCLUDE kiss_fft.h PATH_SUFFIXES kissfft REQUIRED)

# Kernels vectorise only when square roots need not set errno and comparisons need not trap, and when GCC does not fuse
# their loops over filter taps.
add_compile_options(-O3 -fno-math-errno -fno-trapping-math)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    add_compile_options(--param=unroll-jam-max-unroll=0)
endif()

# Its roots and divisions become the processor's estimates with one refinement. No value in it can be NaN or infinite.
set_source_files_properties(despeckle/cpu/flow.c PROPERTIES COMPILE_OPTIONS -ffast-math)
# Its logarithms become those of the C library's vector forms. Its pixels have been checked to be finite.
set_source_files_properties(cone_beam/exposure.c PROPERTIES COMPILE_OPTIONS -ffast-math)

add_folder_library(analysis . OpenMP::OpenMP_C ${LIBLINEAR} ${ONEDNN} ${KISSFFT} ${CMAKE_DL_LIBS} m)
target_include_directories(analysis SYSTEM PRIVATE ${KISSFFT_INCLUDE})
