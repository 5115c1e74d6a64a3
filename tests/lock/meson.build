test(
  'lock',
  executable(
    'lock_test',
    files('designs_test.cpp', 'queue_test.cpp'),
    dependencies: [testing, simulated_kernel],
    override_options: test_options,
  ),
  timeout: 300,
)
