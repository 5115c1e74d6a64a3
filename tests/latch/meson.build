test(
  'latch',
  executable(
    'latch_test',
    files('latch_test.cpp'),
    dependencies: [testing, simulated_kernel],
    override_options: test_options,
  ),
  timeout: 300,
)
