test(
  'backend',
  executable(
    'backend_test',
    files('run_test.cpp'),
    dependencies: [testing, simulated_kernel],
    override_options: test_options,
  ),
  timeout: 300,
)
test(
  'reference',
  executable(
    'reference_test',
    files('reference_test.cpp'),
    dependencies: [testing, native_kernel],
    override_options: test_options,
  ),
  timeout: 300,
)
test(
  'stress',
  executable(
    'stress_test',
    files('stress_test.cpp'),
    dependencies: [testing, native_kernel],
    override_options: test_options,
  ),
  timeout: 300,
)
test(
  'allocation',
  executable(
    'allocation_test',
    files('allocation_test.cpp'),
    dependencies: [testing, native_kernel],
    override_options: test_options,
  ),
  # The test's own operator new calls malloc, which the sanitizer's operator delete would refuse.
  env: {'ASAN_OPTIONS': 'alloc_dealloc_mismatch=0:new_delete_type_mismatch=0'},
  timeout: 300,
)
