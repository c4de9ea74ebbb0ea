cmake_minimum_required(VERSION 3.13)
project(stats C)

add_library(stats SHARED src/moments.c src/order.c src/series.c)
target_include_directories(stats PUBLIC include)

enable_testing()
foreach(name moments order series)
  add_executable(test_${name} tests/test_${name}.c)
  target_link_libraries(test_${name} PRIVATE stats m)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()
