test(
  'released',
  find_program('bats'),
  args: files('released.bats'),
  env: {'PGCONTEND': pgcontend.full_path()},
  depends: pgcontend,
  timeout: 300,
)
