test(
  'lwlock',
  executable(
    'lwlock_test',
    files('lwlock_test.cpp'),
    dependencies: [testing, simulated_kernel],
    override_options: test_options,
  ),
  timeout: 300,
)
