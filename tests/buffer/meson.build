test(
  'buffer',
  executable(
    'buffer_test',
    files('buffer_test.cpp'),
    dependencies: [testing, simulated_kernel],
    override_options: test_options,
  ),
  timeout: 300,
)
