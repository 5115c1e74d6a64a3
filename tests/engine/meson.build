test(
  'engine',
  executable(
    'engine_test',
    files('engine_test.cpp'),
    dependencies: [testing, engine],
    override_options: test_options,
  ),
)

test(
  'model',
  executable(
    'model_test',
    files('model_test.cpp'),
    dependencies: [testing, model],
    override_options: test_options,
  ),
  timeout: 300,
)
