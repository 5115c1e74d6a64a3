kernel_sources += files('arena.cpp', 'element_pool.cpp', 'growing_buckets.cpp', 'partition_latches.cpp')
