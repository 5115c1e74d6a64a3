test(
  'study',
  executable(
    'study_test',
    files('sizing_test.cpp'),
    dependencies: [testing, study],
    override_options: test_options,
  ),
)
