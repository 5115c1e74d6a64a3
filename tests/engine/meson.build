test(
  'engine',
  executable(
    'engine_test',
    files('engine_test.cpp'),
    dependencies: [testing, engine],
    override_options: test_options,
  ),
)
