test(
  'workload',
  executable(
    'workload_test',
    files('builtin_test.cpp', 'file_test.cpp'),
    dependencies: [testing, workload],
    override_options: test_options,
  ),
)
