# Builds infer.c against an installed Lockstep.
cmake_minimum_required(VERSION 4.4)
project(infer LANGUAGES C)
set(CMAKE_C_STANDARD 23)

find_package(lockstep 0.1 REQUIRED)

add_executable(infer infer.c)
target_link_libraries(infer PRIVATE lockstep::lockstep)

add_executable(infer-static infer.c)
target_link_libraries(infer-static PRIVATE lockstep::static)
