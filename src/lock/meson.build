kernel_sources += files(
  'deadlock.cpp',
  'fast_path.cpp',
  'local_table.cpp',
  'lock_manager.cpp',
  'lock_table.cpp',
  'lock_table_budget.cpp',
  'lock_table_check.cpp',
  'lock_table_status.cpp',
  'main_path.cpp',
  'shared_locks.cpp',
  'virtual_transaction.cpp',
)
