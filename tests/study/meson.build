test(
  'study',
  executable(
    'study_test',
    files('sizing_test.cpp'),
    dependencies: [testing, study],
    override_options: test_options,
  ),
)

test(
  'validate',
  executable(
    'validate_test',
    files('validate_test.cpp'),
    dependencies: [testing, study],
    override_options: test_options,
  ),
)

# Sanitizers would change no prediction, and take many times as long.
if get_option('b_sanitize') == 'none'
  test(
    'accuracy',
    pgcontend,
    args: ['validate', files('../../data/published.csv'), '--sample', '16', '--max-error', '15,15'],
    timeout: 300,
  )
endif
