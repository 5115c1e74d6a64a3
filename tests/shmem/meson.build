test(
  'shmem',
  executable(
    'shmem_test',
    files('hash_table_test.cpp'),
    dependencies: [testing, native_kernel],
    override_options: test_options,
  ),
  timeout: 300,
)
