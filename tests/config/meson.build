test(
  'config',
  executable(
    'config_test',
    files('csv_test.cpp', 'settings_test.cpp', 'text_test.cpp'),
    dependencies: [testing, config],
    override_options: test_options,
  ),
)
