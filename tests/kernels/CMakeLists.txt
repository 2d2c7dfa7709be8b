# host.c stands in for the harness, so the targets run as registered and the core is not linked.
set(host host.c host_tensor.c)
file(GLOB targets CONFIGURE_DEPENDS ../../fuzz/targets/*.c)

lf_add_test(kernels_layout_rules SOURCES test_layout_rules.c ${host} LIBRARIES lf_kernels)
lf_add_test(kernels_view_properties
  SOURCES test_view_properties.c random_layout.c ${host}
  LIBRARIES lf_kernels)
lf_add_test(kernels_goldens
  SOURCES test_goldens.c golden_cases.c ${host} ${targets}
  LIBRARIES lf_kernels lf_reference)
lf_add_test(kernels_any_layout
  SOURCES test_any_layout.c golden_cases.c random_layout.c ${host} ${targets}
  LIBRARIES lf_kernels lf_reference)
if(CMAKE_CROSSCOMPILING) # qemu-user takes seconds for each of its many huge mappings
  set_tests_properties(kernels_any_layout PROPERTIES DISABLED ON)
endif()
lf_add_test(kernels_view_faults
  SOURCES test_view_faults.c calls.c ${host} ${targets}
  LIBRARIES lf_kernels lf_reference)
lf_add_test(kernels_input_values
  SOURCES test_input_values.c calls.c ${host} ${targets}
  LIBRARIES lf_kernels lf_reference)
