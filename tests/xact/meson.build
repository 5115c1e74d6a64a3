test(
  'xact',
  executable(
    'xact_test',
    files('keys_test.cpp', 'protocol_test.cpp'),
    dependencies: [testing, simulated_kernel],
    override_options: test_options,
  ),
)
