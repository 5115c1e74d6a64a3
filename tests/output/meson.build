test(
  'output',
  executable('output_test', files('output_test.cpp'), dependencies: [testing, output], override_options: test_options),
)
