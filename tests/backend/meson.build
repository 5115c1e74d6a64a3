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
  timeout: 300,
)
