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
    files('model_test.cpp', 'prediction_test.cpp', 'quiet_time_test.cpp'),
    dependencies: [testing, model],
    override_options: test_options,
  ),
  timeout: 300,
)

# Sanitizers would change no prediction, and take many times as long.
if get_option('b_sanitize') == 'none'
  test(
    'model relations',
    executable(
      'relations_test',
      files('relations_test.cpp'),
      dependencies: [testing, model],
      override_options: test_options,
    ),
    timeout: 600,
  )
  # Like any design, it is compiled for both sides of the seam.
  unpadded_hands = []
  foreach side, kernel : {'native': native_kernel, 'simulated': simulated_kernel}
    unpadded_hands += static_library(
      side + '_unpadded_hands',
      files('unpadded_hands.cpp'),
      dependencies: kernel,
      override_options: test_options,
    )
  endforeach
  test(
    'profile',
    executable(
      'profile_test',
      files('profile_test.cpp'),
      dependencies: [testing, model],
      link_whole: unpadded_hands,
      override_options: test_options,
    ),
    timeout: 600,
  )
endif

test(
  'cold backends',
  find_program('../support/with-postgres.sh'),
  args: files('catalog-scans.sh'),
  suite: 'scripts',
  timeout: 120,
)
