test(
  'stats',
  executable(
    'stats_test',
    files('render_test.cpp'),
    dependencies: [testing, stats, json],
    override_options: test_options,
  ),
)
