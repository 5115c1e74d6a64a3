native_platform_sources = files('native.cpp')
simulated_platform_sources = files('agenda.cpp', 'event_scheduler.cpp', 'fibers.cpp', 'simulated.cpp')
