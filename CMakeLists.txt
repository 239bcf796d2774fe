cmake_minimum_required(VERSION 3.20)
project(teachable_perception)

set(interface_dependencies builtin_interfaces geometry_msgs sensor_msgs std_msgs)
set(python_packages object_views codebook_learner context_learner object_map
  teachable_models teachable_core teachable teachable_console teachable_ros)

foreach(dependency ament_cmake ament_cmake_python rosidl_default_generators ${interface_dependencies})
  find_package(${dependency} REQUIRED)
endforeach()

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${interface_dependencies})
if(CMAKE_UNITY_BUILD)  # These two do not compile when their sources are joined.
  set_target_properties(
    ${PROJECT_NAME}__rosidl_generator_c ${PROJECT_NAME}__rosidl_typesupport_introspection_cpp
    PROPERTIES UNITY_BUILD OFF)
endif()

foreach(package ${python_packages})
  ament_python_install_package(${package})
endforeach()

file(GLOB executables CONFIGURE_DEPENDS scripts/*)
install(PROGRAMS ${executables} DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/teachable DESTINATION bin)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  foreach(package ${python_packages})
    ament_add_pytest_test(test_${package} test/${package} TIMEOUT 900)
  endforeach()
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
